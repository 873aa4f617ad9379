package store

import (
	"encoding/json"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
)

const statementsSchema = `CREATE TABLE statements (month TEXT, part INTEGER, body BLOB NOT NULL, PRIMARY KEY (month, part)) STRICT;`

// AddStatement stores a part of an issued statement. A second of the same number changes nothing.
func (s *Store) AddStatement(part *event.StatementIssued) error {
	body, err := json.Marshal(part)
	if err == nil {
		_, err = s.Tx.Exec(`INSERT OR IGNORE INTO statements VALUES (?, ?, ?)`, string(part.Month), part.Part, body)
	}
	return err
}

// Statement joins a month's parts. It is nil if none has been issued.
func (s *Store) Statement(month api.Month) (statement *api.Statement, err error) {
	var body []byte
	err = s.Each(`SELECT body FROM statements WHERE month = ? ORDER BY part`, []any{string(month)}, []any{&body}, func() error {
		var part event.StatementIssued
		err := json.Unmarshal(body, &part)
		if statement == nil {
			statement = &api.Statement{Period: part.Period, Closed: true, AsOf: part.To, Cluster: part.Cluster}
		}
		statement.Lines = append(statement.Lines, part.Lines...)
		return err
	})
	return statement, err
}
