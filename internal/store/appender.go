package store

import (
	"io"
	"os"
)

// Appender makes a private file for many small writes, each of which outlasts the process once it returns.
// The file may hold zeros after, or in place of, the latest bytes, so a reader stops at the first zero.
func Appender(path string) (io.WriteCloser, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	return writerTo(file), nil
}
