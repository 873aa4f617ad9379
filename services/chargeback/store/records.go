package store

import (
	"bytes"
	"encoding/gob"
	"math"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/waits"
	"github.com/allotproject/allot/services/chargeback/forensics"
	"github.com/allotproject/allot/services/chargeback/ledger"
)

// A report needs every job of its period, for its percentiles and today's objectives. Records therefore lie in
// batches, which are read many times faster than a row for each. The bounds let a reading pass over most.
const recordsSchema = `
CREATE TABLE batches (id INTEGER PRIMARY KEY, shelf TEXT, earliest INTEGER, latest INTEGER, first_job INTEGER, last_job INTEGER, body BLOB) STRICT;
CREATE INDEX batches_by_time ON batches (shelf, latest, earliest, first_job, last_job);`

// shelf holds one kind of record.
type shelf[T any] struct {
	name    string
	place   func(*T) (at int64, job api.JobID)
	waiting []T
}

type records struct {
	stays shelf[waits.Stay]
	runs  shelf[forensics.Run]
}

func newRecords() records {
	return records{
		stays: shelf[waits.Stay]{name: "stays", place: func(s *waits.Stay) (int64, api.JobID) { return s.Submitted, s.Job }},
		runs:  shelf[forensics.Run]{name: "runs", place: func(r *forensics.Run) (int64, api.JobID) { return r.Ended, r.Job }},
	}
}

// AddStay stores one, unless it is nil.
func (s *Store) AddStay(stay *waits.Stay) error { return s.records.stays.add(s, stay) }

// AddRun stores one, unless it is nil.
func (s *Store) AddRun(run *forensics.Run) error { return s.records.runs.add(s, run) }

// Stays hands on those of the jobs that were submitted in a span. With a job, it may pass over others.
func (s *Store) Stays(span ledger.Span, job api.JobID, found func(*waits.Stay)) error {
	return s.records.stays.read(s, span, job, found)
}

// Runs hands on those that ended in a span. With a job, it may pass over others.
func (s *Store) Runs(span ledger.Span, job api.JobID, found func(*forensics.Run)) error {
	return s.records.runs.read(s, span, job, found)
}

func (h *shelf[T]) add(s *Store, record *T) error {
	if record == nil {
		return nil
	}
	if h.waiting = append(h.waiting, *record); len(h.waiting) < batch {
		return nil
	}
	return h.flush(s)
}

func (h *shelf[T]) flush(s *Store) error {
	if len(h.waiting) == 0 {
		return nil
	}
	earliest, latest, first, last := int64(math.MaxInt64), int64(0), NoLast, api.JobID(0)
	for i := range h.waiting {
		at, job := h.place(&h.waiting[i])
		earliest, latest, first, last = min(earliest, at), max(latest, at), min(first, job), max(last, job)
	}
	var body bytes.Buffer
	if err := gob.NewEncoder(&body).Encode(h.waiting); err != nil {
		return err
	}
	h.waiting = h.waiting[:0]
	_, err := s.Tx.Exec(`INSERT INTO batches VALUES (NULL, ?, ?, ?, ?, ?, ?)`, h.name, earliest, latest, int64(first), int64(last), body.Bytes())
	return err
}

func (h *shelf[T]) read(s *Store, span ledger.Span, job api.JobID, found func(*T)) error {
	hand := func(records []T) {
		for i := range records {
			if at, _ := h.place(&records[i]); span.From <= at && at < span.To {
				found(&records[i])
			}
		}
	}
	var body []byte
	var records []T
	err := s.Each(`SELECT body FROM batches WHERE id IN (SELECT id FROM batches
		WHERE shelf = ?1 AND latest >= ?2 AND earliest < ?3 AND (?4 = 0 OR ?4 BETWEEN first_job AND last_job)) ORDER BY id`,
		[]any{h.name, span.From, span.To, int64(job)}, []any{&body}, func() error {
			clear(records[:cap(records)]) // gob leaves a field as it is where the record has a zero
			err := gob.NewDecoder(bytes.NewReader(body)).Decode(&records)
			hand(records)
			return err
		})
	hand(h.waiting)
	return err
}
