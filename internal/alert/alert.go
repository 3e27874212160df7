// Package alert tells webhooks when a seat, a cap, a quota or the config changes.
//
// A Watcher looks at the daemon's parts on a timer, so no request waits for any of this.
package alert

import "proxyd/internal/route"

// The events, as config.AlertEvents names them.
const (
	seatDown      = "seat_down"
	seatUp        = "seat_up"
	capNear       = "cap_near"
	capReached    = "cap_reached"
	quotaNear     = "quota_near"
	configRefused = "config_refused"
	testEvent     = "test"
)

const timeFormat = "2006-01-02 15:04 MST"

// alert is one change. Its JSON is a public format. Its names come from the config, and its words from this package.
type alert struct {
	Event string `json:"event"`
	Text  string `json:"text"`
	Seat  string `json:"seat,omitempty"`
	Agent string `json:"agent,omitempty"`
	Team  string `json:"team,omitempty"`
}

// line is the text for people, within every service's limit even when it is escaped.
func (a alert) line() string { return "proxyd: " + route.Clip(route.Printable(a.Text), 380) }
