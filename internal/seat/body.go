package seat

import (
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
func (b *Body) open() *bodyReader {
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

// skip passes over bytes that have been sent another way, before any Recall.
func (r *bodyReader) skip(n int) {
	r.left -= int64(n)
	for r.offset += n; r.left > 0 && r.offset >= len(r.body.pieces[r.piece]); r.piece++ {
		r.offset -= len(r.body.pieces[r.piece])
	}
}

func (*bodyReader) Close() error { return nil }
