package demo

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/allotproject/allot/pkg/api"
)

const (
	// Below this share of the GPUs, any job is submitted. Above it only one that does not fit, and so waits or reclaims.
	fill = 0.8
	// fewWaiting is the queue that it aims for. The others are bounds.
	fewWaiting = 3
	maxWaiting = 6
	maxLive    = 64
	longWait   = 20 * time.Second
)

// feeder submits the jobs.
type feeder struct {
	*Demo
	own   bool // the cluster has the teams that the recipes name
	tried int
}

// feed submits one job if one is wanted, and at the start all that are.
func (f *feeder) feed(ctx context.Context, stop <-chan struct{}) error {
	for {
		teams, err := f.Admin.Teams(ctx)
		if err != nil {
			return err
		}
		live, err := f.liveJobs(ctx)
		if err != nil {
			return err
		}
		r, wanted := f.choose(teams, live)
		if !wanted {
			return nil
		}
		f.tried++
		if _, err := f.Admin.Submit(ctx, f.adapt(r, teams).job(f.tried%failEvery == 0, time.Now())); err != nil || f.tried >= len(recipes) {
			return err
		}
		select {
		case <-stop:
			return nil
		default:
		}
	}
}

func (f *feeder) choose(teams api.Teams, live []api.Job) (recipe, bool) {
	free := teams.GPUs
	for _, team := range teams.Teams {
		if team.Parent == "" {
			free -= team.Held
		}
	}
	waiting := slices.DeleteFunc(slices.Clone(live), func(job api.Job) bool { return job.State != api.Pending })
	full := free <= (1-fill)*teams.GPUs
	if teams.GPUs == 0 || len(live) >= maxLive || len(waiting) >= maxWaiting || full && len(waiting) >= fewWaiting {
		return recipe{}, false
	}
	if f.tried < len(recipes) {
		return recipes[f.tried], true
	}
	// The team of a job that has waited long submits no more, so that the job comes to fit its guarantee and reclaims it.
	patient := ""
	if len(waiting) > 0 && time.Since(waiting[0].Submitted) > longWait && waiting[0].EarliestStart.IsZero() && f.own {
		patient = waiting[0].Team
	}
	choices := slices.DeleteFunc(slices.Clone(recipes), func(r recipe) bool {
		fits := min(r.gpus, teams.GPUs) <= free
		queued := slices.ContainsFunc(waiting, func(job api.Job) bool { return job.Name == "demo-"+r.name })
		return queued || r.team == patient || full && fits || !fits && len(waiting) >= fewWaiting
	})
	if len(choices) == 0 {
		return recipe{}, false
	}
	return choices[rand.IntN(len(choices))], true
}

// adapt fits a recipe to someone else's cluster, whose teams then take turns.
func (f *feeder) adapt(r recipe, teams api.Teams) recipe {
	if f.own {
		return r
	}
	leaves := slices.DeleteFunc(slices.Clone(teams.Teams), func(team api.Team) bool {
		return slices.ContainsFunc(teams.Teams, func(other api.Team) bool { return other.Parent == team.Name })
	})
	team := leaves[(f.tried-1)%len(leaves)]
	r.team, r.tier, r.gpus = team.Name, 0, min(r.gpus, teams.GPUs)
	if team.Limit != nil && *team.Limit >= 1 {
		r.gpus = min(r.gpus, *team.Limit)
	}
	return r
}

func (d *Demo) liveJobs(ctx context.Context) ([]api.Job, error) {
	return d.Admin.Jobs(ctx, api.JobsRequest{JobFilter: api.JobFilter{User: d.Admin.User(), Labels: label}})
}

func (d *Demo) cancelJobs(ctx context.Context) error {
	live, err := d.liveJobs(ctx)
	if err != nil || len(live) == 0 {
		return err
	}
	var ids []api.JobID
	for _, job := range live {
		ids = append(ids, job.ID)
	}
	return d.Admin.Cancel(ctx, ids...)
}
