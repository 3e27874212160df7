package socket

import (
	"io"
	"net"
	"os"
	"sync"
	"syscall"
)

type conn struct {
	*net.TCPConn
	raw         syscall.RawConn
	read, write call
	spare       [1]byte
}

func quiet(c net.Conn, readsAhead bool) (_ net.Conn, err error) {
	tcp, ok := c.(*net.TCPConn)
	if !ok {
		return c, nil
	}
	q := &conn{TCPConn: tcp, read: call{move: read}, write: call{move: write, writes: true}}
	if readsAhead {
		q.read.move = new(ahead).read
	}
	q.read.try, q.write.try = q.read.attempt, q.write.attempt
	q.raw, err = tcp.SyscallConn()
	return q, err
}

func (c *conn) Read(p []byte) (int, error) {
	n, err := c.read.make(p, c.raw.Read)
	if n == 0 && err == nil && len(p) > 0 {
		return 0, io.EOF
	}
	return n, c.describe("read", err)
}

func (c *conn) Write(p []byte) (int, error) {
	n, err := c.write.make(p, c.raw.Write)
	return n, c.describe("write", err)
}

// CanPeek reports whether IsSilent can tell.
const CanPeek = true

// IsSilent reports, without waiting, whether a connection from Dial is open and has nothing to read. If not, it may have lost a byte.
func IsSilent(c net.Conn) bool {
	q, silent := c.(*conn), false
	err := q.raw.Read(func(fd uintptr) bool {
		_, errno := q.read.move(fd, q.spare[:])
		silent = errno == syscall.EAGAIN
		return true
	})
	return err == nil && silent
}

// TryWrite writes as much of the head and the pieces to a connection from Dial as the kernel takes at once, and returns how much. An error is left to the next write.
func TryWrite(c net.Conn, head []byte, pieces [][]byte) (n int) {
	const mostPieces = 1023
	_ = c.(*conn).raw.Write(func(fd uintptr) bool {
		n = writePieces(fd, head, pieces[:min(len(pieces), mostPieces)])
		return true
	})
	return n
}

var copyBuffers = sync.Pool{New: func() any { return new([256 << 10]byte) }}

// ReadFrom is how net/http sends a large request. The standard one allocates 32 KB for each, and writes no more at a time.
func (c *conn) ReadFrom(r io.Reader) (int64, error) {
	buffer := copyBuffers.Get().(*[256 << 10]byte)
	defer copyBuffers.Put(buffer)
	return io.CopyBuffer(struct{ io.Writer }{c}, r, buffer[:])
}

// describe gives an error the standard form, by which net/http and package seat tell what happened.
func (c *conn) describe(op string, err error) error {
	switch cause := err.(type) { //nolint:errorlint // it is not wrapped yet
	case nil:
		return nil
	case *net.OpError:
		err = cause.Err
	default:
		err = os.NewSyscallError(op, cause)
	}
	return &net.OpError{Op: op, Net: "tcp", Source: c.LocalAddr(), Addr: c.RemoteAddr(), Err: err}
}

// call is the read or the write that is under way. It is kept between calls so that none allocates.
type call struct {
	writes bool
	move   func(fd uintptr, p []byte) (int, syscall.Errno)
	try    func(fd uintptr) bool // attempt, bound once

	mu    sync.Mutex
	buf   []byte
	n     int
	errno syscall.Errno
}

// make has await run the attempt each time that the socket is ready, until it is done.
func (c *call) make(buf []byte, await func(func(uintptr) bool) error) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.buf, c.n, c.errno = buf, 0, 0
	err := await(c.try)
	if c.buf = nil; c.errno != 0 {
		err = c.errno
	}
	return c.n, err
}

func (c *call) attempt(fd uintptr) (done bool) {
	for c.n < len(c.buf) {
		n, errno := c.move(fd, c.buf[c.n:])
		switch errno {
		case 0:
			if c.n += n; !c.writes {
				return true
			}
		case syscall.EINTR:
		case syscall.EAGAIN:
			return false
		default:
			c.errno = errno
			return true
		}
	}
	return true
}
