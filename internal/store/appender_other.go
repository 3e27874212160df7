//go:build !linux

package store

import (
	"io"
	"os"
)

// Appender makes a private file for many small writes, each of which outlasts the process once it returns.
func Appender(path string) (io.WriteCloser, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	return file, nil
}
