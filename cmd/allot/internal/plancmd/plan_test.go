package plancmd

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/cmd/allot/internal/cli"
	"github.com/allotproject/allot/lab/scenario"
	"github.com/allotproject/allot/services/solver/advisor"
	"github.com/allotproject/allot/services/solver/advisor/highs"
	"github.com/allotproject/allot/services/solver/advisor/highs/highstest"
)

const examples = "../../../../examples/scenarios/"

// TestMain lets the test binary be the child that runs HiGHS.
func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == advisor.Subcommand {
		cmd := NewAdvise()
		cmd.SetArgs([]string{})
		if cmd.Execute() != nil {
			os.Exit(1)
		}
		return
	}
	m.Run()
}

func run(t *testing.T, line string) (stdout, stderr string, err error) {
	var out, warnings strings.Builder
	cmd := New()
	cmd.SetArgs(strings.Fields(examples + line))
	cmd.SetOut(&out)
	cmd.SetErr(&warnings)
	err = cmd.ExecuteContext(t.Context())
	return out.String(), warnings.String(), err
}

func runJSON[T any](t *testing.T, line string) (result T) {
	out, _, err := run(t, line+" --json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal([]byte(out), &result))
	return result
}

func TestPoliciesOnTheExamples(t *testing.T) {
	for name, want := range map[string]struct{ fifo, priority, optimum float64 }{
		"training-heavy-8":  {189.5, 713.5, 757.5},
		"mixed-8":           {158.5, 452.5, 524.5},
		"realtime-heavy-16": {297, 681, 1337},
		"equal-priority-16": {206, 251, 280},
		"slack-32":          {1311, 1311, 1311},
	} {
		got := runJSON[comparison](t, name+".json --compare --effort 3000 --highs-limit 0s")
		assert.Equal(t, []float64{want.fifo, want.priority}, []float64{got.FIFO.Value, got.Priority.Value}, name)
		assert.InEpsilon(t, want.optimum, got.Allot.Value, 0.03, name)
	}
}

func TestTextAndSVG(t *testing.T) {
	picture := filepath.Join(t.TempDir(), "plans.svg")
	out, _, err := run(t, "mixed-hardware.yaml --compare --effort 100 --highs-limit 0s --svg "+picture)
	require.NoError(t, err)
	assert.Contains(t, out, "[pretrain=")
	assert.Contains(t, out, "too-wide: no node")
	assert.NotContains(t, out, "\x1b", "colours in a pipe")
	drawn, err := os.ReadFile(picture)
	require.NoError(t, err)
	assert.Contains(t, string(drawn), ">priority</text>")
}

func TestExactProvesTheOptimum(t *testing.T) {
	highstest.Require(t)
	got := runJSON[scenario.Result](t, "mixed-hardware.yaml --budget 0s --exact")
	require.NotNil(t, got.Bound)
	assert.InDelta(t, *got.Bound, got.Value, 0)
}

func TestWithoutHiGHSOnlyTheBoundIsLost(t *testing.T) {
	t.Setenv(highs.LibraryVariable, t.TempDir())
	out, warnings, err := run(t, "mixed-8.json --budget 0s --json")
	require.NoError(t, err)
	assert.Contains(t, out, `"bound":null`)
	assert.Contains(t, warnings, "no bound")

	_, _, err = run(t, "mixed-8.json --budget 0s --exact")
	assert.ErrorContains(t, err, highs.LibraryVariable)
}

func TestWrongCalls(t *testing.T) {
	for flags, want := range map[string]string{
		"--policy fifi":            `did you mean "fifo"?`,
		"--policy fifo --compare":  "leave out --policy",
		"--policy fifo --exact":    "leave out --policy",
		"--exact --highs-limit 0s": "above 0s",
		"--effort 0":               "want 1 or more",
		"--budget -1s":             "want 0s or more",
		"second.json":              "unexpected argument",
	} {
		_, _, err := run(t, "mixed-8.json "+flags)
		assert.ErrorAs(t, err, &cli.UsageError{}, flags)
		assert.ErrorContains(t, err, want)
	}
}
