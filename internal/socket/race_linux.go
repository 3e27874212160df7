//go:build race

package socket

import (
	"runtime"
	"syscall"
	"unsafe"
)

// These tell the race detector what syscall.Read and syscall.Write would: which bytes a call touches, and that a write
// comes before its read. The other end may be an ordinary connection, so the order is told by those very functions, with no bytes.

func noteRead(fd uintptr, p []byte) {
	runtime.RaceWriteRange(unsafe.Pointer(unsafe.SliceData(p)), len(p))
	_, _ = syscall.Read(int(fd), nil)
}

func noteWrite(p []byte) {
	runtime.RaceReadRange(unsafe.Pointer(unsafe.SliceData(p)), len(p))
	_, _ = syscall.Write(-1, nil)
}
