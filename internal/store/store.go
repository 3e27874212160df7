// Package store opens the files that live in state_dir: versioned SQLite databases, and files of small appends.
package store

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// lockWait is how long a statement waits for another process's lock.
const lockWait = 500 * time.Millisecond

// NewerError refuses a store that a later proxyd wrote.
type NewerError struct {
	Where        string
	Found, Known int
}

func (e *NewerError) Error() string {
	return fmt.Sprintf("%s has version %d, but this proxyd knows only up to %d: upgrade proxyd", e.Where, e.Found, e.Known)
}

// Open opens the file at path for writing, making it and its directory if need be, for the owner only.
//
// migrations[n] is the SQL that takes version n to n+1; those not yet applied run in one transaction.
// A file of a later version is left as it is and refused with a *NewerError.
//
// The result has one connection, and its transactions take the write lock as they begin.
// A commit survives the death of the process; a power cut may lose the last few, but never corrupts.
// Each of tuning is a pragma, such as "page_size(1024)".
func Open(path string, migrations []string, tuning ...string) (*sql.DB, error) {
	if err := create(path); err != nil {
		return nil, err
	}
	if err := refuseNewer(path, len(migrations)); err != nil {
		return nil, err
	}
	params := url.Values{"mode": {"rw"}, "_txlock": {"immediate"}, "_pragma": append([]string{"synchronous(NORMAL)"}, tuning...)}
	db, err := connect(path, params.Encode())
	if err != nil {
		return nil, err
	}
	// Two processes that switch a new file to WAL at once do not wait for each other: one is told it is busy.
	deadline := time.Now().Add(lockWait)
	for err = migrate(db, path, migrations); busy(err) && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
		err = migrate(db, path, migrations)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), db.Close())
	}
	return db, nil
}

// OpenReadOnly opens the file at path for reading, whether or not a daemon is writing to it.
// If nothing was ever stored there, the error matches fs.ErrNotExist.
func OpenReadOnly(path string, migrations []string) (*sql.DB, error) {
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	db, found, err := inspect(path, "mode=ro")
	if err != nil && !hasLog(path) {
		// SQLite cannot make its index in a read-only directory. With no log there is no writer, so none is needed.
		db, found, err = inspect(path, "mode=ro&immutable=1")
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("open %s: %w", path, err)
	case found == len(migrations):
		return db, nil
	case found > len(migrations):
		err = &NewerError{Where: path, Found: found, Known: len(migrations)}
	case found == 0:
		err = fmt.Errorf("%s is empty: %w", path, fs.ErrNotExist)
	default:
		err = fmt.Errorf("%s has the older version %d: run `proxyd serve` once to upgrade it", path, found)
	}
	return nil, errors.Join(err, db.Close())
}

// create makes the file itself, because SQLite would make it world-readable. Its side files inherit the mode.
func create(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// O_EXCL, since closing a second descriptor of an existing file would drop this process's locks on it.
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return f.Close()
}

// refuseNewer looks without a writable connection, which would fold the log into the file as it closed.
// Any other trouble is left for the real open to report.
func refuseNewer(path string, known int) error {
	params := "mode=ro"
	if !hasLog(path) {
		params += "&immutable=1"
	}
	db, found, err := inspect(path, params)
	if err == nil {
		_ = db.Close()
	}
	if found > known {
		return &NewerError{Where: path, Found: found, Known: known}
	}
	return nil
}

func migrate(db *sql.DB, path string, migrations []string) error {
	// Not among the connection's pragmas, because this fixes the page size and so must come after them.
	if _, err := db.Exec("PRAGMA journal_mode = WAL"); err != nil {
		return err
	}
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()

	var found int
	if err := tx.QueryRow("PRAGMA user_version").Scan(&found); err != nil {
		return err
	}
	if found > len(migrations) {
		return &NewerError{Where: path, Found: found, Known: len(migrations)}
	}
	if found < 0 {
		return fmt.Errorf("version %d is not one of proxyd's", found)
	}
	for n := found; n < len(migrations); n++ {
		if _, err := tx.Exec(fmt.Sprintf("%s\n;PRAGMA user_version = %d", migrations[n], n+1)); err != nil {
			return fmt.Errorf("migrate to version %d: %w", n+1, err)
		}
	}
	return tx.Commit()
}

// inspect connects and reads the file's version.
func inspect(path, params string) (db *sql.DB, version int, err error) {
	if db, err = connect(path, params); err != nil {
		return nil, 0, err
	}
	if err := db.QueryRow("PRAGMA user_version").Scan(&version); err != nil {
		return nil, 0, errors.Join(err, db.Close())
	}
	return db, version, nil
}

func connect(path, params string) (*sql.DB, error) {
	abs, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	uri := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(abs), "/"),
		RawQuery: fmt.Sprintf("_pragma=busy_timeout(%d)&%s", lockWait.Milliseconds(), params),
	}
	db, err := sql.Open("sqlite", uri.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	return db, nil
}

func hasLog(path string) bool {
	_, err := os.Stat(path + "-wal")
	return err == nil
}

func busy(err error) bool {
	var e *sqlite.Error
	return errors.As(err, &e) && e.Code()&0xff == sqlite3.SQLITE_BUSY
}
