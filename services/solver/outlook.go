package solver

import (
	"context"
	"encoding/json"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/runner"
	"github.com/allotproject/allot/pkg/model/rules"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/services/solver/schedule"
)

// publishOutlook lays out the horizon after each change and each timestep, beside the hot path.
func (c *live) publishOutlook(ctx context.Context, r *runner.Runner) error {
	for ctx.Err() == nil {
		began := time.Now()
		var revision uint64
		var outlook *schedule.Outlook
		var gap *api.Gap
		led := r.Leads()
		r.View(func(s *state.State) {
			revision, outlook, gap = s.Revision, schedule.NewOutlook(s, r.Now()), c.gap
		})
		plan := outlook.Plan()
		plan.Timed = gap
		c.solved("outlook", began)
		data, err := json.Marshal(plan)
		if err == nil && led {
			err = r.Log.Conn().Publish(api.PlanSubject, data)
		}
		if err != nil && ctx.Err() == nil {
			r.Logger.Warn("could not publish the plan", "error", err)
		}
		pace(ctx, r, func(s *state.State) bool { return s.Revision != revision || c.gap != gap || r.Leads() != led })
	}
	return ctx.Err()
}

// pace waits for a change, for at least a second and at most a timestep.
func pace(ctx context.Context, r *runner.Runner, changed func(*state.State) bool) {
	pause := time.After(time.Second)
	step, cancel := context.WithTimeout(ctx, rules.StepLength)
	defer cancel()
	_ = r.Await(step, changed)
	select {
	case <-pause:
	case <-ctx.Done():
	}
}
