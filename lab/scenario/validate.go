package scenario

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/text/document"
)

// Limits on a scenario, beside those of [cluster.CheckNodes]. They keep a plan within memory.
const (
	MaxSteps    = 4096
	MaxJobs     = 50_000
	MaxServices = 256
	// MaxCells limits GPUs × steps, and also the replicas × steps that services ask for.
	MaxCells = 4 << 20

	maxPriority = 1_000_000
	maxName     = 200
)

// Validate reports the first mistake in a scenario. A job that cannot fit is no mistake: the plan leaves it out.
func (f *File) Validate() error {
	if err := cmp.Or(f.checkGrid(), checkCount("jobs", len(f.Jobs), MaxJobs), checkCount("services", len(f.Services), MaxServices)); err != nil {
		return err
	}
	seen, demand := map[string]bool{}, 0
	for i, s := range f.Services {
		field := fmt.Sprintf("services[%d].", i)
		if err := cmp.Or(checkName(field, s.Name, seen), s.check(field, f.Steps())); err != nil {
			return err
		}
		for _, replicas := range s.Demand {
			demand += replicas
		}
		if demand > MaxCells {
			return document.Invalid(field+"demand", "the services' demand adds up to more than the limit of %d; use longer steps", MaxCells)
		}
	}
	clear(seen)
	for i, j := range f.Jobs {
		field := fmt.Sprintf("jobs[%d].", i)
		if err := cmp.Or(checkName(field, j.Name, seen), j.check(field)); err != nil {
			return err
		}
	}
	return nil
}

func (f *File) checkGrid() error {
	switch {
	case f.Step.Std() < time.Second:
		return document.Invalid("step", "got %s; want the length of a timestep, at least 1s, such as 30m", f.Step)
	case f.Horizon < f.Step || f.Horizon%f.Step != 0:
		return document.Invalid("horizon", "got %s; want one or more whole steps of %s", f.Horizon, f.Step)
	case f.Steps() > MaxSteps:
		return document.Invalid("horizon", "%d steps is over the limit of %d; use longer steps", f.Steps(), MaxSteps)
	case len(f.Nodes) == 0:
		return document.Invalid("nodes", "missing; list at least one, like {name: n, count: 2, gpus: 8}")
	}
	if err := cluster.CheckNodes(f.Nodes); err != nil {
		return err
	}
	if f.GPUs()*f.Steps() > MaxCells {
		return document.Invalid("horizon", "%d GPUs × %d steps is over the limit of %d; use longer steps", f.GPUs(), f.Steps(), MaxCells)
	}
	return nil
}

func (s Service) check(field string, steps int) error {
	if len(s.Demand) != steps {
		return document.Invalid(field+"demand", "has %d numbers; want one for each of the %d steps", len(s.Demand), steps)
	}
	for t, replicas := range s.Demand {
		if replicas < 0 || replicas > MaxCells {
			return checkRange(fmt.Sprintf("%sdemand[%d]", field, t), replicas, 0, MaxCells)
		}
	}
	return cmp.Or(
		checkRange(field+"gpus", s.Size(), 1, cluster.MaxNodeGPUs),
		checkRange(field+"max_swaps", s.MaxSwaps, 0, cluster.MaxGPUs),
		checkRange(field+"priority", s.Priority, 0, maxPriority),
	)
}

func (j Job) check(field string) error {
	switch {
	case j.Duration <= 0:
		return document.Invalid(field+"duration", "got %s; want how long the job runs, such as 90m", j.Duration)
	case j.Arrival < 0:
		return document.Invalid(field+"arrival", "got %s; want 0s or later", j.Arrival)
	case j.Deadline != nil && *j.Deadline < 0:
		return document.Invalid(field+"deadline", "got %s; want 0s or later", *j.Deadline)
	}
	return cmp.Or(
		cluster.CheckKind(field+"kind", cmp.Or(j.Kind, api.Training)),
		checkRange(field+"gpus", j.Size(), 1, cluster.MaxGPUs),
		checkRange(field+"cpus", j.CPUs, 0, cluster.MaxCPUs),
		checkRange(field+"memory_mib", j.MemoryMiB, 0, cluster.MaxMemoryMiB),
		checkRange(field+"priority", j.Rate(), 0, maxPriority),
	)
}

func checkName(field, name string, seen map[string]bool) error {
	switch {
	case name == "":
		return document.Invalid(field+"name", "missing; the plan refers to each by its name")
	case len(name) > maxName || strings.ContainsFunc(name, unicode.IsControl):
		return document.Invalid(field+"name", "%.40q is not a valid name; use at most %d bytes and no control characters", name, maxName)
	case seen[name]:
		return document.Invalid(field+"name", "two are named %q; rename one", name)
	}
	seen[name] = true
	return nil
}

func checkCount(field string, count, limit int) error {
	if count > limit {
		return document.Invalid(field, "%d is over the limit of %d", count, limit)
	}
	return nil
}

func checkRange[T int | float64](field string, got T, least, most int) error {
	if got < T(least) || got > T(most) {
		return document.Invalid(field, "got %v; want %d to %d", got, least, most)
	}
	return nil
}
