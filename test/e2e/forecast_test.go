package e2e

import (
	"encoding/xml"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/services/forecaster/demand"
)

func TestForecastTheExample(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	example, err := os.ReadFile("../../examples/traffic.csv")
	require.NoError(t, err)
	s.write("all.csv", string(example))
	s.write("start.csv", strings.Join(strings.Split(string(example), "\n")[:100], "\n"))

	require.Regexp(t, `(?s)▒.*\|Mon 19 Jan.*SHARE OF PEAK \(15 GPUS\).*After a week`, s.allot("forecast", "all.csv", "--per-gpu", "20", "--svg", "f.svg"))
	require.NoError(t, xml.Unmarshal([]byte(s.read("f.svg")), new(struct{})))
	require.NotContains(t, s.allot("forecast", "start.csv", "--per-gpu", "20"), "After a week")

	score := asJSON[struct {
		Later demand.Score `json:"after_first_week"`
	}](s, "forecast", "all.csv", "--per-gpu", "20").Later
	require.Equal(t, 14*24-4, score.Samples, "four rows are gaps")
	require.Less(t, score.Unserved, 0.01)
	require.InDelta(t, 0.4, score.OfPeak, 0.05)

	rows := s.allot("forecast", "all.csv", "--per-gpu", "20", "--csv")
	require.Regexp(t, `^time,demand,gpus\n2026-01-05T00:00:00Z,[\d.]+,1\n`, rows)
	require.True(t, strings.HasPrefix(rows, s.allot("forecast", "start.csv", "--per-gpu", "20", "--csv")+"\n"), "later rows change no earlier one")
}

func TestForecastTellsOfGaps(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.write("t.csv", "time,value\n2026-01-05,1\n2026-01-06,n/a\n2026-01-07,NaN\n2026-01-08,1\n")
	got := s.try("forecast", "t.csv", "--per-gpu", "1", "--csv")
	require.Zero(t, got.status)
	require.Contains(t, got.stderr, `t.csv:3: value: "n/a" is taken as a gap (2 gaps in all)`)
}

func TestForecastRefuses(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.write("good.csv", "time,value\n2026-01-05,1\n2026-01-06,3\n")
	s.write("bad.csv", "time,value\n2026-01-05,1\n2026-01-06,-3\n")
	for call, want := range map[string]result{
		"good.csv":                            {status: 2, stderr: "per-gpu"},
		"good.csv --per-gpu NaN":              {status: 2, stderr: "--per-gpu: got NaN"},
		"good.csv --per-gpu 1 --unserved 1":   {status: 2, stderr: "--unserved: got 1"},
		"good.csv --per-gpu 1e-9":             {status: 1, stderr: "in the file's unit"},
		"good.csv --per-gpu 1 --svg good.csv": {status: 2, stderr: "would be overwritten"},
		"bad.csv --per-gpu 1":                 {status: 1, stderr: "bad.csv:3: value: got -3"},
	} {
		got := s.try(strings.Fields("forecast " + call)...)
		require.Equal(t, want.status, got.status, call)
		require.Contains(t, got.stderr, want.stderr)
		require.Empty(t, got.stdout)
	}
}
