package rehearsal

import (
	"slices"

	"github.com/allotproject/allot/lab/scenario"
)

// Caveats names the fields of a scenario that a live cluster has no like of, and that [Run] so ignores or rounds.
func Caveats(f *scenario.File) (caveats []string) {
	if slices.ContainsFunc(f.Services, func(s scenario.Service) bool { return s.MaxSwaps > 0 }) {
		caveats = append(caveats, "max_swaps is ignored: on a live cluster only a rollout moves replicas")
	}
	if slices.ContainsFunc(f.Services, func(s scenario.Service) bool { return s.Priority != f.Services[0].Priority }) {
		caveats = append(caveats, "the services' priority is ignored: a live cluster's services have none")
	}
	for i, priority := range livePriorities(f.Jobs) {
		if float64(priority) != f.Jobs[i].Rate() {
			return append(caveats, "the jobs' priority is scaled and rounded to a live cluster's 1 to 10; the value counts the scenario's own")
		}
	}
	return caveats
}
