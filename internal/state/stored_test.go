package state

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/pkg/api"
)

// The file is a running cluster's log, with a subject and an event on each line. Never rewrite it: a new format gets its own.
func TestStoredLogOfFormat1OpensWhole(t *testing.T) {
	stored, err := os.ReadFile("testdata/format-1.log")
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

	assert.Equal(t, 32, s.GPUs)
	assert.Equal(t, api.JobID(7), s.LastJob)
	assert.Len(t, s.Services, 1)
	assert.Equal(t, 8, s.Running.Find(7).GPUs)
	assert.Equal(t, 7, s.Waiting.Find(3).Priority)
	assert.Nil(t, s.Job(4))
}

func fields(t *testing.T, object []byte) (byName map[string]json.RawMessage) {
	t.Helper()
	require.NoError(t, json.Unmarshal(object, &byName))
	return byName
}
