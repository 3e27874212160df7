package daemon

import (
	"bytes"
	"io"
	"sync"
	"time"
)

const (
	logBacklog    = 1 << 20               // bytes that may wait for a slow reader before lines are dropped
	logInterval   = 50 * time.Millisecond // least time between two writes
	logCloseGrace = time.Second
)

// logBuffer keeps the log's destination off the request path: Write never blocks and never fails.
// A quiet daemon's line goes out at once, and a busy one's lines go out together.
type logBuffer struct {
	out  io.Writer
	lost func(lines int) // called, and free to log, once out takes writes again
	wake chan struct{}
	stop chan struct{}
	done chan struct{}

	mu      sync.Mutex
	pending []byte
	dropped int
}

func newLogBuffer(out io.Writer, lost func(lines int)) *logBuffer {
	b := &logBuffer{out: out, lost: lost, wake: make(chan struct{}, 1), stop: make(chan struct{}), done: make(chan struct{})}
	go b.run()
	return b
}

// Write takes one whole line.
func (b *logBuffer) Write(line []byte) (int, error) {
	b.mu.Lock()
	if len(b.pending) < logBacklog {
		b.pending = append(b.pending, line...)
	} else {
		b.dropped++
	}
	b.mu.Unlock()
	select {
	case b.wake <- struct{}{}:
	default:
	}
	return len(line), nil
}

func (b *logBuffer) run() {
	defer close(b.done)
	var spare []byte
	for {
		select {
		case <-b.wake:
			spare = b.flush(spare)
		case <-b.stop:
			b.flush(b.flush(spare)) // the first may log a loss
			return
		}
		select {
		case <-time.After(logInterval):
		case <-b.stop:
		}
	}
}

// flush writes what is pending, which spare replaces, and returns the next spare.
func (b *logBuffer) flush(spare []byte) []byte {
	b.mu.Lock()
	lines, dropped := b.pending, b.dropped
	b.pending, b.dropped = spare[:0], 0
	b.mu.Unlock()
	if len(lines) == 0 {
		b.addDropped(dropped)
	} else if n, err := b.out.Write(lines); err != nil {
		b.addDropped(dropped + bytes.Count(lines[n:], []byte("\n")))
	} else if dropped > 0 {
		b.lost(dropped)
	}
	return lines
}

func (b *logBuffer) addDropped(lines int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.dropped += lines
}

// close writes what is left, unless the destination is stuck.
func (b *logBuffer) close() {
	close(b.stop)
	select {
	case <-b.done:
	case <-time.After(logCloseGrace):
	}
}
