package seat

import (
	"errors"
	"io"
)

var errBadChunk = errors.New("malformed chunked encoding")

// chunkReader reads a chunked body, taking out the framing in place. A stream has a chunk for every delta,
// and net/http's reader makes several calls and a copy for each.
type chunkReader struct {
	src  io.Reader
	at   chunkPlace
	size int64 // what is left of the chunk, once its line has been read
	line int   // bytes of the size so far, or of the trailer's line
	// idle counts the bytes since the last data, so that framing alone cannot go on for ever.
	idle int
	// overran is set if more came after the body's end.
	overran bool
}

type chunkPlace uint8

const (
	inSize chunkPlace = iota
	inExtension
	afterSize // and its CR
	inData
	afterData
	afterDataCR
	inTrailer
	afterTrailerCR
	afterBody
)

func (r *chunkReader) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil && len(p) > 0 && r.at != afterBody {
		var broken error
		n, err = r.src.Read(p)
		if n, broken = r.unframe(p[:n]); broken != nil {
			return n, broken
		}
	}
	switch {
	case r.at == afterBody:
		return n, io.EOF
	case errors.Is(err, io.EOF):
		return n, io.ErrUnexpectedEOF
	}
	return n, err
}

// unframe moves the data in p to its start, and returns how much there is.
func (r *chunkReader) unframe(p []byte) (n int, err error) {
	for rest := p; len(rest) > 0; {
		switch r.at {
		case inData:
			moved := copy(p[n:], rest[:min(int64(len(rest)), r.size)])
			n, rest, r.idle = n+moved, rest[moved:], 0
			if r.size -= int64(moved); r.size == 0 {
				r.at = afterData
			}
		case afterBody:
			r.overran = true
			return n, nil
		default:
			if r.idle++; !r.step(rest[0]) || r.idle > mostHeaderBytes {
				return n, errBadChunk
			}
			rest = rest[1:]
		}
	}
	return n, nil
}

// step reads one byte of framing, and reports whether it belongs there.
func (r *chunkReader) step(c byte) bool {
	switch r.at {
	case inSize:
		return r.stepInSize(c)
	case inExtension:
		if c == '\r' {
			r.at = afterSize
		}
		return c != '\n'
	case afterSize:
		if r.at, r.line = inData, 0; r.size == 0 {
			r.at = inTrailer
		}
	case afterData:
		r.at = afterDataCR
		return c == '\r'
	case afterDataCR:
		r.at = inSize
	case inTrailer:
		if c == '\r' {
			r.at = afterTrailerCR
		} else {
			r.line++
		}
		return c != '\n'
	default:
		if r.at = inTrailer; r.line == 0 {
			r.at = afterBody
		}
		r.line = 0
	}
	return c == '\n'
}

func (r *chunkReader) stepInSize(c byte) bool {
	switch {
	case c-'0' < 10:
		r.size = r.size<<4 | int64(c-'0')
	case (c|0x20)-'a' < 6:
		r.size = r.size<<4 | int64((c|0x20)-'a'+10)
	case c == '\r':
		r.at = afterSize
		return r.line > 0
	default:
		r.at = inExtension
		return r.line > 0 && (c == ';' || c == ' ' || c == '\t')
	}
	r.line++
	return r.size < 1<<40
}
