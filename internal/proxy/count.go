package proxy

import (
	"cmp"
	"io"
	"net/http"
	"time"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/route"
)

// countTokens asks the resolved seat, if it may see the prompt and can count, and otherwise estimates.
// It never walks the ladder: another vendor's count would be wrong, and the prompt would travel for nothing.
func (x *exchange) countTokens() {
	x.unrecorded = true
	reply := route.Record{ID: x.record.ID, Requested: x.record.Requested, Seated: route.None}
	var body rawjson.Writer
	if c := route.Next(x.plan, nil, x.snapshot(), time.Now()); c.Skip.Reason == "" || c.Skip.Reason == route.Busy {
		if body.Buf = x.askForCount(c); body.Buf != nil {
			reply.Seated = c.Seat.Name
		}
	}
	if body.Buf == nil {
		x.client.w.Header().Set("X-Sanctum-Estimated", "1")
		x.endpoint.dialect.(llm.TokenCounter).WriteCount(&body, x.plan.Survey.Tokens)
	}
	x.client.sendWhole(&reply, http.StatusOK, body.Buf)
}

// askForCount returns the seat's own answer, or nil. Counting is free, and a failure to count says nothing of a seat's health.
func (x *exchange) askForCount(c *route.Candidate) []byte {
	const countTime, longestCount = 30 * time.Second, 64 << 10
	if x.hideSecrets(c).Reason != "" {
		return nil
	}
	permit, _ := x.seats.Borrow(x.ctx, c, x.login)
	if permit == nil {
		return nil
	}
	a := x.permitted(c, permit)
	defer a.hangUp()
	x.fitTo(a, nil)
	a.call.Body = a.encode(x.requestFor(c))
	defer a.call.Body.Recall()
	response, err := permit.Send(a.watch.start(x.ctx, min(cmp.Or(c.Seat.TTFBTimeout, countTime), countTime), countTime), &a.call)
	if err != nil {
		return nil
	}
	a.body = response.Body
	body, err := io.ReadAll(io.LimitReader(response.Body, longestCount))
	var doc rawjson.Doc
	count, _ := doc.Parse(body)
	if err != nil || response.StatusCode != http.StatusOK || cmp.Or(count.Get("input_tokens"), count.Get("totalTokens")).Kind() != rawjson.Number {
		return nil
	}
	return body
}
