// Package store keeps what the chargeback service folds from the log, in SQLite. The database is disposable.
//
// All writes go into one open transaction, which reads see. It is committed together with a snapshot of the folds,
// so a crash takes both back to the same event. A new fold adds a file with its tables, listed in schemas.
package store

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
	_ "modernc.org/sqlite" // the driver
)

// revision rises when a fold changes its meaning but not its tables, so that old databases are rebuilt.
const revision = 2

var schemas = []string{
	`CREATE TABLE snapshot (only INTEGER PRIMARY KEY CHECK (only = 1), body BLOB NOT NULL, entries INTEGER NOT NULL);`,
	entriesSchema,
	statementsSchema,
	recordsSchema,
}

// Store is an open database. Its methods must not be called concurrently.
type Store struct {
	// Discarded says why the database that was found could not be used, if so.
	Discarded error

	path     string
	lock     *flock.Flock
	db       *sql.DB
	tx       *sql.Tx
	snapshot []byte
	entries  entries
	records  records
}

// Open takes the first database in a folder that no other process has. One that is damaged or outdated is emptied.
func Open(dir string) (*Store, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	s := &Store{}
	for n, locked := 1, false; err == nil && !locked; n++ {
		s.path = filepath.Join(dir, fmt.Sprintf("ledger-%d.db", n))
		s.lock = flock.New(strings.TrimSuffix(s.path, ".db") + ".lock")
		locked, err = s.lock.TryLock()
	}
	if err != nil {
		return nil, err
	}
	if s.Discarded = s.open(); s.Discarded != nil {
		if err := s.Reset(); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	return s, nil
}

func (s *Store) open() (err error) {
	if err := unseal(s.path); err != nil {
		return err
	}
	address := url.URL{Scheme: "file", Path: s.path, RawQuery: "_pragma=journal_mode(WAL)&_pragma=synchronous(NORMAL)&_pragma=cache_size(-32000)"}
	if s.db, err = sql.Open("sqlite", address.String()); err != nil {
		return err
	}
	if s.tx, err = s.db.Begin(); err != nil {
		return err
	}
	if err := s.checkSchema(); err != nil {
		return err
	}
	s.snapshot, s.entries, s.records = nil, entries{}, newRecords()
	err = s.tx.QueryRow(`SELECT body, entries FROM snapshot`).Scan(&s.snapshot, &s.entries.count)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	return s.loadAccounts()
}

// checkSchema makes the tables of a new database, and checks an old one for damage.
func (s *Store) checkSchema() error {
	schema := strings.Join(schemas, "\n")
	want := int32(crc32.ChecksumIEEE(fmt.Append(nil, revision, schema)))
	var version int32
	var health string
	switch err := s.tx.QueryRow(`SELECT * FROM pragma_user_version, pragma_quick_check`).Scan(&version, &health); {
	case err != nil:
		return err
	case health != "ok":
		return fmt.Errorf("it is damaged: %s", health)
	case version == 0:
		_, err = s.tx.Exec(fmt.Sprintf("%s PRAGMA user_version = %d", schema, want))
		return err
	case version != want:
		return errors.New("it is from another release")
	}
	return nil
}

// Snapshot is the one that was committed last before the database was opened, or nil.
func (s *Store) Snapshot() []byte { return s.snapshot }

// Commit makes all that has been added durable, with a snapshot that says how far into which log that is.
func (s *Store) Commit(snapshot []byte) error {
	if err := cmp.Or(s.flush(), s.records.stays.flush(s), s.records.runs.flush(s)); err != nil {
		return err
	}
	if _, err := s.tx.Exec(`INSERT OR REPLACE INTO snapshot VALUES (1, ?, ?)`, snapshot, s.entries.count); err != nil {
		return err
	}
	if err := s.tx.Commit(); err != nil {
		return err
	}
	tx, err := s.db.Begin()
	if err == nil {
		s.tx = tx
	}
	return err
}

// Reset replaces the database with an empty one.
func (s *Store) Reset() error {
	_ = s.disconnect() // it may be past closing in good order
	for _, suffix := range []string{"", "-wal", "-shm", sealSuffix} {
		if err := os.Remove(s.path + suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return s.open()
}

// Close drops what has not been committed.
func (s *Store) Close() error {
	err := s.disconnect()
	if err == nil {
		err = seal(s.path)
	}
	return errors.Join(err, s.lock.Close())
}

func (s *Store) disconnect() error {
	if s.tx != nil {
		_ = s.tx.Rollback()
	}
	if s.db == nil {
		return nil
	}
	return s.db.Close()
}

// each scans every row of a query into the same places, and calls found after each.
func (s *Store) each(query string, args, into []any, found func() error) error {
	rows, err := s.tx.Query(query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		if err := found(); err != nil {
			return err
		}
	}
	return rows.Err()
}
