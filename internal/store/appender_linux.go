package store

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"syscall"
)

// writerTo writes through a mapping. A system call would wake the runtime's monitor thread, which costs more than the write.
func writerTo(file *os.File) io.WriteCloser { return &mappedFile{file: file} }

// windowBytes is a multiple of any page size.
const windowBytes = 64 << 10

var zeros [windowBytes]byte

type mappedFile struct {
	file         *os.File
	size         int64
	window, room []byte // the file's last part, and what is left of it
}

func (m *mappedFile) Write(p []byte) (n int, err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if fault := recover(); fault != nil { // the disk has failed, or someone has cut the file
			err = fmt.Errorf("write %s: %v", m.file.Name(), fault)
		}
	}()
	for n < len(p) {
		if len(m.room) == 0 {
			if err := m.grow(); err != nil {
				return n, err
			}
		}
		copied := copy(m.room, p[n:])
		m.room, n = m.room[copied:], n+copied
	}
	return n, nil
}

// grow writes the next window before it maps it, so that a full disk is found out here.
func (m *mappedFile) grow() error {
	_, err := m.file.WriteAt(zeros[:], m.size)
	if err = errors.Join(err, m.unmap()); err != nil {
		return err
	}
	if m.window, err = syscall.Mmap(int(m.file.Fd()), m.size, windowBytes, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED); err != nil {
		return os.NewSyscallError("mmap", err)
	}
	m.room, m.size = m.window, m.size+windowBytes
	return nil
}

func (m *mappedFile) unmap() error {
	window := m.window
	if m.window, m.room = nil, nil; window == nil {
		return nil
	}
	return syscall.Munmap(window)
}

func (m *mappedFile) Close() error { return errors.Join(m.unmap(), m.file.Close()) }
