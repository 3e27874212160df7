package store

import (
	"database/sql"
	"errors"
	"os"
)

// File is a database that knows which file it has open.
type File struct {
	*sql.DB
	Path     string
	identity os.FileInfo
}

// OpenFile is as [Open].
func OpenFile(path string, migrations []string, tuning ...string) (*File, error) {
	db, err := Open(path, migrations, tuning...)
	if err != nil {
		return nil, err
	}
	identity, err := os.Stat(path)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &File{db, path, identity}, nil
}

// Moved reports that the file was deleted or replaced. Writes to it would succeed, and be lost.
func (f *File) Moved() bool {
	info, err := os.Stat(f.Path)
	return err != nil || !os.SameFile(info, f.identity)
}

// Transact commits what do does, unless it fails.
func (f *File) Transact(do func(*sql.Tx) error) error {
	tx, err := f.Begin()
	if err != nil {
		return err
	}
	if err := do(tx); err != nil {
		_ = tx.Rollback() // SQLite has often done so itself
		return err
	}
	return tx.Commit()
}

// Scan reads each row of a query's result into columns, and calls keep.
func Scan(rows *sql.Rows, err error, keep func(), columns ...any) error {
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := rows.Scan(columns...); err != nil {
			return err
		}
		keep()
	}
	return rows.Err()
}
