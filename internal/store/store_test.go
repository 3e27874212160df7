package store

import (
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func history() []string {
	return []string{
		`CREATE TABLE notes (body TEXT); INSERT INTO notes VALUES ('first')`,
		`ALTER TABLE notes ADD COLUMN stars INTEGER NOT NULL DEFAULT 3; -- a closing comment`,
	}
}

func mustOpen(t *testing.T, path string, migrations []string) *sql.DB {
	t.Helper()
	db, err := Open(path, migrations)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func expect(t *testing.T, db *sql.DB, query, want string) {
	t.Helper()
	var got string
	if err := db.QueryRow(query).Scan(&got); err != nil || got != want {
		t.Fatalf("%s = %q, %v; want %q", query, got, err, want)
	}
}

func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for _, e := range entries {
		data, err := os.ReadFile(filepath.Join(dir, e.Name()))
		if err != nil {
			t.Fatal(err)
		}
		files[e.Name()] = string(data)
	}
	return files
}

func TestMigrationKeepsData(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.db")
	_ = mustOpen(t, path, history()[:1]).Close()
	if _, err := OpenReadOnly(path, history()); err == nil {
		t.Error("a reader accepted a version that lacks its columns")
	}
	db := mustOpen(t, path, history())
	expect(t, db, "SELECT group_concat(body || stars) FROM notes", "first3")
	expect(t, db, "PRAGMA user_version", "2")
	expect(t, db, "PRAGMA journal_mode", "wal")
}

func TestTuningPrecedesTheFirstWrite(t *testing.T) {
	db, err := Open(filepath.Join(t.TempDir(), "a.db"), history(), "page_size(1024)")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = db.Close() }()
	expect(t, db, "PRAGMA page_size", "1024")
	expect(t, db, "PRAGMA synchronous", "1")
}

func TestFailedMigrationChangesNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.db")
	_ = mustOpen(t, path, history()[:1]).Close()
	if _, err := Open(path, append(history(), "DELETE FROM notes; NOT SQL")); err == nil {
		t.Fatal("a broken migration passed")
	}
	expect(t, mustOpen(t, path, history()[:1]), "SELECT * FROM notes", "first")
}

func TestNewerVersionIsRefusedUntouched(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "a.db")
	_ = mustOpen(t, path, history()).Close()
	before := contents(t, dir)

	var newer *NewerError
	if _, err := Open(path, history()[:1]); !errors.As(err, &newer) || newer.Found != 2 || newer.Known != 1 {
		t.Fatalf("Open = %v", err)
	}
	if !cmp.Equal(before, contents(t, dir)) {
		t.Error("the directory changed")
	}
	if _, err := OpenReadOnly(path, history()[:1]); !errors.As(err, &newer) {
		t.Errorf("OpenReadOnly = %v", err)
	}
}

func TestFilesAreTheOwnersAtAnOddPath(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no permission bits")
	}
	dir := filepath.Join(t.TempDir(), "é ?mode=memory&#%41")
	mustOpen(t, filepath.Join(dir, "a.db"), history())
	for name, want := range map[string]fs.FileMode{".": 0o700, "a.db": 0o600, "a.db-wal": 0o600, "a.db-shm": 0o600} {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v; want mode %v", name, info, err, want)
		}
	}
}

func TestReadOnly(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "a.db")
	if _, err := OpenReadOnly(path, history()); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("before the first start: %v", err)
	}
	read := func() {
		t.Helper()
		db, err := OpenReadOnly(path, history())
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = db.Close() }()
		expect(t, db, "SELECT body FROM notes", "first")
		if _, err := db.Exec("DELETE FROM notes"); err == nil {
			t.Error("a reader wrote")
		}
	}
	writer := mustOpen(t, path, history())
	read()
	_ = writer.Close()
	if err := os.Chmod(dir, 0o500); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = os.Chmod(dir, 0o700) }()
	read()
}

func TestSimultaneousFirstStarts(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.db")
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			db, err := Open(path, history())
			if err != nil {
				t.Error(err)
				return
			}
			t.Cleanup(func() { _ = db.Close() })
		})
	}
	wg.Wait()
	expect(t, mustOpen(t, path, history()), "SELECT count(*) FROM notes", "1")
}
