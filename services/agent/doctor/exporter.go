package doctor

import (
	"context"
	"slices"

	"github.com/allotproject/allot/services/agent/gpu"
	"github.com/allotproject/allot/services/agent/gpu/dcgm"
)

func exporter(ctx context.Context, address string, cards gpu.Cards, sample gpu.Sample) Finding {
	const c check = "dcgm"
	if address == "" {
		if slices.ContainsFunc(cards, func(card gpu.Card) bool { return sample[card.UUID].Profiles != nil }) {
			return c.found(Warning, "NVML has no utilization of MIG instances, so they are never counted as idle").fix("Run dcgm-exporter, and add --dcgm-exporter URL.")
		}
		return c.found(Skipped, "--dcgm-exporter is not given")
	}
	page, err := dcgm.Scrape(ctx, address)
	if err != nil {
		return c.found(Warning, "dcgm-exporter fails: %v", err).fix("See that it runs on this node, at that URL.")
	}
	merged := page.Over(sample)
	for _, card := range cards {
		if !page.Knows(card.UUID) {
			return c.found(Warning, "dcgm-exporter has no figures of %s", card.UUID).fix("See that it is this node's, and watches every GPU.")
		}
		if slices.ContainsFunc(merged[card.UUID].Instances, func(i gpu.Instance) bool { return i.UUID != "" && i.Utilization == nil }) {
			return c.found(Warning, "dcgm-exporter lacks the activity of MIG instances of GPU %d", card.Index).fix("Add DCGM_FI_PROF_GR_ENGINE_ACTIVE to its counters.")
		}
	}
	return c.found(OK, "dcgm-exporter has figures of every GPU")
}
