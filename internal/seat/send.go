package seat

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"proxyd/internal/config"
	"proxyd/internal/llm"
	"proxyd/internal/route"
)

// Call is one HTTP request to a seat.
type Call struct {
	Endpoint config.Endpoint
	Body     *Body
	// From is the caller's request, if there is one. Only a few of its headers are passed on, and more
	// of them, with its query, when SameDialect says that the body is the caller's own.
	From        *http.Request
	SameDialect bool
	// Quirks are those in force, if they are not just the candidate's.
	Quirks *llm.Quirks
	// Terms are the caller's, if there is one.
	Terms *route.Caller
	// Via names this proxyd, so that it can tell a request that has come round to it again.
	Via string

	sent atomic.Bool
}

// Sent reports whether the request has begun to go to the seat, rather than waiting for a connection.
func (c *Call) Sent() bool { return c.sent.Load() }

// Send makes the call and returns the seat's response, whatever its status. It follows no redirect,
// which would carry the key to another host.
func (p *Permit) Send(ctx context.Context, call *Call) (*http.Response, error) {
	seat, wire := p.candidate.Seat, &p.candidate.Wire
	quirks := cmp.Or(call.Quirks, wire.Quirks)
	req := http.Request{Method: http.MethodPost, URL: seat.URL(wire.Dialect, call.Endpoint, p.candidate.Model), Header: p.headers(call, quirks)}
	if query := passedQuery(call, quirks); query != "" {
		url := *req.URL
		url.RawQuery = strings.TrimPrefix(url.RawQuery+"&"+query, "&")
		req.URL = &url
	}
	req.Host = req.Header.Get("Host")
	req.ContentLength = call.Body.size()
	p.credential.present(req.Header, wire)
	if aws := p.credential.aws; aws != nil {
		if err := aws.sign(ctx, &req, call.Body, p.roster.now()); err != nil {
			return nil, err
		}
	}

	p.roster.mu.RLock()
	transport := p.roster.transports.of(seat, &req)
	p.roster.mu.RUnlock()
	p.quotaTrial = false
	response, err := deliver(ctx, transport, &req, call, seat.HostTools)
	if err == nil && call.Endpoint != config.CountTokens { // counting has limits of its own
		p.state.quotas.note(&p.credential, response, p.roster.now())
	}
	return response, err
}

// passedQuery is the caller's query, less any credential, Gemini's parameter for the stream's format,
// and the mark of Anthropic's beta routes for a cloud that has routes of its own.
func passedQuery(call *Call, quirks *llm.Quirks) string {
	if !call.SameDialect || call.From.URL.RawQuery == "" {
		return ""
	}
	return strings.Join(slices.DeleteFunc(strings.Split(call.From.URL.RawQuery, "&"), func(pair string) bool {
		name, _, _ := strings.Cut(strings.ToLower(pair), "=")
		isCredential := strings.HasSuffix(name, "key") || strings.HasSuffix(name, "token") || strings.HasPrefix(name, "auth")
		return isCredential || name == "alt" || name == "beta" && quirks.BodyVersion != "" || strings.ContainsAny(name, "%$") // which could spell any of them
	}), "&")
}

// Unreachable words a failure of the connection. The error's own text is not used, since it may quote the seat.
func Unreachable(err error) *llm.Failure {
	detail := "it did not answer in HTTP"
	system, isSystem := errors.AsType[*os.SyscallError](err)
	_, isDNS := errors.AsType[*net.DNSError](err)
	certificate, isCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	_, isNotTLS := errors.AsType[tls.RecordHeaderError](err)
	operation, isOperation := errors.AsType[*net.OpError](err)
	switch {
	case isDNS:
		detail = "its host name could not be resolved"
	case isSystem:
		detail = system.Err.Error()
	case isCertificate:
		detail = certificate.Err.Error()
	case isNotTLS:
		detail = "it does not speak TLS"
	case isOperation:
		detail = operation.Err.Error()
	case isDeclined(err):
		detail = "it kept declining the request over HTTP/2"
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		detail = "it closed the connection"
	}
	return &llm.Failure{Reason: llm.ReasonConnect, Cause: llm.Unavailable, Detail: detail}
}
