package proxy

import (
	"slices"
	"strings"

	"proxyd/internal/llm"
	"proxyd/internal/reply"
	"proxyd/internal/route"
	"proxyd/internal/seat"
)

// prepareReply tells an attempt's reply what its stages need, beyond the terms that come of encoding the request.
func (x *exchange) prepareReply(a *attempt) {
	c, plan := a.candidate, x.plan
	a.input.Banner = plan.Banner(c, x.record.Rungs)
	a.input.CommitAtEnd = c.Seat.CommitAtEnd || plan.Caller.Agent.CommitAtEnd || strings.EqualFold(x.from.Header.Get("X-Sanctum-Commit"), "end")
	if plan.Operation != llm.Generate {
		return
	}
	j := &a.input.Judging
	j.Request, j.Caches, j.Mend, j.HasFallback, j.Bridge = &x.requestFor(c).Request, &x.caches, c.Seat.Mend, !c.Last, c.Seat.HostTools
	j.Fresh, j.Retells, j.PromptTokens = plan.Fresh, plan.Kind == route.Compaction, c.Prompt
	if c.Trim != nil {
		j.PromptTokens = c.Trim.After
	}
}

// prepareForResponse adds what only the seat's response headers tell, just before its reply is read.
func (a *attempt) prepareForResponse() {
	a.input.Codec, a.input.Quirks = a.codec, a.fit.Quirks
	a.input.Bridge = a.input.Bridge || seat.InnerRouteOf(a.candidate.Seat, a.header).HostTools
}

// noteReply copies what the stages have found so far into the record. It is called at commit, and again at the end.
func (a *attempt) noteReply(rec *route.Record) {
	a.input = reply.Input{} // the reply has its own copy, without the request
	rec.Dropped = slices.Concat(a.fit.Dropped, a.reply.Dropped)
	rec.Mended, rec.Doubts, rec.ServedModel = a.reply.Mended, a.reply.Doubts, a.reply.Seat.Model
}
