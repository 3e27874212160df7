package sse

import (
	"bytes"
	"errors"
	"io"
	"sync"
)

// MaxBuffered bounds one frame.
const MaxBuffered = 32 << 20

// ErrTooLarge is returned by Fill at MaxBuffered.
var ErrTooLarge = errors.New("more than 32 MiB in one event")

// A quiet stream waits on a small buffer of its own, and borrows a large one while data is plentiful.
const smallSize, largeSize = 1 << 10, 32 << 10

var largeBuffers = sync.Pool{New: func() any { return new([largeSize]byte) }}

// Reader splits a stream into frames. Next never blocks and Fill does, so the caller knows when the
// sender has nothing more buffered and it is time to flush.
type Reader struct {
	src   io.Reader
	err   error
	buf   []byte
	small []byte
	large *[largeSize]byte

	next    int  // the next frame starts here
	scanned int  // the line being read starts here; no blank line lies between next and it
	looked  int  // no line feed lies between scanned and this
	found   bool // the next frame ends at scanned
	plenty  bool // the last read filled the buffer
	joined  []byte
}

// NewReader reads frames from src.
func NewReader(src io.Reader) *Reader {
	small := make([]byte, 0, smallSize)
	return &Reader{src: src, buf: small, small: small}
}

// Close returns borrowed memory. It does not close the source.
func (r *Reader) Close() {
	r.buf, r.next, r.scanned, r.looked = nil, 0, 0, 0
	r.giveBack()
}

// Next returns the next whole frame that is already buffered. Lines end in LF or CRLF.
func (r *Reader) Next() (Frame, bool) {
	if !r.Ready() {
		return Frame{}, false
	}
	return r.take(), true
}

// Behind returns what is buffered after the frame that Next has just returned.
func (r *Reader) Behind() []byte { return r.buf[r.next:] }

// Skip passes over whole frames at the start of Behind.
func (r *Reader) Skip(n int) { r.next, r.scanned, r.looked = r.next+n, r.next+n, r.next+n }

// End is for a stream that has closed. Some servers omit the last blank line, so if what is left holds
// data, or is bare JSON, End completes it as a frame; whether that is whole is for its parser to say.
func (r *Reader) End() {
	rest := r.buf[r.next:]
	switch {
	case !bytes.HasPrefix(rest, []byte("{")) && !bytes.HasPrefix(rest, []byte("data:")) && !bytes.Contains(rest, []byte("\ndata:")):
	case bytes.HasSuffix(bytes.TrimSpace(rest), []byte("data:")): // cut before its value: no parser would see it
	case rest[len(rest)-1] == '\n':
		r.buf = append(r.buf, '\n')
	default:
		r.buf = append(r.buf, '\n', '\n')
	}
}

// Ready reports whether Next has a frame to give.
func (r *Reader) Ready() bool {
	for !r.found {
		i := bytes.IndexByte(r.buf[r.looked:], '\n')
		if i < 0 {
			r.looked = len(r.buf)
			return false
		}
		line := r.buf[r.scanned : r.looked+i]
		r.looked += i + 1
		r.scanned, r.found = r.looked, len(line) == 0 || len(line) == 1 && line[0] == '\r'
	}
	return true
}

// HeldBytes is the size of the buffers in use.
func (r *Reader) HeldBytes() int { return cap(r.buf) + cap(r.joined) }

// Finished reports whether the source has already given its end or an error, so that Fill would not wait.
func (r *Reader) Finished() bool { return r.err != nil }

func (r *Reader) take() Frame {
	frame := Frame{Raw: r.buf[r.next:r.scanned:r.scanned]}
	r.next, r.found = r.scanned, false
	dataLines := 0
	rest := bytes.TrimPrefix(frame.Raw, []byte("\ufeff"))
	for len(rest) > len("\r\n") { // less is the blank line
		line := rest[:bytes.IndexByte(rest, '\n')+1]
		rest = rest[len(line):]
		if value, ok := field(line, "data:"); ok {
			if dataLines++; dataLines == 2 {
				r.joined = append(r.joined[:0], frame.Data...)
			}
			if frame.Data = value; dataLines > 1 {
				r.joined = append(append(r.joined, '\n'), value...)
				frame.Data = r.joined
			}
		} else if value, ok := field(line, "event:"); ok {
			frame.Event = value
		}
	}
	return frame
}

func field(line []byte, name string) ([]byte, bool) {
	if len(line) < len(name) || string(line[:len(name)]) != name {
		return nil, false
	}
	value := line[len(name):]
	for n := len(value); n > 0 && (value[n-1] == '\n' || value[n-1] == '\r'); n-- {
		value = value[:n-1]
	}
	if len(value) > 0 && value[0] == ' ' {
		value = value[1:]
	}
	return value, true
}

// Fill waits for more bytes. An error comes only once every byte before it has been buffered, and
// then repeats; the end of the stream is io.EOF.
func (r *Reader) Fill() error {
	if r.err != nil {
		return r.err
	}
	if len(r.buf)-r.next >= MaxBuffered {
		r.err = ErrTooLarge
		return r.err
	}
	r.makeRoom()
	room := r.buf[len(r.buf):cap(r.buf)]
	n, err := r.src.Read(room)
	r.buf, r.err = r.buf[:len(r.buf)+n], err
	r.plenty = n == len(room) || n >= smallSize
	if n > 0 {
		return nil
	}
	return err
}

// makeRoom moves the unfinished bytes to the front of a buffer that suits the stream's pace.
func (r *Reader) makeRoom() {
	if cap(r.joined) > largeSize {
		r.joined = nil
	}
	live := r.buf[r.next:]
	r.next, r.scanned, r.looked = 0, r.scanned-r.next, r.looked-r.next
	switch {
	case !r.plenty && len(live) <= smallSize/2:
		r.buf = r.small[:copy(r.small[:smallSize], live)]
		r.giveBack()
	case len(live) <= largeSize/2:
		if r.large == nil {
			r.large = largeBuffers.Get().(*[largeSize]byte)
		}
		r.buf = r.large[:copy(r.large[:], live)]
	case len(live) == len(r.buf) && len(live) < cap(r.buf):
	default:
		r.buf = append(make([]byte, 0, min(2*len(live), MaxBuffered)), live...)
		r.giveBack()
	}
}

func (r *Reader) giveBack() {
	if r.large != nil {
		largeBuffers.Put(r.large)
		r.large = nil
	}
}
