package seat

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"sync"
)

// Body lends a request's bytes to the transport, which may go on reading them after the seat has
// answered. Once Recall has returned, the memory is the lender's again.
type Body struct {
	mu       sync.Mutex
	pieces   [][]byte
	recalled bool
}

const smallBody = 2 << 10

// Lend makes a Body of the pieces, in order.
func Lend(pieces [][]byte) *Body { return &Body{pieces: pieces} }

// Recall ends the loan.
func (b *Body) Recall() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pieces, b.recalled = nil, true
}

func (b *Body) size() (size int64) {
	for _, piece := range b.pieces {
		size += int64(len(piece))
	}
	return size
}

// open returns a reader of the whole body.
func (b *Body) open(streams bool) io.ReadCloser {
	// The transport sends a body of a type that it knows in the same packet as the headers. That is
	// worth a small copy, unless a stream would hold it.
	if b.size() <= smallBody && !streams {
		return io.NopCloser(bytes.NewReader(bytes.Join(b.pieces, nil)))
	}
	return &bodyReader{body: b, left: b.size()}
}

func (b *Body) sha256() string {
	sum := sha256.New()
	for _, piece := range b.pieces {
		sum.Write(piece)
	}
	return hex.EncodeToString(sum.Sum(nil))
}

type bodyReader struct {
	body          *Body
	piece, offset int
	left          int64
}

func (r *bodyReader) Read(p []byte) (int, error) {
	if r.left == 0 {
		return 0, io.EOF
	}
	r.body.mu.Lock()
	defer r.body.mu.Unlock()
	if r.body.recalled {
		return 0, errors.New("the attempt is over")
	}
	n := 0
	for pieces := r.body.pieces; n < len(p) && r.piece < len(pieces); {
		copied := copy(p[n:], pieces[r.piece][r.offset:])
		n += copied
		if r.offset += copied; r.offset == len(pieces[r.piece]) {
			r.piece, r.offset = r.piece+1, 0
		}
	}
	r.left -= int64(n)
	return n, nil
}

func (*bodyReader) Close() error { return nil }
