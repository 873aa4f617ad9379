package sizing

import (
	"cmp"
	"slices"

	"github.com/allotproject/allot/pkg/api"
)

// minRuns must agree before anything is said.
const minRuns = 3

// evidence is some like runs, oldest first.
type evidence []run

// where is empty unless enough runs pass.
func (e evidence) where(pass func(run) bool) evidence {
	kept := slices.DeleteFunc(slices.Clone(e), func(r run) bool { return !pass(r) })
	if len(kept) < minRuns {
		return nil
	}
	return kept
}

// streak is the latest runs that all pass, if those are enough. One run that differs thus ends an advice.
func (e evidence) streak(pass func(run) bool) evidence {
	first := len(e)
	for first > 0 && pass(e[first-1]) {
		first--
	}
	return e[first:].where(pass)
}

func (e evidence) on(gpus int) evidence { return e.where(func(r run) bool { return r.GPUs == gpus }) }

func succeeded(r run) bool { return r.State == api.Succeeded }

func sorted[T cmp.Ordered](e evidence, figure func(run) T) []T {
	figures := make([]T, len(e))
	for i, r := range e {
		figures[i] = figure(r)
	}
	slices.Sort(figures)
	return figures
}

func most[T cmp.Ordered](e evidence, figure func(run) T) T   { return sorted(e, figure)[len(e)-1] }
func least[T cmp.Ordered](e evidence, figure func(run) T) T  { return sorted(e, figure)[0] }
func median[T cmp.Ordered](e evidence, figure func(run) T) T { return sorted(e, figure)[len(e)/2] }

func ran(r run) api.Duration   { return api.Duration(r.Ran) }
func memory(r run) api.Size    { return r.Memory }
func gpuMemory(r run) api.Size { return r.GPUMemory }
