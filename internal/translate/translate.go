// Package translate fits a request to a seat, without knowing
// any wire format. It keeps no state between requests, and is deterministic so that prompt caches hit.
package translate

import (
	"bytes"
	"sync"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// Job is one request on its way to one seat. The request is only read, so each attempt starts from the original.
type Job struct {
	Request *llm.Request
	Seat    llm.Dialect
	Fit     *llm.Fit
	Issuer  llm.Issuer
	Cut     Cut
	// Nonce is unique to the request. Ids for calls that come without a usable one derive from it.
	Nonce string
}

var plainRequests = sync.Pool{New: func() any { return new(llm.Request) }}

// Rewrite writes the request in the seat's dialect. Obstacle must have found nothing in the way.
func (j *Job) Rewrite(w *rawjson.Writer) Terms {
	r, plain := j.Request, plainRequests.Get().(*llm.Request)
	defer func() {
		plain.Reset()
		plainRequests.Put(plain)
	}()
	for _, extra := range r.Extras {
		if extra != llm.RefusesCacheMarkers || !j.Fit.Quirks.Caches() { // the seat's own way of asking stands in
			j.Fit.Dropped.Add(extra)
		}
	}
	plain.Model, plain.Stream, plain.MaxTokens = r.Model, r.Stream, r.MaxTokens
	plain.Reasoning, plain.Format = j.reasoning(), r.Format
	j.copySampling(plain)

	names := newNamer(j.naming(), r)
	j.copyTools(plain, names)
	(&historyCopier{Job: j, out: plain, names: names}).copyHistory()
	j.instruct(plain)
	j.Seat.WriteRequest(w, plain, j.Fit)
	if j.Fit.ExtraBody != nil {
		w.Buf = bytes.Join(j.withExtraBody(w.Buf), nil)
	}
	terms := j.terms(plain)
	terms.Rewritten, terms.renamed, terms.usedIDs = true, names.renamed, names.usedIDs
	return terms
}

func (j *Job) copySampling(plain *llm.Request) {
	r := j.Request
	takes := func(name string, given bool) bool {
		refused := given && j.Fit.Quirks.Refused(name)
		if refused {
			j.Fit.Dropped.Add(name)
		}
		return given && !refused
	}
	for param, value := range r.Params {
		if takes(llm.Param(param).String(), value != nil) {
			plain.Params[param] = value
		}
	}
	if plain.Params[llm.Temperature] != nil && plain.Params[llm.TopP] != nil && j.Fit.Quirks.Refused(llm.RefusesBothSamplers) {
		plain.Params[llm.TopP] = nil
		j.Fit.Dropped.Add(llm.TopP.String())
	}
	if takes(llm.RefusesStop, len(r.Stop) > 0) {
		plain.Stop = r.Stop
	}
	plain.SerialCalls = takes(llm.RefusesSerialCalls, (r.SerialCalls || r.SoleCall) && len(r.Tools) > 0)
}
