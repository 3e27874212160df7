package store

import (
	"context"
	"database/sql"
	"errors"
)

// Session keeps a File's one connection for a writer that commits on the path of every request. It is for one
// goroutine at a time. A sql.Tx would parse its BEGIN and COMMIT each time, and start a goroutine.
type Session struct {
	*sql.Conn
	begin, commit *sql.Stmt
	prepared      []*sql.Stmt
}

// Session takes the connection, so that f's own queries wait until the session is closed.
func (f *File) Session() (*Session, error) {
	conn, err := f.Conn(context.Background())
	if err != nil {
		return nil, err
	}
	s := &Session{Conn: conn}
	if s.begin, err = s.Prepare("BEGIN IMMEDIATE"); err == nil {
		s.commit, err = s.Prepare("COMMIT")
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Prepare returns a statement that lasts as long as the session.
func (s *Session) Prepare(query string) (*sql.Stmt, error) {
	stmt, err := s.PrepareContext(context.Background(), query)
	if err == nil {
		s.prepared = append(s.prepared, stmt)
	}
	return stmt, err
}

// Transact commits what do does in the session, unless it fails.
func (s *Session) Transact(do func() error) error {
	_, err := s.begin.Exec()
	if err != nil {
		return err
	}
	if err = do(); err == nil {
		_, err = s.commit.Exec()
	}
	if err != nil {
		_, _ = s.ExecContext(context.Background(), "ROLLBACK") // SQLite has often done so itself
	}
	return err
}

// Snapshot has all that do reads come from one moment.
func (s *Session) Snapshot(do func() error) error {
	if _, err := s.ExecContext(context.Background(), "BEGIN"); err != nil {
		return err
	}
	defer func() { _, _ = s.ExecContext(context.Background(), "ROLLBACK") }() // nothing was written
	return do()
}

// Close gives the connection back.
func (s *Session) Close() (err error) {
	for _, stmt := range s.prepared { // or SQLite would keep the file open for them
		err = errors.Join(err, stmt.Close())
	}
	return errors.Join(err, s.Conn.Close())
}
