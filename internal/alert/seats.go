package alert

import (
	"fmt"
	"strings"
	"time"

	"proxyd/internal/seat"
)

const (
	// A seat that goes down within flapTime of coming up is flapping, and is up again only after steadyTime without a cooldown.
	flapTime   = 15 * time.Minute
	steadyTime = 5 * time.Minute
	// seatMemory is how long a seat that stays down goes without another alert.
	seatMemory = 7 * 24 * time.Hour
)

// seatHistory is what this node has seen of a seat.
type seatHistory struct {
	troubled time.Time // when it was last seen cooling or failing
	cameUp   time.Time
	flapping bool
	answered bool // since it was troubled
	settled  bool // memory has been told that it is up, since it was troubled
}

// lookAtSeat goes by this node's own attempts. The end of a cooldown, or one that another node shares, proves nothing.
func (w *Watcher) lookAtSeat(h *seat.Health, seen traffic, now time.Time) {
	history := w.seats[h.Name]
	if history == nil {
		history = &seatHistory{}
		w.seats[h.Name] = history
	}
	swap := func(state string) string { return w.memory.swap("seat:"+h.Name, note{state, now.Add(seatMemory)}, now) }
	failed, tried := seen.failed[h.Name]

	if !h.Healthy || h.Failing && !h.Tentative {
		*history = seatHistory{troubled: now, cameUp: history.cameUp, flapping: history.flapping || now.Sub(history.cameUp) < flapTime}
		if failed && swap(seatDown) != seatDown {
			w.outbox.send(alert{Event: seatDown, Seat: h.Name, Text: downText(h, history.flapping)})
		}
		return
	}
	history.answered = history.answered || tried && !failed
	if !history.answered || history.settled || history.flapping && now.Sub(history.troubled) < steadyTime {
		return
	}
	history.settled, history.flapping = true, false
	if !history.troubled.IsZero() {
		history.cameUp = now
	}
	if swap(seatUp) == seatDown {
		w.outbox.send(alert{Event: seatUp, Seat: h.Name, Text: "seat " + h.Name + " answers again"})
	}
}

func downText(h *seat.Health, flapping bool) string {
	text := "seat " + h.Name + " is down"
	if h.Cause != "" {
		text += " (" + strings.ReplaceAll(string(h.Cause), "_", " ") + ")"
	}
	if flapping {
		text += fmt.Sprintf(" again. No more is said of it until it has been steady for %.0f minutes", steadyTime.Minutes())
	}
	return text
}
