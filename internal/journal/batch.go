package journal

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"proxyd/internal/route"
)

// maxBatch bounds the records in a row. A row costs SQLite several times what a record costs to encode.
const maxBatch = 64

// batch is the body of a row. A client sends the same tools with every request, so each list is stored once.
type batch struct {
	ToolLists [][]route.ToolClass `json:"tool_lists"`
	Records   []stored            `json:"records"`
}

// stored is a record whose tools are an index into its batch's lists.
type stored struct {
	fields
	Tools int `json:"tools"`
}

// fields is a record without its methods.
type fields route.Record

func encode(records []*route.Record) ([]byte, error) {
	b := batch{Records: make([]stored, len(records))}
	for i, rec := range records {
		list := slices.IndexFunc(b.ToolLists, func(l []route.ToolClass) bool { return slices.Equal(l, rec.Tools) })
		if list < 0 {
			list, b.ToolLists = len(b.ToolLists), append(b.ToolLists, rec.Tools)
		}
		b.Records[i] = stored{fields(*rec), list}
		b.Records[i].Rungs = storable(rec.Rungs)
	}
	return json.Marshal(b)
}

// storable returns the rungs, or a copy without what cannot be stored.
func storable(rungs []route.Rung) []route.Rung {
	if !slices.ContainsFunc(rungs, func(r route.Rung) bool { return r.Said != "" || !r.Until.IsZero() }) {
		return rungs
	}
	rungs = slices.Clone(rungs)
	for n := range rungs {
		rungs[n].Said = ""                                          // it may quote a prompt
		if year := rungs[n].Until.Year(); year < 0 || year > 9999 { // JSON has no form for it, and one seat's absurd reset time must not lose the batch
			rungs[n].Until = time.Time{}
		}
	}
	return rungs
}

func decode(body []byte) ([]*route.Record, error) {
	var b batch
	if err := json.Unmarshal(body, &b); err != nil {
		return nil, fmt.Errorf("a row of the journal is damaged: %w", err)
	}
	records := make([]*route.Record, len(b.Records))
	for i, s := range b.Records {
		if s.Tools < 0 || s.Tools >= len(b.ToolLists) {
			return nil, fmt.Errorf("a row of the journal is damaged: it has no tool list %d", s.Tools)
		}
		rec := route.Record(s.fields)
		// The public format has empty lists, never null.
		rec.Tools = append([]route.ToolClass{}, b.ToolLists[s.Tools]...)
		rec.Rungs = append([]route.Rung{}, rec.Rungs...)
		records[i] = &rec
	}
	return records, nil
}

// tag is one thing that a search can ask for. Tags only narrow a search: a caller's text may imitate one.
type tag struct {
	kind  byte
	value string
}

const (
	tagID      = 'i'
	tagAgent   = 'a'
	tagSeat    = 's'
	tagVerdict = 'v'
)

func (t tag) writeTo(b *strings.Builder) {
	b.WriteByte(t.kind)
	b.WriteString(t.value)
	b.WriteByte('\n')
}

func (t tag) String() string { return "\n" + string(t.kind) + t.value + "\n" }

func tagsOf(records []*route.Record) string {
	var b strings.Builder
	b.Grow(48 * len(records))
	b.WriteByte('\n')
	var seen []tag
	once := func(t tag) {
		if !slices.Contains(seen, t) {
			seen = append(seen, t)
			t.writeTo(&b)
		}
	}
	for _, rec := range records {
		tag{tagID, rec.ID}.writeTo(&b)
		once(tag{tagAgent, rec.Agent})
		once(tag{tagVerdict, Verdict(rec)})
		for i := range rec.Rungs {
			once(tag{tagSeat, rec.Rungs[i].Seat})
		}
	}
	return b.String()
}
