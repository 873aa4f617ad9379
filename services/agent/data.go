package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/spec"
	"github.com/allotproject/allot/services/agent/account"
	"github.com/allotproject/allot/services/agent/supervisor"
)

// takeData checks the job's copies against their sources, and keeps them for the attempt. If it cannot, it gives the
// exit that hands the attempt back.
func (t *attempt) takeData(ctx context.Context) (exit event.Exit, taken bool) {
	if len(t.job.Data) == 0 {
		return exit, true
	}
	as, err := t.agent.readerAccount(t.reader())
	if err != nil {
		return supervisor.ExitFor(err), false
	}
	switch err := t.unlessStopped(ctx, func(ctx context.Context) error { return t.useCopies(ctx, as) }); {
	case errors.Is(err, errStopped):
		return supervisor.NeverStarted(), false
	case err != nil:
		return event.Exit{At: time.Now().UTC(), Stopped: true, Unstaged: true, Detail: brief(err.Error())}, false
	}
	return exit, true
}

func (t *attempt) useCopies(ctx context.Context, as account.Account) error {
	for _, d := range t.job.Data {
		need := event.Need{Origin: event.OriginOf(d), Reader: t.reader()}
		local, err := t.agent.stager.cache.Use(ctx, need, as, t.id())
		if err != nil {
			return fmt.Errorf("%s must be staged anew: %w", need.Origin, err)
		}
		t.copies = append(t.copies, local)
	}
	return nil
}

// giveData tells the attempt where its copies are. A container has them at the same paths.
func (t *attempt) giveData(launch *supervisor.Launch) {
	for i, local := range t.copies {
		launch.Env = append(launch.Env, t.job.Data[i].Variable()+"="+local.Path)
		if launch.Image != "" && !slices.Contains(t.copies[:i], local) {
			launch.Mounts = append(launch.Mounts, spec.Mount{Host: local.Dir, Inside: local.Dir, ReadOnly: true})
		}
	}
}

func (t *attempt) releaseData() {
	if t.job == nil || len(t.job.Data) > 0 {
		t.agent.stager.cache.Release(func(id event.AttemptID) bool { return id == t.id() })
	}
}
