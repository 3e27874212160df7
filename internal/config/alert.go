package config

import "cmp"

// Alert is a webhook, and the events that it is sent.
type Alert struct {
	URL    Secret
	Format string   // json, slack or ntfy
	On     []string // of AlertEvents; all of them if the config names none
}

// AlertEvents lists what an alert can be sent for.
func AlertEvents() []string {
	return []string{"seat_down", "seat_up", "cap_near", "cap_reached", "quota_near", "config_refused"}
}

func alertFormats() []string { return []string{"json", "slack", "ntfy"} }

// alerts leaves out one whose variable is not set: that is no reason to stop serving.
func (l *loader) alerts(entries list[alertFile]) {
	for i := range entries {
		f := &entries[i].value
		address, label, line := l.secretURL("url", f.URL, f.URLEnv)
		a := Alert{URL: address, Format: cmp.Or(l.oneOf(f.Format, "format", alertFormats()...), "json"), On: AlertEvents()}
		if f.On.valid {
			if a.On = l.eachOf(f.On.value, "event", a.On...); len(a.On) == 0 {
				l.fail(f.On.line, "on lists no event: leave it out to be sent them all")
			}
		}
		switch {
		case !f.URL.written() && !f.URLEnv.written():
			l.fail(entries[i].line, "this alert needs url or url_env")
		case label == "":
		case address == "":
			l.warn(line, "this alert is never sent: %s is not set", label)
		case !isURL(address, "http", "https"):
			l.fail(line, "%s must be a URL that starts with https:// or http://", label)
		default:
			l.config.Alerts = append(l.config.Alerts, a)
		}
	}
}
