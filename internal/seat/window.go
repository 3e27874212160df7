package seat

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Window is one of the limits that a vendor sets on a credential, as its last reply gave it.
type Window struct {
	Name     string    `json:"window"`
	UsedPct  float64   `json:"used_pct"`
	ResetsAt time.Time `json:"resets_at,omitzero"`
}

// Binds is false for an allowance that is drawn on only once the others are spent, and so says nothing of the room in them.
func (w Window) Binds() bool { return w.Name != "overage" && !strings.HasPrefix(w.Name, "grace-") }

// NearlySpent reports whether the window binds and is over 90%.
func (w Window) NearlySpent() bool { return w.Binds() && w.UsedPct > 90 }

// Reaches reports whether the window binds and is at least so full.
func (w Window) Reaches(pct float64) bool { return w.Binds() && w.UsedPct >= pct }

const (
	maxWindows    = 16
	maxWindowName = 48

	claudePrefix = "anthropic-ratelimit-unified-"
)

// windowsOf reads a reply's quota headers, in any vendor's form, and returns the windows by name.
func windowsOf(h http.Header, now time.Time) (windows []Window) {
	for name := range h {
		if !strings.Contains(name, "Ratelimit") && !strings.HasSuffix(name, "-Used-Percent") {
			continue
		}
		if w, ok := windowNamedBy(strings.ToLower(name), h, now); ok && w.Name != "" && len(w.Name) <= maxWindowName {
			windows = append(windows, w)
		}
	}
	if h.Get("Anthropic-Ratelimit-Unified-Status") == "rejected" && !slices.ContainsFunc(windows, func(w Window) bool { return w.Reaches(100) }) {
		windows = append(windows, claudeRejection(h, now))
	}
	return tidy(windows)
}

// tidy sorts windows by name, and keeps the fullest of any that share one.
func tidy(windows []Window) []Window {
	slices.SortFunc(windows, func(a, b Window) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(b.UsedPct, a.UsedPct)) })
	windows = slices.CompactFunc(windows, func(a, b Window) bool { return a.Name == b.Name })
	return slices.Clone(windows[:min(len(windows), maxWindows)])
}

// windowNamedBy reads the window of the one header in its group that says how much is used or left.
func windowNamedBy(header string, h http.Header, now time.Time) (Window, bool) {
	value, ok := amount(h.Get(header))
	if !ok {
		return Window{}, false
	}
	if name, ok := between(header, claudePrefix, "-utilization"); ok {
		w := window(name, 100*value, h.Get(claudePrefix+name+"-reset"), now)
		if w.Binds() && h.Get(claudePrefix+name+"-status") == "rejected" {
			w.UsedPct = 100
		}
		return w, true
	}
	if group, ok := between(header, "x-", "-used-percent"); ok {
		return codexWindow(group, value, h, now)
	}
	var name string
	if name, ok = between(header, "anthropic-ratelimit-", "-remaining"); !ok {
		name, ok = strings.CutPrefix(header, "x-ratelimit-remaining")
	}
	sibling := func(word string) string { return h.Get(strings.Replace(header, "remaining", word, 1)) }
	limit, _ := amount(sibling("limit"))
	return window(cmp.Or(strings.TrimPrefix(name, "-"), "requests"), 100*(1-value/limit), sibling("reset"), now), ok && limit > 0
}

// claudeRejection is the spent window of a reply that gives it no figure.
func claudeRejection(h http.Header, now time.Time) Window {
	name := "usage"
	switch h.Get(claudePrefix + "representative-claim") {
	case "five_hour":
		name = "5h"
	case "seven_day":
		name = "7d"
	}
	return window(name, 100, h.Get(claudePrefix+"reset"), now)
}

// codexWindow reads a group such as codex-primary. It is named by its length, since which one is primary varies.
func codexWindow(group string, usedPct float64, h http.Header, now time.Time) (Window, bool) {
	field := func(name string) string { return h.Get("x-" + group + "-" + name) }
	limit, isPrimary := strings.CutSuffix(group, "primary")
	limit, isSecondary := strings.CutSuffix(limit, "secondary")
	minutes, _ := strconv.Atoi(field("window-minutes"))
	name := group
	switch {
	case minutes <= 0:
	case minutes%(24*60) == 0:
		name = limit + strconv.Itoa(minutes/(24*60)) + "d"
	case minutes%60 == 0:
		name = limit + strconv.Itoa(minutes/60) + "h"
	default:
		name = limit + strconv.Itoa(minutes) + "m"
	}
	w := window(strings.TrimPrefix(name, "codex-"), usedPct, cmp.Or(field("reset-at"), field("reset-after-seconds")), now)
	return w, (isPrimary || isSecondary) && (minutes > 0 || usedPct > 0) // a plan that lacks the window sends zeros
}

func window(name string, usedPct float64, reset string, now time.Time) Window {
	return Window{Name: name, UsedPct: math.Round(100*min(max(usedPct, 0), 100)) / 100, ResetsAt: resetTime(reset, now)}
}

// resetTime reads a date, a duration, or a number: seconds to go, or Unix seconds or milliseconds, by its size.
func resetTime(text string, now time.Time) (at time.Time) {
	const unixSeconds, unixMillis, farthest = 1e9, 1e12, 366 * 24 * time.Hour
	switch n, isNumber := amount(text); {
	case !isNumber:
		if wait, err := time.ParseDuration(text); err == nil {
			at = now.Add(wait)
		} else {
			at, _ = time.Parse(time.RFC3339, text)
		}
	case n < unixSeconds:
		at = now.Add(time.Duration(n * float64(time.Second)))
	case n < unixMillis:
		at = time.Unix(int64(n), 0)
	case n < 1000*unixMillis:
		at = time.UnixMilli(int64(n))
	}
	if at.Sub(now) > farthest {
		return time.Time{}
	}
	return at.UTC()
}

func amount(text string) (float64, bool) {
	n, err := strconv.ParseFloat(text, 64)
	return n, err == nil && n >= 0 && !math.IsInf(n, 0)
}

func between(text, prefix, suffix string) (string, bool) {
	text, starts := strings.CutPrefix(text, prefix)
	text, ends := strings.CutSuffix(text, suffix)
	return text, starts && ends
}
