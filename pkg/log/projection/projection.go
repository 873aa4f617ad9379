// Package projection is a SQLite database that a service folds from the log. It is disposable.
//
// All writes go into one open transaction, which reads see. It is committed together with a snapshot of the service,
// so a crash takes both back to the same event.
package projection

import (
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

const snapshotSchema = `CREATE TABLE snapshot (only INTEGER PRIMARY KEY CHECK (only = 1), body BLOB NOT NULL);`

// DB is an open database. Its methods must not be called concurrently.
type DB struct {
	// Discarded says why the database that was found could not be used, if so.
	Discarded error
	Tx        *sql.Tx

	path, schema string
	lock         *flock.Flock
	db           *sql.DB
	snapshot     []byte
}

// Open takes the first database of a name in a folder that no other process has. One that is damaged, or has another
// schema, is emptied. So to have old ones rebuilt after a fold has changed its meaning, change a comment in the schema.
func Open(dir, name, schema string) (*DB, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	d := &DB{schema: snapshotSchema + schema}
	for n, locked := 1, false; err == nil && !locked; n++ {
		d.path = filepath.Join(dir, fmt.Sprintf("%s-%d.db", name, n))
		d.lock = flock.New(strings.TrimSuffix(d.path, ".db") + ".lock")
		locked, err = d.lock.TryLock()
	}
	if err != nil {
		return nil, err
	}
	if d.Discarded = d.open(); d.Discarded != nil {
		if err := d.Reset(); err != nil {
			return nil, errors.Join(err, d.Close())
		}
	}
	return d, nil
}

func (d *DB) open() error {
	sealed, err := unseal(d.path)
	if err != nil {
		return err
	}
	address := url.URL{Scheme: "file", Path: d.path, RawQuery: "_pragma=journal_mode(WAL)&_pragma=synchronous(NORMAL)&_pragma=cache_size(-16000)"}
	if d.db, err = sql.Open("sqlite", address.String()); err != nil {
		return err
	}
	if d.Tx, err = d.db.Begin(); err != nil {
		return err
	}
	if err := d.checkSchema(); err != nil {
		return err
	}
	if health := "ok"; !sealed {
		if err := d.Tx.QueryRow(`SELECT * FROM pragma_quick_check`).Scan(&health); err != nil || health != "ok" {
			return errors.Join(fmt.Errorf("it is damaged: %s", health), err)
		}
	}
	d.snapshot = nil
	if err = d.Tx.QueryRow(`SELECT body FROM snapshot`).Scan(&d.snapshot); errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	return err
}

// checkSchema makes the tables of a new database.
func (d *DB) checkSchema() error {
	want := int32(crc32.ChecksumIEEE([]byte(d.schema)))
	var version int32
	switch err := d.Tx.QueryRow(`SELECT * FROM pragma_user_version`).Scan(&version); {
	case err != nil:
		return err
	case version == 0:
		if _, err = d.Tx.Exec(fmt.Sprintf("%s\nPRAGMA user_version = %d", d.schema, want)); err != nil {
			return err
		}
		return d.end(d.Tx.Commit)
	case version != want:
		return errors.New("it is from another release")
	}
	return nil
}

// TakeSnapshot gives, once, the one that was committed last before the database was opened, or nil.
func (d *DB) TakeSnapshot() (snapshot []byte) {
	snapshot, d.snapshot = d.snapshot, nil
	return snapshot
}

// Commit makes all that has been written durable, with a snapshot that says how far into which log that is.
func (d *DB) Commit(snapshot []byte) error {
	if _, err := d.Tx.Exec(`INSERT OR REPLACE INTO snapshot VALUES (1, ?)`, snapshot); err != nil {
		return err
	}
	return d.end(d.Tx.Commit)
}

// Rollback drops what has not been committed.
func (d *DB) Rollback() { _ = d.end(d.Tx.Rollback) } // a failed write has often ended the transaction already

func (d *DB) end(how func() error) error {
	ended := how()
	tx, err := d.db.Begin()
	if err == nil {
		d.Tx = tx
	}
	return errors.Join(ended, err)
}

// Reset replaces the database with an empty one.
func (d *DB) Reset() error {
	_ = d.disconnect() // it may be past closing in good order
	for _, suffix := range []string{"", "-wal", "-shm", sealSuffix} {
		if err := os.Remove(d.path + suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return d.open()
}

// Close drops what has not been committed.
func (d *DB) Close() error {
	err := d.disconnect()
	if err == nil {
		err = seal(d.path)
	}
	return errors.Join(err, d.lock.Close())
}

func (d *DB) disconnect() error {
	if d.Tx != nil {
		_ = d.Tx.Rollback()
	}
	if d.db == nil {
		return nil
	}
	return d.db.Close()
}

// Each scans every row of a query into the same places, and calls found after each.
func (d *DB) Each(query string, args, into []any, found func() error) error {
	rows, err := d.Tx.Query(query, args...)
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
