package route

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// maxListBytes bounds a list of rungs or notes in a header or a line. Clients refuse large headers.
const maxListBytes = 2000

// Why is the rung's reason as headers and banners give it: a code, with the names behind it where those are the point.
func (r Rung) Why() string {
	if r.Reason == ForeignTools || r.Reason == CannotCarry {
		return r.Reason + "(" + percentEscape(r.Detail, ";=()[]") + ")"
	}
	return r.Reason
}

// list joins the items that are not empty, and counts those for which there is no room.
func list[T any](items []T, separator string, show func(T) string) string {
	if len(items) == 1 {
		return show(items[0])
	}
	var b strings.Builder
	for i, item := range items {
		text := show(item)
		if text == "" {
			continue
		}
		if b.Len() > 0 {
			b.WriteString(separator)
		}
		if b.Len() > maxListBytes {
			b.WriteString("+" + strconv.Itoa(len(items)-i) + " more")
			break
		}
		b.WriteString(text)
	}
	return b.String()
}

// losses lists why rungs lost, as [a✗why · b✗why]. For a person, it adds when a spent quota resets.
func losses(rungs []Rung, withResets bool) string {
	return "[" + list(rungs, " · ", func(r Rung) string {
		if r.Reason == "" {
			return ""
		}
		if withResets && !r.Until.IsZero() && (r.Limited || r.Reason == Quota) {
			return Printable(r.Seat) + "✗" + r.Why() + "(usage limit, resets " + ResetTime(r.Until) + ")"
		}
		return Printable(r.Seat) + "✗" + r.Why()
	}) + "]"
}

// ResetTime is how the banner, errors and `why` all give the end of a limit.
func ResetTime(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

// Losses says briefly why the rungs before the seated one lost, or "" if there were none.
func (r *Record) Losses() string {
	const longest = 300
	if passed := r.passed(); len(passed) > 0 {
		text := losses(passed, true)
		return Clip(text[1:len(text)-1], longest)
	}
	return ""
}

// passed returns the rungs before the one that was seated.
func (r *Record) passed() []Rung {
	if r.Seated == None || len(r.Rungs) == 0 {
		return r.Rungs
	}
	return r.Rungs[:len(r.Rungs)-1]
}

// SetHeaders writes the x-sanctum response headers.
func (r *Record) SetHeaders(h http.Header) {
	values := make([]string, 0, 8) // one array backs them all
	set := func(key, value string) {
		if value != "" {
			values = append(values, value)
			h[key] = values[len(values)-1 : len(values) : len(values)]
		}
	}
	set("X-Sanctum-Request-Id", r.ID)
	set("X-Sanctum-Requested", percentEscape(r.Requested, ""))
	chain := percentEscape(r.Seated, ">")
	set("X-Sanctum-Seated", chain)
	if passed := r.passed(); len(passed) > 0 {
		chain = list(passed, " > ", func(r Rung) string { return percentEscape(r.Seat, ">") }) + " > " + chain
		set("X-Sanctum-Route-Why", list(passed, "; ", func(r Rung) string {
			if r.Reason == "" { // it was interrupted
				return ""
			}
			return percentEscape(r.Seat, ";=") + "=" + r.Why()
		}))
	}
	if len(r.Rungs) > 0 {
		set("X-Sanctum-Route-Chain", chain)
	}
	if r.Diverted {
		set("X-Sanctum-Route", "diverted")
	}
	if r.HostTools {
		set("X-Sanctum-Tools", "host")
	}
	set("X-Sanctum-Rule", percentEscape(r.Rule, ""))
	set("X-Sanctum-Mended", strings.Join(r.Mended, ", "))
	set("X-Sanctum-Doubts", strings.Join(r.Doubts, ", "))
	set("X-Sanctum-Dropped", list(r.Dropped, ", ", func(note string) string { return percentEscape(note, ",") }))
}

// Summary tells the request's story in one line that is safe for a terminal.
func (r *Record) Summary() string {
	b := strconv.AppendInt(make([]byte, 0, 160), int64(r.Status), 10)
	b = append(append(b, ' '), Printable(r.Agent)...)
	if r.Requested != "" {
		b = append(append(b, ' '), Printable(r.Requested)...)
	}
	if r.Outcome == Refused {
		return string(append(append(b, " refused: "...), Printable(r.Problem)...))
	}
	b = append(append(b, " → "...), Printable(r.Seated)...)
	if r.Rule != "" {
		b = append(append(b, " by rule "...), Printable(r.Rule)...)
	}
	if passed := r.passed(); len(passed) > 0 && passed[0].Reason != "" {
		b = append(append(b, " via "...), losses(passed, false)...)
	}
	switch {
	case r.Outcome == Cut && len(r.Rungs) > 0:
		b = append(append(b, " · cut short: "...), r.Rungs[len(r.Rungs)-1].Why()...)
	case r.Outcome == Cancelled:
		b = append(b, " · cancelled"...)
	}
	if r.Trim != nil {
		b = fmt.Appendf(b, " · trimmed %d→%d tok", r.Trim.Before, r.Trim.After)
	}
	return string(r.appendCost(b))
}

func (r *Record) appendCost(b []byte) []byte {
	took := time.Duration(r.DurationMS * float64(time.Millisecond))
	b = append(append(b, " · "...), took.Round(time.Millisecond).String()...)
	if r.Usage.Total() > 0 {
		if b = append(b, " · "...); r.Usage.Estimated {
			b = append(b, '~')
		}
		b = append(strconv.AppendInt(b, r.Usage.Prompt(), 10), " in "...)
		b = append(strconv.AppendInt(b, r.Usage.Output, 10), " out"...)
	}
	if r.Cost > 0 {
		b = append(append(b, " · "...), r.Cost.String()...)
	}
	return b
}
