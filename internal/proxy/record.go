package proxy

import (
	"time"

	"proxyd/internal/route"
)

// complete fills in what only the end of a request knows.
func (x *exchange) complete() {
	rec := x.record
	rec.DurationMS = millisecondsSince(rec.Time)
	if rec.Rungs == nil {
		rec.Rungs, rec.Tools = []route.Rung{}, []route.ToolClass{}
	}
	for i := range rec.Rungs {
		rec.Usage, rec.Cost = rec.Usage.Plus(rec.Rungs[i].Usage), rec.Cost+rec.Rungs[i].Cost
	}
	x.noteInSession()
}

func millisecondsSince(t time.Time) float64 { return float64(time.Since(t).Microseconds()) / 1000 }
