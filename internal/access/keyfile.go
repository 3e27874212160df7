package access

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"proxyd/internal/config"
	"proxyd/internal/store"
)

// keyMigrations is the history of keys.db. A released entry never changes: add another.
func keyMigrations() []string {
	return []string{`
		CREATE TABLE keys (
			hash    TEXT PRIMARY KEY, -- SHA-256, in hex
			agent   TEXT NOT NULL,
			issued  INTEGER NOT NULL, -- Unix seconds, as are the next two, where 0 is never
			expires INTEGER NOT NULL,
			revoked INTEGER NOT NULL
		) WITHOUT ROWID`,
	}
}

// keyFile is the KeyStore of one node. Only adding a key makes the file, since its presence turns authentication on.
type keyFile struct {
	path     string
	db       *store.File // nil while the file is absent or failing
	revision int64       // SQLite's, at the last read; 0 before one
}

func newKeyFile(stateDir string) *keyFile {
	return &keyFile{path: filepath.Join(stateDir, config.KeysFile)}
}

func (f *keyFile) ChangedKeys() (keys []config.IssuedKey, changed bool, err error) {
	if f.db != nil && f.db.Moved() {
		f.close()
	}
	if f.db == nil {
		if _, err := os.Lstat(f.path); err != nil && !errors.Is(err, fs.ErrPermission) {
			return nil, true, nil
		}
	}
	err = f.use(func() error {
		var revision int64
		if err := f.db.QueryRow(`PRAGMA data_version`).Scan(&revision); err != nil || revision == f.revision {
			return err
		}
		f.revision, changed = revision, true
		var k config.IssuedKey
		rows, err := f.db.Query(`SELECT hash, agent, issued, expires, revoked FROM keys`) //nolint:rowserrcheck // Scan does
		return store.Scan(rows, err, func() { keys = append(keys, k) }, &k.Hash, &k.Agent, &k.Issued, &k.Expires, &k.Revoked)
	})
	return keys, changed && err == nil, err
}

func (f *keyFile) AddKeys(keys []config.IssuedKey) error {
	return f.use(func() error {
		return f.db.Transact(func(tx *sql.Tx) error {
			for _, k := range keys {
				if _, err := tx.Exec(`INSERT INTO keys VALUES (?,?,?,?,?) ON CONFLICT DO UPDATE SET revoked = max(revoked, excluded.revoked)`,
					k.Hash, k.Agent, k.Issued, k.Expires, k.Revoked); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

// use opens the file for do, and starts afresh after a failure.
func (f *keyFile) use(do func() error) (err error) {
	if f.db == nil {
		// A power cut must not undo a revocation.
		if f.db, err = store.OpenFile(f.path, keyMigrations(), "synchronous(FULL)"); err != nil {
			return err
		}
	}
	if err := do(); err != nil {
		f.close()
		return fmt.Errorf("%s: %w", f.path, err)
	}
	return nil
}

func (f *keyFile) close() {
	if f.db != nil {
		_ = f.db.Close() // whatever it committed is safe
	}
	f.db, f.revision = nil, 0
}
