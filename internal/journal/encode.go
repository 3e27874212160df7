package journal

import (
	"math"
	"slices"
	"strconv"
	"time"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/route"
)

// encoder writes a batch's JSON by hand, since reflection took half of all that a record costs.
// A test fails for any field of a record that it leaves out.
type encoder struct{ rawjson.Writer }

// encode returns a row's body, which is valid until the next call.
func (e *encoder) encode(records []*route.Record) []byte {
	e.Reset()
	var lists [][]route.ToolClass
	e.Lit(`{"records":[`)
	for _, rec := range records {
		list := slices.IndexFunc(lists, func(l []route.ToolClass) bool { return slices.Equal(l, rec.Tools) })
		if list < 0 {
			list, lists = len(lists), append(lists, rec.Tools)
		}
		e.record(rec, list)
	}
	e.Lit(`],"tool_lists":[`)
	for _, list := range lists {
		e.Lit(`[`)
		for _, tool := range list {
			e.Lit(`{"name":`).String(tool.Name).Lit(`"class":`).String(tool.Class).Lit(`"rule":`).String(tool.Rule).Lit(`}`)
		}
		e.Lit(`]`)
	}
	return e.Lit(`]}`).Buf
}

func (e *encoder) record(rec *route.Record, toolList int) {
	e.Lit(`{`)
	e.text(`"id":`, rec.ID)
	e.time(`"time":`, rec.Time)
	e.text(`"agent":`, rec.Agent)
	e.text(`"dialect":`, rec.Dialect)
	e.flag(`"stream":`, rec.Stream)
	e.text(`"requested":`, rec.Requested)
	e.text(`"resolved":`, rec.Resolved)
	e.text(`"seated":`, rec.Seated)
	e.flag(`"diverted":`, rec.Diverted)
	e.Lit(`"rungs":[`)
	for i := range rec.Rungs {
		e.rung(&rec.Rungs[i])
	}
	e.Lit(`]`)
	e.whole(`"tools":`, int64(toolList))
	e.whole(`"tool_count":`, int64(rec.ToolCount))
	e.flag(`"host_tools":`, rec.HostTools)
	e.losses(rec)
	e.text(`"outcome":`, string(rec.Outcome))
	e.whole(`"status":`, int64(rec.Status))
	e.text(`"problem":`, rec.Problem)
	e.usage(rec.Usage, rec.Cost)
	e.real(`"first_content_ms":`, rec.FirstContentMS)
	e.real(`"duration_ms":`, rec.DurationMS)
	e.Lit(`}`)
}

// losses writes what the seat did not get to see.
func (e *encoder) losses(rec *route.Record) {
	if len(rec.Dropped) > 0 {
		e.Lit(`"dropped":[`)
		for _, name := range rec.Dropped {
			e.String(name)
		}
		e.Lit(`]`)
	}
	if t := rec.Trim; t != nil {
		e.Lit(`"trim":{`)
		e.whole(`"before":`, t.Before)
		e.whole(`"after":`, t.After)
		e.whole(`"cap":`, t.Cap)
		e.whole(`"messages":`, int64(t.Messages))
		e.Lit(`}`)
	}
}

func (e *encoder) rung(r *route.Rung) {
	e.Lit(`{`)
	e.text(`"seat":`, r.Seat)
	e.text(`"reason":`, r.Reason)
	e.text(`"detail":`, r.Detail)
	e.text(`"provider":`, r.Provider)
	e.text(`"model":`, r.Model)
	e.flag(`"dialled":`, r.Dialled)
	e.flag(`"trimmed":`, r.Trimmed)
	e.whole(`"status":`, int64(r.Status))
	e.text(`"cause":`, string(r.Cause))
	e.time(`"until":`, r.Until)
	e.real(`"duration_ms":`, r.DurationMS)
	e.usage(r.Usage, r.Cost)
	e.Lit(`}`)
}

func (e *encoder) usage(u llm.Usage, cost llm.Micros) {
	e.whole(`"cost_micros":`, int64(cost))
	if u == (llm.Usage{}) {
		return
	}
	e.Lit(`"usage":{`)
	e.whole(`"input":`, u.Input)
	e.whole(`"cache_read":`, u.CacheRead)
	e.whole(`"cache_write":`, u.CacheWrite)
	e.whole(`"output":`, u.Output)
	e.whole(`"reasoning":`, u.Reasoning)
	e.flag(`"estimated":`, u.Estimated)
	e.Lit(`}`)
}

// The rest write one member each, unless it is zero.

func (e *encoder) text(key, value string) {
	if value != "" {
		e.Lit(key).String(value)
	}
}

func (e *encoder) flag(key string, value bool) {
	if value {
		e.Lit(key).Bool(true)
	}
}

func (e *encoder) whole(key string, value int64) {
	if value != 0 {
		e.Lit(key).Int(value)
	}
}

func (e *encoder) real(key string, value float64) {
	if value != 0 && !math.IsNaN(value) && !math.IsInf(value, 0) {
		e.Buf = strconv.AppendFloat(e.Lit(key).Buf, value, 'f', -1, 64)
	}
}

// time leaves out a year that could not be read back, as a seat's absurd Retry-After might give.
func (e *encoder) time(key string, value time.Time) {
	if value.IsZero() {
		return
	}
	var room [len(time.RFC3339Nano)]byte
	if text, err := value.AppendText(room[:0]); err == nil {
		e.Lit(key).Str(text)
	}
}
