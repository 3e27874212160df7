package socket

import (
	"sync"
	"syscall"
	"unsafe"
)

func read(fd uintptr, p []byte) (int, syscall.Errno) {
	n, _, errno := syscall.RawSyscall(syscall.SYS_READ, fd, uintptr(unsafe.Pointer(&p[0])), uintptr(len(p))) //nolint:gosec // within p
	if errno != 0 {
		return 0, errno
	}
	noteRead(fd, p[:n])
	return int(n), 0
}

func write(fd uintptr, p []byte) (int, syscall.Errno) {
	noteWrite(p)
	n, _, errno := syscall.RawSyscall(syscall.SYS_WRITE, fd, uintptr(unsafe.Pointer(&p[0])), uintptr(len(p))) //nolint:gosec // within p
	return int(n), errno
}

func vectorOf(p []byte) syscall.Iovec {
	noteWrite(p)
	vector := syscall.Iovec{Base: unsafe.SliceData(p)} //nolint:gosec // with its length
	vector.SetLen(len(p))
	return vector
}

func writePieces(fd uintptr, head []byte, pieces [][]byte) int {
	vectors := append(make([]syscall.Iovec, 0, 16), vectorOf(head))
	for _, p := range pieces {
		vectors = append(vectors, vectorOf(p))
	}
	n, _, errno := syscall.RawSyscall(syscall.SYS_WRITEV, fd, uintptr(unsafe.Pointer(&vectors[0])), uintptr(len(vectors))) //nolint:gosec // within vectors
	if errno != 0 {
		return 0
	}
	return int(n)
}

const aheadSize = 32 << 10

var aheadBuffers = sync.Pool{New: func() any { return new([aheadSize]byte) }}

// ahead is what has come beyond what was asked for. Its buffer is borrowed only while there is some, so a connection that waits holds none.
type ahead struct {
	buffer *[aheadSize]byte
	rest   []byte
}

func (a *ahead) read(fd uintptr, p []byte) (n int, errno syscall.Errno) {
	if a.buffer == nil {
		if len(p) >= aheadSize/2 {
			return read(fd, p)
		}
		a.buffer = aheadBuffers.Get().(*[aheadSize]byte)
		n, errno = read(fd, a.buffer[:])
		a.rest = a.buffer[:n]
	}
	n = copy(p, a.rest)
	if a.rest = a.rest[n:]; len(a.rest) == 0 {
		aheadBuffers.Put(a.buffer)
		*a = ahead{}
	}
	return n, errno
}
