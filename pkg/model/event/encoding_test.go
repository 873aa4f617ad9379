package event

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryKindIsReadAsItWasWritten(t *testing.T) {
	for _, kind := range Kinds {
		e, writer := reflect.New(kind.Type).Interface().(Event), kind.Writer
		if writer == anyAgent {
			writer = Agent("")
		}
		Stamp(e, writer, time.Unix(1e9, 0))
		data, err := Encode(e)
		require.NoError(t, err, kind.Name)
		read, err := Decode(writer, Topic(e), data)
		require.NoError(t, err, kind.Name)
		again, err := Encode(read)
		require.NoError(t, err, kind.Name)
		assert.JSONEq(t, string(data), string(again))
	}
}

func TestANewerFormatIsNoticedBehindAFieldThatChanged(t *testing.T) {
	_, err := Decode(Solver, "events.job.waiting", []byte(`{"job": "seven", "type": "job.waiting", "v": 99}`))
	assert.ErrorIs(t, err, ErrNewer)
}

// Stored logs were first read by encoding/json, so what it took must still be taken, and mean the same.
func FuzzDecodeAgreesWithTheStandardLibrary(f *testing.F) {
	logs, err := filepath.Glob("../state/testdata/*.log")
	require.NoError(f, err)
	require.NotEmpty(f, logs)
	for _, path := range logs {
		stored, err := os.ReadFile(path)
		require.NoError(f, err)
		for line := range strings.Lines(string(stored)) {
			_, data, _ := strings.Cut(line, " ")
			f.Add([]byte(data))
		}
	}
	f.Add([]byte("{\"TYPE\": \"job.admitted\", \"job\": 1, \"job\": 2, \"name\": \"\xff\", \"grace\": null}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var head Header
		_ = json.Unmarshal(data, &head)
		kind, known := kindByName[head.Type]
		if !known || head.Version > Version {
			t.Skip()
		}
		want, writer := reflect.New(kind.Type).Interface().(Event), kind.Writer
		if json.Unmarshal(data, want) != nil {
			t.Skip()
		}
		if fact, ok := want.(interface{ reporter() Writer }); ok {
			writer = fact.reporter()
		}
		got, err := Decode(writer, "events."+head.Type, data)
		require.NoError(t, err)
		want.Head().Writer = writer
		assert.Equal(t, want, got)
	})
}
