package schedule

import (
	"fmt"
	"slices"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/rules"
	"github.com/allotproject/allot/pkg/model/state"
)

func (r *Round) summarizeWindow(w *state.Window) string {
	if w.Begun {
		return fmt.Sprintf("its nodes are in %s, which ends %s", rules.WindowName(w), r.when(w.Until))
	}
	return fmt.Sprintf("it would not end before %s, %s", rules.WindowName(w), r.when(w.From))
}

// explainUpkeep names the window in a job's way, and the closed nodes that it could otherwise use.
func (r *Round) explainUpkeep(why *explanation, c *candidate) {
	if w := c.window; c.reason == api.WaitMaintenance {
		why.fact("the window takes %s for %s, and ends %s", some(w.Nodes), rough(w.Until.Sub(w.From)), r.when(w.Until))
		gap := w.From.Sub(r.Now) - c.Grace.Std()
		if gap > time.Minute && c.stay > 0 {
			why.advise("set a time limit of at most %s, so that it ends before the window", api.Duration(gap.Truncate(time.Minute)))
			why.advise("make it preemptible and let it checkpoint, so that it can run until then")
		}
		return
	}
	if c.reason == api.WaitCordon {
		why.advise(`ask an administrator, who can lift a cordon with "allot node uncordon"`)
	} else if !slices.Contains([]api.WaitReason{api.WaitNoNode, api.WaitCapacity, api.WaitFragmentation, api.WaitResources}, c.reason) {
		return
	}
	shown := 0
	for _, node := range r.nodes {
		for i := range node.Closures {
			if closure := &node.Closures[i]; shown < named && r.fitFor(c.Job, node) {
				shown++
				why.fact("%s", rules.DescribeClosure(node, closure))
			}
		}
		for _, device := range node.Devices {
			if device.Withheld != "" && shown < named && r.fitFor(c.Job, node) {
				shown++
				why.fact("%s of node %s is withheld: %s", device.UUID, node.Name, device.Withheld)
			}
		}
	}
	for _, w := range r.windowsBefore(c.Job) {
		if !w.Begun && shown < named && slices.ContainsFunc(r.nodesIn(&w), func(n int) bool { return r.fitFor(c.Job, r.nodes[n]) }) {
			shown++
			why.fact("it cannot start on %s: %s", some(w.Nodes), r.summarizeWindow(&w))
		}
	}
}
