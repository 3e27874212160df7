package ledger

import (
	"strconv"
	"strings"
	"time"

	"proxyd/internal/llm"
)

// A tab is a row of fields, each ended by Separator. An entry has its serial, its counts of lines and of closed
// holds, and then the fields of each. A zero byte ends the tab. The format is fixed: another would need another tabSuffix.

// appendEntry appends a batch, which must have no leases.
func appendEntry(text []byte, serial int64, b *Batch) []byte {
	text = appendNumbers(text, serial, int64(len(b.Lines)), int64(len(b.Closed)))
	for l, t := range b.Lines {
		text = appendNumbers(appendLine(text, l), t.Input, t.CacheRead, t.CacheWrite, t.Output, int64(t.Cost), t.Requests, t.Estimated)
	}
	for _, h := range b.Closed {
		text = appendNumbers(appendLine(appendName(text, h.ID), h.Line), int64(h.Worst), int64(h.Input), h.InputTokens)
	}
	return text
}

func appendName(text []byte, name string) []byte { return append(append(text, name...), Separator...) }

func appendLine(text []byte, l Line) []byte {
	return appendName(appendName(appendName(appendName(text, l.Day), string(l.Cap)), l.Agent), l.Seat)
}

func appendNumbers(text []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		text = append(strconv.AppendInt(text, n, 10), Separator...)
	}
	return text
}

// addTo adds to b the entries whose serial is past the given one, and returns the last serial.
// It stops at one that is cut or damaged, as a power cut or a write that is under way can leave.
func (t tab) addTo(b *Batch, posted int64) int64 {
	text, _, _ := strings.Cut(t.text, "\x00")
	entry := NewBatch()
	for r := (fieldReader{rest: text}); ; entry.reset() {
		serial := r.entry(entry)
		if r.broken {
			return posted
		}
		if serial > posted {
			b.add(entry)
			posted = serial
		}
	}
}

type fieldReader struct {
	rest   string
	broken bool
}

func (r *fieldReader) entry(b *Batch) (serial int64) {
	serial, lines, closed := r.number(), r.number(), r.number()
	for ; lines > 0 && !r.broken; lines-- {
		b.Lines[r.line()] = Tally{r.number(), r.number(), r.number(), r.number(), r.money(), r.number(), r.number()}
	}
	for ; closed > 0 && !r.broken; closed-- {
		b.Closed = append(b.Closed, StoredHold{r.name(), r.line(), r.money(), r.money(), r.number()})
	}
	return serial
}

func (r *fieldReader) name() string {
	field, rest, ended := strings.Cut(r.rest, Separator)
	r.rest, r.broken = rest, r.broken || !ended
	return field
}

func (r *fieldReader) line() Line {
	l := Line{r.name(), CapID(r.name()), r.name(), r.name()}
	r.broken = r.broken || len(l.Day) != len(time.DateOnly)
	return l
}

func (r *fieldReader) number() int64 {
	n, err := strconv.ParseInt(r.name(), 10, 64)
	r.broken = r.broken || err != nil
	return n
}

func (r *fieldReader) money() llm.Micros { return llm.Micros(r.number()) }
