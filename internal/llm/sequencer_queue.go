package llm

// fewBlocks is how far into the queue a block is looked for. Those that join further back are indexed,
// so that an ordinary reply needs no map and a hostile one cannot make each delta slow.
const fewBlocks = 8

func (s *Sequencer) find(key int) *block {
	for i := range min(len(s.queue), fewBlocks) {
		if b := &s.queue[i]; b.key == key && !b.closed {
			return b
		}
	}
	if place, ok := s.places[key]; ok && !s.queue[place-s.dequeued].closed {
		return &s.queue[place-s.dequeued]
	}
	return nil
}

func (s *Sequencer) enqueue(b block) {
	if len(s.queue) >= fewBlocks {
		if s.places == nil {
			s.places = map[int]int{}
		}
		s.places[b.key] = s.dequeued + len(s.queue)
	}
	if s.queue = append(s.queue, b); b.kind != Opaque {
		s.unannounced++
	}
}

// dequeue lets go of the oldest block.
func (s *Sequencer) dequeue() {
	b := &s.queue[0]
	if s.places[b.key] == s.dequeued {
		delete(s.places, b.key)
	}
	if !b.announced && b.kind != Opaque {
		s.unannounced--
	}
	s.Forget(b.size)
	*b = block{}
	if s.dequeued++; len(s.queue) == 1 {
		s.queue = s.queue[:0]
	} else {
		s.queue = s.queue[1:]
	}
}
