package scenario

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/text/document"
	"github.com/allotproject/allot/services/solver/planner"
)

func FuzzAValidScenarioCanBePlanned(f *testing.F) {
	f.Add(`{step: 1h, horizon: 3h, nodes: [{name: n, count: 2, gpus: 2, cpus: 4}], services: [{name: s, demand: [1, 2, 0], max_swaps: 1}],
		jobs: [{name: a, gpus: 3, cpus: 0.5, duration: 90m, priority: 2.5}, {name: b, duration: 50000d, arrival: 1h, deadline: 3h}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		file, err := document.Parse[File]("f", []byte(text))
		if err != nil {
			require.IsType(t, &document.Error{}, err)
			return
		}
		result := file.Result(planner.Solve(file.Problem(), planner.Options{Effort: 10}))
		require.Len(t, file.Jobs, len(result.Jobs)+len(result.Unplaced))
		require.LessOrEqual(t, result.Utilization, 1.0)
		_, err = json.Marshal(result)
		require.NoError(t, err)
	})
}
