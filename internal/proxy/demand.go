package proxy

import (
	"slices"

	"proxyd/internal/llm"
)

// demand is what an answer must show before it counts as real: content or a valid stop and, where
// the request forced a tool, the call. A 200, an opening event or a ping shows nothing.
type demand struct {
	call       bool
	vendorCall bool // the vendor's own tool will do, whose work is an Opaque block

	met   bool
	prose bool
}

func demandOf(r *llm.Request) demand {
	if !r.Choice.Forced() || len(r.Tools) == 0 {
		return demand{}
	}
	return demand{call: true, vendorCall: slices.ContainsFunc(r.Tools, func(t llm.Tool) bool { return t.Kind == llm.Vendor })}
}

// judge takes the answer's next events. It fails an answer that ends without the call that was forced.
func (d *demand) judge(events []llm.Event) *llm.Failure {
	for i := range events {
		switch e := &events[i]; {
		case d.met:
			return nil
		case e.Kind == llm.End:
			stop := e.Ending.Stop
			if d.met = !d.call || stop == llm.StopRefusal || stop == llm.StopLength && !d.prose; !d.met {
				return &llm.Failure{Reason: llm.ReasonNoToolCall, Cause: llm.Fumbled}
			}
		default:
			d.met = !d.call || e.Block == llm.Call || e.Block == llm.Opaque && d.vendorCall
			d.prose = d.prose || e.Block == llm.Text
		}
	}
	return nil
}
