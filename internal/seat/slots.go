package seat

import (
	"context"
	"slices"
	"sync"
)

// slots counts a seat's open requests against its max_concurrency. Waiters are served in order.
type slots struct {
	mu      sync.Mutex
	limit   int // 0 is none
	taken   int
	waiters []chan struct{}
}

func (s *slots) setLimit(limit int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.limit = limit
	s.admitWaiters()
}

func (s *slots) hasRoom() bool { return s.limit == 0 || s.taken < s.limit }

func (s *slots) full() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.hasRoom()
}

func (s *slots) inUse() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.taken
}

// take reports whether there was a free slot, which must then be given back.
func (s *slots) take() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	free := s.hasRoom()
	if free {
		s.taken++
	}
	return free
}

// await is take, but waits for a slot until the context ends.
func (s *slots) await(ctx context.Context) bool {
	granted := make(chan struct{})
	s.mu.Lock()
	s.waiters = append(s.waiters, granted)
	s.admitWaiters()
	s.mu.Unlock()
	select {
	case <-granted:
		return true
	case <-ctx.Done():
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.Index(s.waiters, granted)
	if i >= 0 {
		s.waiters = slices.Delete(s.waiters, i, i+1)
	}
	return i < 0 // it was granted just as the context ended
}

func (s *slots) giveBack() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.taken--
	s.admitWaiters()
}

func (s *slots) admitWaiters() {
	for len(s.waiters) > 0 && s.hasRoom() {
		s.taken++
		close(s.waiters[0])
		s.waiters = s.waiters[1:]
	}
}
