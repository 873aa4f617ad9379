package state

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
)

// open folds a running cluster's log, with a subject and an event on each line. Never rewrite one: a new format gets its own.
func open(t *testing.T, path string) *State {
	stored, err := os.ReadFile(path)
	require.NoError(t, err)
	var s State
	for line := range strings.Lines(string(stored)) {
		subject, data, _ := strings.Cut(line, " ")
		tokens := strings.SplitN(subject, ".", 3)
		e, err := event.Decode(event.Writer(tokens[1]), tokens[2], []byte(data))
		require.NoError(t, err, subject)
		again, err := event.Encode(e)
		require.NoError(t, err)
		assert.Subset(t, fields(t, again), fields(t, []byte(data)), subject)
		e.Head().Seq = s.Seq + 1
		s.Apply(e)
	}
	return &s
}

func TestStoredLogOfFormat1OpensWhole(t *testing.T) {
	s := open(t, "testdata/format-1.log")
	assert.Equal(t, 32, s.GPUs)
	assert.Equal(t, api.JobID(7), s.LastJob)
	assert.Len(t, s.Services, 1)
	assert.Equal(t, 8, s.Running.Find(7).GPUs)
	assert.Equal(t, 7, s.Waiting.Find(3).Priority)
	assert.Nil(t, s.Job(4))
}

func TestStoredLogOfFormat2OpensWhole(t *testing.T) {
	s := open(t, "testdata/format-2.log")
	assert.Equal(t, 4, s.GPUs, "one of the two nodes is cordoned")
	assert.Equal(t, event.Whole/2, s.Running.Find(1).Amount())
	assert.Equal(t, "2h", s.Running.Find(1).Extended.String())
	assert.True(t, s.Waiting.Find(4).Hold)
	assert.Len(t, s.Windows, 1)
	assert.NotNil(t, s.Books.ClosedPeriod("2026-11"))
}

func fields(t *testing.T, object []byte) (byName map[string]json.RawMessage) {
	t.Helper()
	require.NoError(t, json.Unmarshal(object, &byName))
	return byName
}
