package proxy

import "proxyd/internal/route"

// prepareReply tells an attempt's reply what its stages need, beyond the terms that come of encoding the request.
func (x *exchange) prepareReply(a *attempt) {
	a.input.Banner = x.plan.Banner(a.candidate, x.record.Rungs)
}

// prepareForResponse adds what only the seat's response headers tell, just before its reply is read.
func (a *attempt) prepareForResponse() {
	a.input.Codec, a.input.Quirks = a.codec, a.fit.Quirks
}

// noteReply copies what the stages have found so far into the record. It is called at commit, and again at the end.
func (a *attempt) noteReply(rec *route.Record) {
	rec.Dropped = append(a.fit.Dropped[:len(a.fit.Dropped):len(a.fit.Dropped)], a.reply.Dropped...)
}
