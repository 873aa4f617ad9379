package store

import (
	"cmp"
	"database/sql"
	"fmt"
	"math"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/services/chargeback/ledger"
)

// Sum adds up the stored entries within a span.
func (s *Store) Sum(span ledger.Span) (ledger.Sums, error) {
	if err := s.flush(); err != nil || span.Empty() {
		return ledger.Sums{}, err
	}
	sums, first, end := ledger.Sums{}, (span.From+day-1)/day, span.To/day // of the whole days
	add := func(e ledger.Entry) { sums.Add(e.Account, e.Amounts) }
	err := s.readEntries(span, add, `SELECT 0, '', ?1, ?2, account, `+amountSums+` FROM days WHERE day >= ?3 AND day < ?4 GROUP BY account`, first, end)
	for d := span.From / day; d*day < span.To; d = max(d+1, end) {
		if d < first || d >= end {
			err = cmp.Or(err, s.readEntries(span, add, `
				SELECT 0, '', ?1, ?2, account, `+amountSums+` FROM entries WHERE day = ?3 AND start >= ?1 AND stop <= ?2 GROUP BY account
				UNION ALL
				SELECT 0, '', start, stop, account, `+amountColumns+` FROM entries
				WHERE day = ?3 AND (start < ?1 OR stop > ?2) AND start < ?2 AND stop > ?1`, d))
		}
	}
	return sums, err
}

// NoLast is the last job of a reading that has reached the end.
const NoLast api.JobID = math.MaxInt64

// Jobs hands on the stored entries within a span of the jobs from first on, up to the one that it returns.
// It stops where any one day has given about so many.
func (s *Store) Jobs(span ledger.Span, first api.JobID, about int, found func(ledger.Entry)) (last api.JobID, err error) {
	if err := s.flush(); err != nil {
		return 0, err
	}
	const days = `(SELECT DISTINCT day FROM days WHERE day * 86400000 < ?2 AND day >= ?1 / 86400000)`
	var bound sql.NullInt64
	err = s.Tx.QueryRow(`SELECT min((SELECT job FROM entries WHERE day = d.day AND job >= ?3 ORDER BY job LIMIT 1 OFFSET ?4)) FROM `+days+` d`,
		span.From, span.To, int64(first), about).Scan(&bound)
	if last = NoLast; bound.Valid {
		last = api.JobID(bound.Int64)
	}
	return last, cmp.Or(err, s.readEntries(span, found, `SELECT job, name, start, stop, account, `+amountColumns+` FROM entries
		WHERE day IN `+days+` AND job BETWEEN ?3 AND ?4 AND start < ?2 AND stop > ?1`, int64(first), int64(last)))
}

// readEntries clips what a query finds to a span, whose ends are its first two parameters.
func (s *Store) readEntries(span ledger.Span, found func(ledger.Entry), query string, more ...any) error {
	var e ledger.Entry
	var id int
	into := []any{(*int64)(&e.Job), &e.Name, &e.From, &e.To, &id}
	for _, amount := range e.Fields() {
		into = append(into, amount)
	}
	return s.Each(query, append([]any{span.From, span.To}, more...), into, func() error {
		if id < 0 || id >= len(s.entries.accounts) {
			return fmt.Errorf("an entry has the unknown account %d", id)
		}
		e.Account = s.entries.accounts[id]
		if part, some := e.Clip(span); some {
			found(part)
		}
		return nil
	})
}
