package ledger

import (
	"cmp"
	"slices"
	"time"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

// supply is the GPUs that exist, and those among them that nobody can have.
type supply struct{ Capacity, Down event.Milli }

// share is what one job is billed for on a node.
type share struct {
	job  *state.Job
	gpus event.Milli
}

// shares divides a node's GPUs among the members that have not ended. Where those on one GPU claim more than all of
// it, as two whole jobs that share it do, each pays in proportion.
func shares(s *state.State, node *state.Node) []share {
	var live []share
	var holds []*api.Assignment
	claimed, given := map[string]event.Milli{}, map[string]event.Milli{}
	claim := func(hold *api.Assignment) event.Milli { return cmp.Or(event.Milli(hold.Slice.Milli), event.Whole) }
	for i := range node.Holds {
		hold, job := &node.Holds[i], s.Running.Find(node.Holds[i].Job)
		if job == nil || job.Attempts != hold.Attempt ||
			!slices.ContainsFunc(job.Attempt.Members, func(m state.Member) bool { return m.Node == node.Name && m.Exit == nil }) {
			continue
		}
		live, holds = append(live, share{job: job}), append(holds, hold)
		for _, uuid := range hold.GPUs {
			claimed[uuid] += claim(hold)
		}
	}
	for i, hold := range holds {
		for _, uuid := range hold.GPUs {
			before, all := given[uuid], max(event.Whole, claimed[uuid])
			given[uuid] += claim(hold)
			live[i].gpus += given[uuid]*event.Whole/all - before*event.Whole/all // rounding the running sum loses nothing
		}
	}
	return live
}

func (t *Tally) meterNode(s *state.State, node *state.Node, now time.Time) {
	var held event.Milli
	for _, share := range shares(s, node) {
		a := t.Attempts[share.job.ID]
		list, net := s.Config.Price(node.Model(), share.job.Tier, a.Borrowed, now)
		a.set(node.Name, Account{
			Kind: Billed, Payer: payerOf(s, share.job), Model: node.Model(), Tier: share.job.Tier, Borrowed: a.Borrowed,
			ListPrice: list.String(), Price: net.String(),
		}, share.gpus, t.Clock)
		held += share.gpus
	}
	before, after := t.Nodes[node.Name], supplyOf(node, held)
	t.Nodes[node.Name] = after
	t.Supply = supply{t.Supply.Capacity + after.Capacity - before.Capacity, t.Supply.Down + after.Down - before.Down}
}

// supplyOf counts a lost node as down, and one that has left as gone. A GPU that is billed for is neither.
func supplyOf(node *state.Node, held event.Milli) supply {
	capacity, up := held, held
	if node.State != api.NodeLeft {
		capacity = max(held, event.Wholes(len(node.Devices)))
	}
	if node.Present() {
		up = max(held, event.Wholes(node.Usable()))
	}
	return supply{capacity, capacity - up}
}

func (t *Tally) meterSupply() {
	t.Capacity.set(Account{Kind: Capacity}, t.Supply.Capacity, t.Clock, &t.final)
	t.Down.set(Account{Kind: Down}, t.Supply.Down, t.Clock, &t.final)
}
