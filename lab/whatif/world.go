// Package whatif plans capacity. It takes a cluster and a period of its demand, from the log or from a trace, changes
// them, and replays each alternative through the real services on a virtual clock.
package whatif

import (
	"cmp"
	"slices"
	"time"

	"github.com/allotproject/allot/lab/sim"
	"github.com/allotproject/allot/lab/trace"
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/text/instant"
	"github.com/allotproject/allot/pkg/text/wording"
	"github.com/allotproject/allot/services/forecaster/predict"
)

// World is a cluster and what was asked of it in a period. Worlds share memory, so nothing in one is changed in place.
type World struct {
	Period
	Nodes Nodes
	// Config lists every team, and no nodes.
	Config cluster.Config
	// Jobs are in order of submission.
	Jobs     []Job
	Services []Service
	// Past is what the forecaster has seen when the period begins.
	Past []PastJob

	// Skipped are the jobs of the source that are not replayed, and Notes what else a reader should know of it.
	Skipped trace.Omissions
	Notes   []string
}

// Period is the time from From until To.
type Period struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// Length is zero for a period that ends before it begins.
func (p Period) Length() time.Duration { return max(0, p.To.Sub(p.From)) }

// within is the part of p that lies in another.
func (p Period) within(other Period) Period {
	return Period{instant.Latest(p.From, other.From), instant.Earliest(p.To, other.To)}
}

// Job is a job to replay.
type Job struct {
	ID, User string
	Spec     api.JobSpec
	Program  sim.Program
	// GPUs is what it counts as, which is a fraction for a slice.
	GPUs float64

	// A job is submitted at Submitted or, if that is later, once the jobs and arrays in After have finished.
	// Ready is when that was in fact.
	Submitted, Ready time.Time
	After            []string
	Array            string
	// Carried says that it was ready before the period began. It takes GPUs, but its wait is not counted.
	Carried bool
}

// PastJob ended before the period.
type PastJob struct {
	predict.Job
	Runtime time.Duration
}

// Class is the jobs of one tier and kind.
type Class struct {
	Tier api.Tier `json:"tier"`
	Kind api.Kind `json:"kind"`
}

func (c Class) compare(other Class) int {
	return cmp.Or(cmp.Compare(c.Tier, other.Tier), cmp.Compare(c.Kind, other.Kind))
}

func (j *Job) class() Class { return Class{*j.Spec.Tier, j.Spec.Kind} }

// names are those by which other jobs wait for it.
func (j *Job) names() []string {
	if j.Array == "" {
		return []string{j.ID}
	}
	return []string{j.ID, j.Array}
}

func sortJobs(jobs []Job) {
	slices.SortStableFunc(jobs, func(a, b Job) int { return a.Submitted.Compare(b.Submitted) })
}

// teams lists those that have work.
func (w World) teams() (names []string) {
	for i := range w.Jobs {
		names = append(names, w.Jobs[i].Spec.Team)
	}
	for _, v := range w.Services {
		names = append(names, v.Spec.Team)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// guaranteed is the GPUs promised in all. A parent's guarantee includes its children's.
func (w World) guaranteed() int {
	children := map[string]int{}
	for _, team := range slices.Backward(w.Config.Teams) {
		children[team.Parent] += max(team.AllGuaranteed(), children[team.Name])
	}
	return children[""]
}

// adoptTeams adds, with no guarantee, the teams that have work and that the configuration lacks.
func (w *World) adoptTeams() {
	for _, name := range w.teams() {
		if w.Config.Team(name) == nil {
			w.Config.Teams = append(slices.Clip(w.Config.Teams), cluster.Team{Name: name})
			w.notef("Team %s is not in the configuration, so it is guaranteed nothing.", name)
		}
	}
}

func (w *World) notef(format string, args ...any) {
	w.Notes = append(slices.Clip(w.Notes), wording.Grouped(format, args...))
}

// forReplay keeps what decides who gets GPUs, and drops what would turn away jobs that were admitted once.
func forReplay(config cluster.Config) cluster.Config {
	kept := cluster.Config{Scheduling: config.Scheduling}
	kept.Scheduling.InteractiveTimeLimit, kept.Scheduling.MaxGrace = cluster.MaxDuration, 0
	for _, team := range config.AllTeams() {
		kept.Teams = append(kept.Teams, cluster.Team{
			Name: team.Name, Parent: team.Parent, Quota: team.Quota, Models: team.Models, Weight: team.Weight, UserLimit: team.UserLimit,
			Tiers: []api.Tier{api.Production, api.Critical, api.Standard, api.Opportunistic},
		})
	}
	return kept
}
