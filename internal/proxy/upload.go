package proxy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"proxyd/internal/llm"
)

// boundTimes limits how long a client may take to send its body, and to take a short answer.
func (p *Proxy) boundTimes(w http.ResponseWriter) {
	control, now := http.NewResponseController(w), time.Now()
	_ = control.SetReadDeadline(now.Add(p.limits.BodyTime)) // it fails only on a connection that has gone
	_ = control.SetWriteDeadline(now.Add(p.limits.BodyTime + p.limits.WriteTime))
}

// unboundTimes lifts both, since a seat may take longer. Over HTTP/2 a write deadline ends the
// request even while nothing is being written.
func unboundTimes(w http.ResponseWriter) {
	control := http.NewResponseController(w)
	_, _ = control.SetReadDeadline(time.Time{}), control.SetWriteDeadline(time.Time{})
}

var errOverLimit = errors.New("over the limit")

// upload takes in the whole body. One that is compressed is decoded only when all of it has come, so that a slow sender holds no decoder.
func (x *exchange) upload() *llm.Error {
	r, limit := x.request, x.limits.BodyBytes
	into, encoding := &r.body, strings.ToLower(strings.Join(x.from.Header["Content-Encoding"], ","))
	switch encoding {
	case "", "identity":
	case "gzip", "x-gzip", "zstd":
		into = &r.rewritten.Buf // which is idle until a seat is chosen
	default:
		x.client.w.Header().Set("Accept-Encoding", "gzip, zstd")
		return &llm.Error{Status: http.StatusUnsupportedMediaType, Message: "proxyd takes a request's body plain, or compressed once with gzip or zstd"}
	}
	switch declared := x.from.ContentLength; {
	case declared > limit:
		return tooLarge(limit)
	case declared >= 0:
		limit = declared
	}
	switch err := r.fill(into, x.from.Body, limit, 0); {
	case errors.Is(err, errOverLimit):
		return tooLarge(x.limits.BodyBytes)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return &llm.Error{Status: http.StatusRequestTimeout, Message: fmt.Sprintf("the request's body took more than %s to arrive", x.limits.BodyTime)}
	case err != nil:
		return llm.Invalid("the request's body broke off")
	}
	x.uploading.Store(false)
	x.hold.Arrived()
	unboundTimes(x.client.w)
	if into == &r.body {
		return nil
	}
	switch err := r.decompress(encoding, x.limits.BodyBytes); {
	case errors.Is(err, errOverLimit):
		return tooLarge(x.limits.BodyBytes)
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return llm.Invalid("the request's body needs a zstd window over %d MiB: compress it at level 19 or less", zstdWindow>>20)
	case err != nil:
		return llm.Invalid("the request's body is not whole %s, as its Content-Encoding says", encoding)
	}
	return nil
}

// zstdWindow is the most that HTTP lets a sender use (RFC 9659).
const zstdWindow = 8 << 20

// decompress decodes r.rewritten into r.body.
func (r *request) decompress(encoding string, limit int64) error {
	packed := bytes.NewReader(r.rewritten.Buf)
	if encoding != "zstd" {
		const gzipBytes = 64 << 10
		plain, err := gzip.NewReader(packed)
		if err != nil {
			return err
		}
		return r.fill(&r.body, plain, limit, gzipBytes)
	}
	plain, err := zstd.NewReader(packed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(zstdWindow))
	if err != nil {
		return err
	}
	defer plain.Close()
	return r.fill(&r.body, plain, limit, zstdWindow+2<<20)
}

// fill reads all of src into one of the request's buffers, which grows only as bytes come. The source itself takes srcBytes.
func (r *request) fill(buf *[]byte, src io.Reader, limit, srcBytes int64) error {
	const firstSize, quickGrowth = 4 << 10, 1 << 20
	for *buf = (*buf)[:0]; ; {
		if size := len(*buf); size == cap(*buf) {
			if size < quickGrowth {
				size *= 2
			}
			if size = max(2*size, firstSize); int64(size) >= limit {
				size = int(limit) + 1 // so that the end can be seen
			}
			if !r.enlarge(buf, size) {
				return errInterrupted()
			}
		}
		if !r.reserve(srcBytes) {
			return errInterrupted()
		}
		n, err := src.Read((*buf)[len(*buf):cap(*buf)])
		switch *buf = (*buf)[:len(*buf)+n]; {
		case int64(len(*buf)) > limit:
			return errOverLimit
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
	}
}

func tooLarge(limit int64) *llm.Error {
	return &llm.Error{Status: http.StatusRequestEntityTooLarge, Message: fmt.Sprintf("the request's body is over proxyd's limit of %d MiB", limit>>20)}
}

// isStillSending reports whether an HTTP/1 client may have more of its body to send. HTTP/2 can tell a client to stop.
func (x *exchange) isStillSending() bool {
	return x.uploading.Load() && x.from.ProtoMajor == 1 && x.from.ContentLength != 0
}

// discardUpload sends a refusal on its way, and then reads what the client still sends. Many clients
// look for a reply only after their last byte, and would otherwise see a broken pipe.
func (x *exchange) discardUpload() {
	const longest, quiet, piece = 30 * time.Second, 2 * time.Second, 64 << 10
	control := http.NewResponseController(x.client.w)
	err := control.Flush()
	for began := time.Now(); err == nil && time.Since(began) < longest && x.aborted.Err() == nil; {
		_ = control.SetReadDeadline(time.Now().Add(quiet)) // if it fails, so will the read
		_, err = io.CopyN(io.Discard, x.from.Body, piece)
	}
}
