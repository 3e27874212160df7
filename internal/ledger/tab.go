package ledger

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"proxyd/internal/store"
)

// A commit to SQLite costs a fifth of all that a request does. So between two of them, a busy process appends its
// batches to a file of its own, its tab, which outlasts the process just as well. Any daemon may post any tab to
// ledger.db: each batch has a serial, and the table of tabs says which was the last to be posted.

const tabPrefix, tabSuffix = "ledger.", ".tab"

// tab is the contents of one such file.
type tab struct {
	owner, text string
	abandoned   bool // its owner would have removed it by now
}

func tabPath(stateDir, owner string) string {
	return filepath.Join(stateDir, tabPrefix+owner+tabSuffix)
}

// readTabs reads every process's tab but one's.
func readTabs(stateDir, except string) (tabs []tab, err error) {
	entries, err := os.ReadDir(stateDir)
	for _, entry := range entries {
		rest, isLedgers := strings.CutPrefix(entry.Name(), tabPrefix)
		owner, isTab := strings.CutSuffix(rest, tabSuffix)
		if !isLedgers || !isTab || owner == except {
			continue
		}
		info, infoErr := entry.Info() // first, so that a tab that is made anew meanwhile is not taken for an old one
		text, readErr := os.ReadFile(tabPath(stateDir, owner))
		switch err := errors.Join(infoErr, readErr); {
		case err == nil:
			tabs = append(tabs, tab{owner, string(text), time.Since(info.ModTime()) > lease})
		case !errors.Is(err, fs.ErrNotExist): // as it is once it has been posted
			return nil, err
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return tabs, err
}

// ownTab is the tab of this process. It has a file only while it holds something.
type ownTab struct {
	stateDir, owner string

	file   io.WriteCloser
	text   []byte // as in the file, which may be deleted
	serial int64
	failed bool // the file may end in part of a batch
}

// add reports whether b is now in the file.
func (t *ownTab) add(b *Batch) bool {
	text := appendEntry(t.text, t.serial+1, b)
	entry := text[len(t.text):]
	if t.failed || bytes.IndexByte(entry, 0) >= 0 {
		return false
	}
	var err error
	if t.file == nil {
		t.file, err = store.Appender(tabPath(t.stateDir, t.owner))
	}
	if err == nil {
		_, err = t.file.Write(entry)
	}
	if t.failed = err != nil; !t.failed {
		t.text, t.serial = text, t.serial+1
	}
	return !t.failed
}

// withOthers returns this tab, unless it is empty, and those of other processes.
func (t *ownTab) withOthers() ([]tab, error) {
	tabs, err := readTabs(t.stateDir, t.owner)
	if len(t.text) > 0 {
		tabs = append(tabs, tab{owner: t.owner, text: string(t.text)})
	}
	return tabs, err
}

// remove is for a tab that has been posted. Should its file stay, it counts for nothing.
func (t *ownTab) remove() {
	if t.close(); t.file != nil {
		_ = os.Remove(tabPath(t.stateDir, t.owner))
	}
	t.file, t.text, t.failed = nil, t.text[:0], false
}

func (t *ownTab) close() {
	if t.file != nil {
		_ = t.file.Close() // every write has been checked
	}
}
