//go:build !linux

package store

import (
	"io"
	"os"
)

func writerTo(file *os.File) io.WriteCloser { return file }
