package whatif

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"time"

	"github.com/allotproject/allot/lab/replay"
	"github.com/allotproject/allot/lab/trace"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/text/wording"
)

// maxJobs keeps a mistyped factor from using up the memory.
const maxJobs = 5_000_000

// Growth multiplies the demand of a team and its children, or of all if it names none.
type Growth struct {
	Team   string
	Factor float64
}

func (g Growth) applies(config *cluster.Config, team string) bool {
	for t := range config.Lineage(team) {
		if g.Team == "" || t.Name == g.Team {
			return true
		}
	}
	return false
}

// grow repeats or drops jobs. A copy arrives with its original, and waits for the same jobs.
func (w *World) grow(g Growth) error {
	var jobs []Job
	for i, copies := range w.copies(g) {
		if len(jobs)+copies > maxJobs {
			return errors.New(wording.Grouped("that much demand is more than the limit of %d jobs", maxJobs))
		}
		for n := range copies {
			job := w.Jobs[i]
			if n > 0 {
				job.ID, job.Array = fmt.Sprintf("%s+%d", job.ID, len(jobs)), ""
			}
			jobs = append(jobs, job)
		}
	}
	w.Jobs, w.Services = jobs, slices.Clone(w.Services)
	for i, v := range w.Services {
		if g.applies(&w.Config, v.Spec.Team) {
			w.Services[i] = v.times(g.Factor)
		}
	}
	return nil
}

// copies is how often each job is to run. A few jobs make up most GPU-hours, so chance would miss the factor widely.
// Instead each team's jobs are taken from the largest down, and each is rounded so as to make up for those before.
func (w *World) copies(g Growth) []int {
	size := func(i int) float64 {
		return max(w.Jobs[i].GPUs, 0.001) * max(w.Jobs[i].Program.Work, time.Second).Hours()
	}
	copies, order := make([]int, len(w.Jobs)), make([]int, len(w.Jobs))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(size(b), size(a)) })
	whole, fraction := math.Modf(g.Factor)
	owed := map[string]float64{}
	for _, i := range order {
		team := w.Jobs[i].Spec.Team
		if copies[i] = 1; !g.applies(&w.Config, team) {
			continue
		}
		copies[i], owed[team] = int(whole), owed[team]+fraction*size(i)
		if owed[team] >= size(i)/2 {
			copies[i], owed[team] = copies[i]+1, owed[team]-size(i)
		}
	}
	return copies
}

// add keeps a trace's dates if it begins within the period, and otherwise moves it to the period's start.
func (w *World) add(added *trace.Trace) error {
	setup, err := replay.New(cluster.Config{}, added)
	if err != nil {
		return err
	}
	var shift time.Duration
	if start := added.Start(); start.Before(w.From) || start.After(w.To) {
		shift = w.From.Sub(start)
	}
	name, late := filepath.Base(added.File), 0
	w.Jobs = slices.Clone(w.Jobs)
	for _, job := range jobsOf(setup) {
		job.ID, job.Submitted = name+":"+job.ID, job.Submitted.Add(shift)
		if job.Ready = job.Submitted; job.Submitted.After(w.To) {
			late++
		} else {
			w.Jobs = append(w.Jobs, job)
		}
	}
	if late > 0 {
		w.notef("Skipped %s of %s: submitted after the period's end.", wording.Count(late, "job"), name)
	}
	for _, o := range added.Skipped {
		w.notef("Skipped %s of %s: %s.", wording.Count(o.Jobs, "job"), name, o.Reason)
	}
	sortJobs(w.Jobs)
	w.adoptTeams()
	return nil
}
