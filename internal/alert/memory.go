package alert

import (
	"database/sql"
	"errors"
	"maps"
	"path/filepath"
	"time"

	"proxyd/internal/store"
)

// Shared is what the nodes of a fleet have announced.
type Shared interface {
	// SwapAlert notes a subject's state for the time keep, and returns the one before it, or "".
	SwapAlert(subject, state string, keep time.Duration) (previous string, err error)
}

// migrations is the history of alerts.db. A released entry never changes: add another.
func migrations() []string {
	return []string{`CREATE TABLE announced (subject TEXT PRIMARY KEY, state TEXT NOT NULL, until INTEGER NOT NULL) WITHOUT ROWID`}
}

// memory is what has been announced, so that neither a restart nor another node says it again.
// The best place that works decides: the fleet's store, else the node's file, else this process.
type memory struct {
	shared   Shared // nil on one machine
	stateDir string
	notes    map[string]note
}

type note struct {
	state string
	until time.Time
}

// recall is what this process last noted.
func (m *memory) recall(subject string, now time.Time) string {
	if n := m.notes[subject]; now.Before(n.until) {
		return n.state
	}
	return ""
}

// swap notes a subject's state, and returns the one before it, or "".
func (m *memory) swap(subject string, n note, now time.Time) string {
	previous := m.recall(subject, now)
	maps.DeleteFunc(m.notes, func(_ string, old note) bool { return !now.Before(old.until) })
	m.notes[subject] = n
	if filed, err := m.swapInFile(subject, n, now); err == nil {
		previous = filed
	}
	if m.shared != nil {
		if shared, err := m.shared.SwapAlert(subject, n.state, n.until.Sub(now)); err == nil && shared != "" {
			return shared
		}
	}
	return previous
}

// swapInFile opens the file each time, since that is seldom.
func (m *memory) swapInFile(subject string, n note, now time.Time) (previous string, err error) {
	file, err := store.OpenFile(filepath.Join(m.stateDir, "alerts.db"), migrations())
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	err = file.Transact(func(tx *sql.Tx) error {
		if _, err := tx.Exec(`DELETE FROM announced WHERE until <= ?`, now.Unix()); err != nil {
			return err
		}
		if err := tx.QueryRow(`SELECT state FROM announced WHERE subject = ?`, subject).Scan(&previous); err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		_, err := tx.Exec(`REPLACE INTO announced VALUES (?,?,?)`, subject, n.state, n.until.Unix())
		return err
	})
	return previous, err
}
