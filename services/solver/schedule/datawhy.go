package schedule

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
)

func (r *Round) summarizeStaging(c *candidate) string {
	needs := r.stock().of(c.Job).needs
	var getting, all []string
	for _, n := range r.destinations[c].nodes {
		node := r.nodes[n]
		if all = append(all, node.Name); slices.ContainsFunc(needs, func(need event.Need) bool { return node.Data.Order(need.Origin) != nil }) {
			getting = append(getting, node.Name)
		}
	}
	switch {
	case len(all) == 0:
		return "its data has no room: the caches are full of data that is in use"
	case len(getting) == 0:
		return "its data waits its turn to be staged on " + some(all)
	}
	return "its data is being staged on " + some(getting)
}

// missingData says why no node can get a job's data, and what to do about it.
func (r *Round) missingData(job *state.Job) (summary, advice string) {
	k := r.stock()
	d, largest, fetches := k.of(job), event.Cache{}, false
	for _, node := range r.nodes {
		if r.fitFor(job, node) {
			largest.Size, fetches = max(largest.Size, node.Cache.Size), fetches || node.Cache.Fetches
		}
	}
	url := slices.IndexFunc(d.needs, func(need event.Need) bool { return cluster.IsURL(need.Source) })
	switch t, bytes := k.missing(d.needs), k.bytes(origins(d.needs)); {
	case d.refusal != nil:
		return d.refusal.Error(), ""
	case largest.Size == 0:
		return "no node that suits it has a cache for its data", "give the agents a --cache-size"
	case url >= 0 && !fetches:
		return "no node that suits it has a fetch command for " + d.needs[url].Source, "start the agents with --fetch-command, or name a shared path"
	case bytes > largest.Bytes():
		return fmt.Sprintf("its data is larger than any cache: it takes at least %s, and the largest holds %s", sizeOf(bytes), largest.Size),
			"give the agents a larger --cache-size, or leave the dataset out and read it where it is"
	case t != nil:
		return "its data cannot be read: " + t.Reason, "mend the source, or cancel the job"
	}
	return "too few of the nodes that suit it can hold its data", `"allot data" shows each node's cache`
}

func sizeOf(bytes int64) api.Size { return api.Size((bytes + 1<<20 - 1) >> 20) }

// explainData says where each dataset is, whatever the job waits for.
func (r *Round) explainData(why *explanation, c *candidate) {
	if len(c.Data) == 0 {
		return
	}
	k := r.stock()
	d := k.of(c.Job)
	for _, need := range d.needs {
		r.explainDataset(why, d, need)
	}
	count := func(w warmth) int {
		return len(slices.DeleteFunc(slices.Clone(d.warmth), func(have warmth) bool { return have != w }))
	}
	if count(congested) > 0 {
		why.fact("%d node(s) have no room for its data, beside what is in use or kept for a job that has waited long", count(congested))
	}
	if c.reason != api.WaitDataMissing && count(unable) > 0 {
		why.fact("%d node(s) cannot hold its data", count(unable))
	}
	if !r.destinations[c].since.IsZero() {
		why.fact("it displaces nobody until its data is there and has been checked")
	}
	if _, advice := r.missingData(c.Job); c.reason == api.WaitDataMissing && advice != "" {
		why.advise("%s", advice)
	}
}

func (r *Round) explainDataset(why *explanation, d *datasets, need event.Need) {
	from, _ := r.State.Config.Data.SourceOf(need.Source)
	var holders, outdated, getters, readers []string
	for _, node := range r.nodes {
		if c := node.Data.Copy(need.Origin); d.outdates(c) {
			outdated = append(outdated, node.Name)
		} else if c != nil {
			holders = append(holders, node.Name)
		}
		if order := node.Data.Order(need.Origin); order != nil {
			getters = append(getters, fmt.Sprintf("%s (for %s)", node.Name, rough(r.Now.Sub(order.Since))))
		}
		if slices.ContainsFunc(node.Data.Orders, func(order event.Order) bool {
			other, _ := r.State.Config.Data.SourceOf(order.Source)
			return other.Prefix == from.Prefix
		}) {
			readers = append(readers, node.Name)
		}
	}
	why.fact("%s is on %s", need.Origin, cmp.Or(some(holders), "no node"))
	if len(outdated) > 0 {
		why.fact("an earlier copy on %s may be stale; a version, or the agents' --fingerprint-command, would let it be reused", some(outdated))
	}
	if len(getters) > 0 {
		why.fact("it is being staged on %s", some(getters))
	}
	if len(readers) >= from.Readers {
		why.fact("%s has as many readers as it may: %s", from.Prefix, some(readers))
	}
	if t := r.stock().trouble(need); t != nil {
		why.fact("staging has failed %d time(s), last on %s: %s", t.Tries, t.Nodes[len(t.Nodes)-1], t.Reason)
		if at := retryStagingAt(t); at.After(r.Now) && t.Bytes == 0 {
			why.fact("the next try is %s at the earliest", r.when(at))
		}
	}
}
