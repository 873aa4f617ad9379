package store

import (
	"database/sql"
	"encoding/json"

	"github.com/allotproject/allot/services/chargeback/ledger"
)

// Entries are cut at midnight UTC and lie together by day, and days holds their sums. A question about a period thus
// reads single entries only for the days at its two ends.
const entriesSchema = `
CREATE TABLE counter (only INTEGER PRIMARY KEY, entries INTEGER NOT NULL) STRICT;
CREATE TABLE accounts (id INTEGER PRIMARY KEY, body TEXT NOT NULL) STRICT;
CREATE TABLE entries (
	day INTEGER, job INTEGER, n INTEGER, account INTEGER, name TEXT, start INTEGER, stop INTEGER, ` + amountsSchema + `,
	PRIMARY KEY (day, job, n)) STRICT, WITHOUT ROWID;
CREATE TABLE days (day INTEGER, account INTEGER, ` + amountsSchema + `, PRIMARY KEY (day, account)) STRICT, WITHOUT ROWID;`

// These follow the order of [ledger.Amounts.Fields].
const (
	amountsSchema = `time INTEGER, sampled INTEGER, busy INTEGER, memory_sampled INTEGER, memory_busy INTEGER, metered INTEGER, millijoules INTEGER`
	amountColumns = `time, sampled, busy, memory_sampled, memory_busy, metered, millijoules`
	amountSums    = `sum(time), sum(sampled), sum(busy), sum(memory_sampled), sum(memory_busy), sum(metered), sum(millijoules)`

	insertEntry = `INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`
	addToDay    = `INSERT INTO days VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
		time = time + excluded.time, sampled = sampled + excluded.sampled, busy = busy + excluded.busy,
		memory_sampled = memory_sampled + excluded.memory_sampled, memory_busy = memory_busy + excluded.memory_busy,
		metered = metered + excluded.metered, millijoules = millijoules + excluded.millijoules`
)

const (
	day = 24 * 60 * 60 * 1000
	// batch is how many entries gather in memory before they are written.
	batch = 10_000
)

type entries struct {
	accounts []ledger.Account // by id
	ids      map[ledger.Account]int
	count    int64
	waiting  []ledger.Entry
}

func (s *Store) loadAccounts() error {
	s.entries.ids = map[ledger.Account]int{}
	var body []byte
	return s.Each(`SELECT body FROM accounts ORDER BY id`, nil, []any{&body}, func() error {
		var account ledger.Account
		err := json.Unmarshal(body, &account)
		s.entries.number(account)
		return err
	})
}

func (e *entries) number(account ledger.Account) int {
	e.ids[account], e.accounts = len(e.accounts), append(e.accounts, account)
	return e.ids[account]
}

func (s *Store) accountID(account ledger.Account) (int, error) {
	if id, known := s.entries.ids[account]; known {
		return id, nil
	}
	id := s.entries.number(account)
	body, err := json.Marshal(account)
	if err == nil {
		_, err = s.Tx.Exec(`INSERT INTO accounts VALUES (?, ?)`, id, string(body))
	}
	return id, err
}

// Add stores entries.
func (s *Store) Add(entries []ledger.Entry) error {
	if s.entries.waiting = append(s.entries.waiting, entries...); len(s.entries.waiting) < batch {
		return nil
	}
	return s.flush()
}

type dayOfAccount struct {
	day     int64
	account int
}

// flush writes the entries that wait.
func (s *Store) flush() error {
	if len(s.entries.waiting) == 0 {
		return nil
	}
	insert, err := s.Tx.Prepare(insertEntry)
	if err != nil {
		return err
	}
	defer insert.Close()
	days := map[dayOfAccount]ledger.Amounts{}
	for _, e := range s.entries.waiting {
		if err := s.write(insert, e, days); err != nil {
			return err
		}
	}
	s.entries.waiting = s.entries.waiting[:0]
	return s.addToDays(days)
}

func (s *Store) write(insert *sql.Stmt, e ledger.Entry, days map[dayOfAccount]ledger.Amounts) error {
	id, err := s.accountID(e.Account)
	for d := e.From / day; err == nil && d*day < e.To; d++ {
		part, _ := e.Clip(ledger.Span{From: d * day, To: (d + 1) * day})
		sum := days[dayOfAccount{d, id}]
		sum.Add(part.Amounts)
		days[dayOfAccount{d, id}] = sum
		s.entries.count++
		_, err = insert.Exec(withAmounts(part.Amounts, d, int64(e.Job), s.entries.count, id, e.Name, part.From, part.To)...)
	}
	return err
}

func (s *Store) addToDays(days map[dayOfAccount]ledger.Amounts) error {
	add, err := s.Tx.Prepare(addToDay)
	if err != nil {
		return err
	}
	defer add.Close()
	for key, sum := range days {
		if _, err := add.Exec(withAmounts(sum, key.day, key.account)...); err != nil {
			return err
		}
	}
	return nil
}

func withAmounts(amounts ledger.Amounts, values ...any) []any {
	for _, amount := range amounts.Fields() {
		values = append(values, *amount)
	}
	return values
}
