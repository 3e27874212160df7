package main

import (
	"fmt"
	"io"
	"os"
	"runtime"
)

const (
	// spareHandles allows for goroutines and files that the stores open once, when they first need them.
	spareHandles = 6
	// spareHeap is how much the second half of a run may add: 10 bytes a request, at the default size.
	spareHeap = 512 << 10
	// memoryCap is for all that the process ever takes from the system, its clients and seats included.
	memoryCap = 768 << 20
)

// level is what the process holds at rest.
type level struct {
	heap, peak        int64
	goroutines, files int
}

func measure() level {
	runtime.GC()
	runtime.GC() // it takes two to empty a sync.Pool
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	files, _ := os.ReadDir("/dev/fd") // Windows has none to count
	return level{int64(memory.HeapAlloc), int64(memory.Sys), runtime.NumGoroutine(), len(files)}
}

func (l level) checkAgainst(start level) error {
	if l.goroutines > start.goroutines+spareHandles || l.files > start.files+spareHandles {
		return fmt.Errorf("%d goroutines and %d open files at rest, up from %d and %d", l.goroutines, l.files, start.goroutines, start.files)
	}
	return nil
}

// checkHeap lets the first half of a run fill the daemon's bounded tables.
func checkHeap(levels []level) error {
	if peak := levels[len(levels)-1].peak; peak > memoryCap {
		return fmt.Errorf("the process took %d MiB, over its cap of %d", peak>>20, memoryCap>>20)
	}
	if grown := levels[len(levels)-1].heap - levels[len(levels)/2].heap; grown > spareHeap {
		return fmt.Errorf("the heap grew by %d KiB in the second half of the run", grown>>10)
	}
	return nil
}

func printHeading(out io.Writer) {
	fmt.Fprintln(out, " requests  heap KiB  peak MiB  goroutines  open files")
}

func (l level) print(out io.Writer, requests int) {
	fmt.Fprintf(out, "%9d  %8d  %8d  %10d  %10d\n", requests, l.heap>>10, l.peak>>20, l.goroutines, l.files)
}
