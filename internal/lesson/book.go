package lesson

import (
	"crypto/sha256"
	"slices"
	"sync"
	"time"
)

const (
	life                  = time.Hour
	mostKeys, mostLessons = 2048, 12
)

// Key is whom a lesson is for, so that no caller can teach against another.
type Key struct {
	Agent, Seat, Model, Credential string

	conversation [sha256.Size]byte
}

// Book remembers the lessons that worked. The zero value is empty, and it is safe for concurrent use.
type Book struct {
	mu    sync.RWMutex
	pages map[Key][]remembered // replaced, never changed
}

type remembered struct {
	*Lesson
	until time.Time
}

// Recall returns the lessons for a key and its conversation, whose id is asked for only if the book holds anything.
func (b *Book) Recall(key Key, conversation func() [sha256.Size]byte, now time.Time) (lessons []*Lesson) {
	b.mu.RLock()
	page, isEmpty := b.pages[key], len(b.pages) == 0
	b.mu.RUnlock()
	if isEmpty {
		return nil
	}
	key.conversation = conversation()
	b.mu.RLock()
	defer b.mu.RUnlock()
	for _, r := range slices.Concat(page, b.pages[key]) {
		if now.Before(r.until) {
			lessons = append(lessons, r.Lesson)
		}
	}
	return lessons
}

// Remember keeps a lesson that has led to an answer.
func (b *Book) Remember(key Key, conversation func() [sha256.Size]byte, l *Lesson, now time.Time) {
	if l.conversation {
		key.conversation = conversation()
	}
	if r := l.reasoning; r != nil {
		r.learning, r.spared = false, nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.pages == nil {
		b.pages = map[Key][]remembered{}
	}
	for other, page := range b.pages {
		if len(b.pages) >= mostKeys || now.After(page[len(page)-1].until) { // a forgotten lesson costs only one more refusal
			delete(b.pages, other)
		}
	}
	page := b.pages[key]
	b.pages[key] = append(slices.Clone(page[max(len(page)-mostLessons+1, 0):]), remembered{l, now.Add(life)})
}
