// Package store keeps the monitor's events, sessions and recordings in one SQLite file.
package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"sync"

	_ "modernc.org/sqlite" // the driver

	"honeyfarm/internal/event"
	"honeyfarm/internal/severity"
)

// The errors of a look-up.
var (
	ErrNotFound  = errors.New("the monitor holds no such thing: it may have made room for newer ones")
	ErrAmbiguous = errors.New("several ids start like that: give more digits")
)

// Store is safe for concurrent use, and several processes may open one file.
type Store struct {
	// Rate gives an event its severity. Set it before anything is ingested.
	Rate func(*event.Event) severity.Level
	// Limits says what is kept. Set it before anything is ingested.
	Limits Limits

	writer, readers *sql.DB

	mu      sync.Mutex
	changed chan struct{}
	states  map[string]NodeState
}

// Open opens the file, which it makes or brings up to date first.
func Open(path string) (*Store, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		file.Close()
	} else if !errors.Is(err, os.ErrExist) {
		return nil, fmt.Errorf("open the store: %w", err)
	}
	s := &Store{Rate: severity.Rules{}.Of, Limits: DefaultLimits, changed: make(chan struct{}), states: map[string]NodeState{}}
	// Commits do not wait for the disk: a cursor is lost together with its events, which are then fetched again.
	s.writer = connect(path, 1, "immediate", "journal_mode(wal)", "synchronous(normal)", "secure_delete(on)",
		"cache_size(-24000)", "wal_autocheckpoint(16000)", "journal_size_limit(67108864)")
	s.readers = connect(path, 4, "deferred", "query_only(on)", "cache_size(-2000)")
	if err := s.Migrate("store", migrations); err != nil {
		s.Close()
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	return s, nil
}

func connect(path string, connections int, locking string, pragmas ...string) *sql.DB {
	options := url.Values{"_pragma": append([]string{"busy_timeout(20000)"}, pragmas...), "_txlock": {locking}}
	// Open fails only for a driver that is not linked in.
	db, _ := sql.Open("sqlite", "file:"+(&url.URL{Path: path}).EscapedPath()+"?"+options.Encode())
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	return db
}

// Close closes the file.
func (s *Store) Close() error { return errors.Join(s.readers.Close(), s.writer.Close()) }

// DB is for reading the tables that Migrate made.
func (s *Store) DB() *sql.DB { return s.readers }

// Write runs change in a transaction, one at a time.
func (s *Store) Write(change func(*sql.Tx) error) error {
	if err := s.writeQuietly(change); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.changed)
	s.changed = make(chan struct{})
	return nil
}

func (s *Store) writeQuietly(change func(*sql.Tx) error) error {
	tx, err := s.writer.Begin()
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if err := change(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// Changed returns a channel that this process's next write closes. Take it before reading.
func (s *Store) Changed() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.changed
}

// Migrate runs those steps of a part's schema that the file has not seen. Steps are only ever appended.
func (s *Store) Migrate(part string, steps []string) error {
	const versionOf = `SELECT coalesce(max(version), 0) FROM versions WHERE part = ?`
	var version int
	if s.writer.QueryRow(versionOf, part).Scan(&version) == nil && version == len(steps) {
		return nil
	}
	return s.Write(func(tx *sql.Tx) error {
		if _, err := tx.Exec(`CREATE TABLE IF NOT EXISTS versions (part TEXT PRIMARY KEY, version INTEGER NOT NULL)`); err != nil {
			return err
		}
		if err := tx.QueryRow(versionOf, part).Scan(&version); err != nil {
			return err
		}
		if version > len(steps) {
			return fmt.Errorf("the %s tables have format %d, and this program reads up to %d: upgrade honeyfarm, or restore a backup", part, version, len(steps))
		}
		for n, step := range steps[version:] {
			if _, err := tx.Exec(step); err != nil {
				return fmt.Errorf("bring the %s tables to format %d: %w", part, version+n+1, err)
			}
		}
		_, err := tx.Exec(`REPLACE INTO versions VALUES (?, ?)`, part, len(steps))
		return err
	})
}

// Backup writes a consistent copy to a new file, while ingestion goes on.
func (s *Store) Backup(ctx context.Context, to string) error {
	var from string
	if err := s.readers.QueryRowContext(ctx, `SELECT file FROM pragma_database_list WHERE name = 'main'`).Scan(&from); err != nil {
		return err
	}
	file, err := os.OpenFile(to, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return fmt.Errorf("%w: name a new file in a folder that exists", err)
	}
	defer file.Close()
	db := connect(from, 1, "deferred")
	defer db.Close()
	if _, err := db.ExecContext(ctx, `VACUUM INTO ?`, to); err != nil {
		return errors.Join(fmt.Errorf("write %s: %w", to, err), os.Remove(to))
	}
	return file.Sync()
}

type querier interface {
	QueryContext(context.Context, string, ...any) (*sql.Rows, error)
}

// all runs a query and scans each row. The result is never nil.
func all[T any](ctx context.Context, db querier, scan func(*sql.Rows, *T) error, query string, args ...any) ([]T, error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	items := []T{}
	for rows.Next() {
		var item T
		if err := scan(rows, &item); err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, rows.Err()
}

func column[T any](rows *sql.Rows, value *T) error { return rows.Scan(value) }

// decoded scans a column of JSON into a value.
type decoded struct{ into any }

func (d decoded) Scan(value any) error {
	text, _ := value.(string)
	return json.Unmarshal([]byte(text), d.into)
}

// only turns the result of a look-up by prefix into its one item.
func only[T any](items []T, err error) (item T, _ error) {
	switch {
	case err != nil:
		return item, err
	case len(items) == 0:
		return item, ErrNotFound
	case len(items) > 1:
		return item, ErrAmbiguous
	}
	return items[0], nil
}
