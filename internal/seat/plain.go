package seat

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	"proxyd/internal/socket"
)

// plainTransport reaches seats at http:// addresses. It writes and reads on the caller's goroutine, with net/http's parser.
// http.Transport adds two goroutines for each connection and a copy of each body, which is much of what a local seat costs.
type plainTransport struct{ idle idleConns }

type plainConn struct {
	*link
	address   string
	limited   io.LimitedReader // bounds a response's headers
	reader    *bufio.Reader
	idleSince time.Time
}

func (t *plainTransport) carry(ctx context.Context, req *http.Request, d *delivery) (*http.Response, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	c, reused, err := t.connect(ctx, req.URL)
	if err != nil {
		return nil, err
	}
	d.gotConn(c.link, reused)
	body := &plainBody{idle: &t.idle, conn: c, unwatch: context.AfterFunc(ctx, func() { _ = c.Close() })}
	d.begin()
	if rest := c.writeAtOnce(req, d.call.Body); rest != nil {
		body.written = make(chan error, 1)
		go func() { // meanwhile the seat may answer, without reading it
			_, err := c.ReadFrom(rest)
			body.written <- err
			close(body.written)
		}()
	}
	response, err := c.readResponse(req, d)
	if err != nil {
		body.end(false)
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	body.rest, body.reusable, response.Body = response.Body, !response.Close && response.StatusCode >= http.StatusOK, body
	if len(response.TransferEncoding) > 0 && body.rest != http.NoBody {
		body.chunks.src, body.rest = c.reader, &body.chunks
	}
	return response, nil
}

func (t *plainTransport) connect(ctx context.Context, to *url.URL) (c *plainConn, reused bool, err error) {
	if c = t.idle.take(to.Host); c != nil {
		return c, true, nil
	}
	conn, err := dialLink(ctx, "tcp", net.JoinHostPort(to.Hostname(), cmp.Or(to.Port(), "80")))
	if err != nil {
		return nil, false, err
	}
	c = &plainConn{link: conn.(*link), address: to.Host}
	c.hurried.Store(true) // here a failed write cannot hide an answer
	c.limited.R, c.reader = c.link, bufio.NewReaderSize(&c.limited, connectionBuffer)
	return c, false, nil
}

var headBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// framingHeaders are written from the request's own fields, or not at all.
var framingHeaders = map[string]bool{"Host": true, "Content-Length": true, "Transfer-Encoding": true, "Trailer": true}

// writeAtOnce sends what it can of the request without waiting, straight from the body's pieces, and returns the rest or nil.
func (c *plainConn) writeAtOnce(req *http.Request, body *Body) io.Reader {
	head := headBuffers.Get().(*bytes.Buffer)
	defer headBuffers.Put(head)
	head.Reset()
	for _, text := range [...]string{"POST ", req.URL.RequestURI(), " HTTP/1.1\r\nHost: ", cmp.Or(req.Host, req.URL.Host),
		"\r\nContent-Length: ", strconv.FormatInt(req.ContentLength, 10), "\r\n"} {
		head.WriteString(text)
	}
	_ = req.Header.WriteSubset(head, framingHeaders)
	head.WriteString("\r\n")

	n := socket.TryWrite(c.Conn, head.Bytes(), body.pieces) // they are not recalled before there is an answer
	if c.written.Add(int64(n)); int64(n-head.Len()) == req.ContentLength {
		return nil
	}
	rest := body.open()
	rest.skip(max(n-head.Len(), 0))
	return io.MultiReader(bytes.NewReader(bytes.Clone(head.Bytes()[min(n, head.Len()):])), rest)
}

func (c *plainConn) readResponse(req *http.Request, d *delivery) (*http.Response, error) {
	c.limited.N = mostHeaderBytes
	if _, err := c.reader.Peek(1); err != nil {
		return nil, err
	}
	d.answered.Store(true)
	for {
		response, err := http.ReadResponse(c.reader, req)
		switch {
		case err != nil && c.limited.N == 0:
			return nil, errors.New("the response's headers are too large")
		case err != nil || response.StatusCode >= http.StatusOK || response.StatusCode == http.StatusSwitchingProtocols:
			c.limited.N = math.MaxInt64
			return response, err
		}
	}
}

// plainBody is a response's body, at whose end the connection can be used again.
type plainBody struct {
	idle    *idleConns
	conn    *plainConn // nil once it has been given up
	unwatch func() bool
	written chan error // nil if the request was written before the response was read

	rest     io.Reader
	chunks   chunkReader // rest, if the body is chunked
	reusable bool
	err      error
}

func (b *plainBody) Read(p []byte) (n int, err error) {
	if b.conn == nil {
		return 0, cmp.Or(b.err, http.ErrBodyReadAfterClose)
	}
	if n, b.err = b.rest.Read(p); b.err != nil {
		b.end(b.reusable && errors.Is(b.err, io.EOF))
	}
	return n, b.err
}

func (b *plainBody) Close() error {
	b.end(b.reusable && b.rest == http.NoBody)
	return nil
}

// end keeps the connection only if both sides have said all that they had to, and no more.
func (b *plainBody) end(whole bool) {
	c := b.conn
	if b.conn = nil; c == nil {
		return
	}
	if b.unwatch() && whole && c.reader.Buffered() == 0 && !b.chunks.overran && b.isWritten() {
		b.idle.keep(c)
		return
	}
	if _ = c.Close(); b.written != nil {
		<-b.written // so that the count of bytes written is final
	}
}

func (b *plainBody) isWritten() bool {
	const grace = 50 * time.Millisecond // the seat can answer before the writer has been scheduled again
	if b.written == nil {
		return true
	}
	select {
	case err := <-b.written:
		return err == nil
	case <-time.After(grace):
		return false
	}
}
