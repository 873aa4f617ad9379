package whatif

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/allotproject/allot/internal/trace"
	"github.com/allotproject/allot/internal/wording"
)

// notes are sentences on all that is not in the figures, and on what they assume.
func (r *Report) notes(branches []*branch, oneQueue bool) (notes []string) {
	omitted := func(by string, omissions trace.Omissions) {
		for _, o := range omissions {
			notes = append(notes, fmt.Sprintf("%s %s: %s (the first is %s).", by, wording.Count(o.Jobs, "job"), o.Reason, o.First))
		}
	}
	omitted("Skipped", r.Skipped)
	notes = append(notes, branches[0].world.Notes...)
	for _, b := range branches[1:] {
		for _, note := range b.world.Notes {
			notes = append(notes, b.name+": "+note)
		}
	}
	for _, c := range r.Columns {
		omitted(strings.ToUpper(c.Name)+" could not run", c.LeftOut)
	}
	if slices.ContainsFunc(r.Columns, func(c Column) bool { return c.Name != Really && c.GPUs != float64(branches[0].world.Nodes.GPUs()) }) {
		notes = append(notes, "Guarantees and limits do not follow the size: new GPUs are lent by fair share, and guarantees that do not fit shrink in proportion.")
	}
	if oneQueue {
		notes = append(notes, "FIFO is one queue for all teams, strictly in order of arrival.")
	} else {
		notes = append(notes, "FIFO is each team alone on the GPUs that it is guaranteed, strictly in order of arrival.")
	}
	if r.Services > 0 || slices.ContainsFunc(branches[0].world.Jobs, func(j Job) bool { return j.GPUs > 0 && j.GPUs < 1 }) {
		notes[len(notes)-1] += " A part of a GPU takes a whole one, and a service its peak."
	}
	if slices.ContainsFunc(r.Sizings, func(s Sizing) bool { return s.Split != nil }) {
		notes = append(notes, "The split assumes that a node can be rented at once, by the hour, with the data at hand, and that work packs onto the owned nodes first.")
	}
	return notes
}

func (r *Report) priceNotes(unpriced []string) (notes []string) {
	if len(r.OwnedPrices) == 0 {
		return []string{"There is no price, so no cost; add --owned-price."}
	}
	var prices []string
	for _, model := range slices.Sorted(maps.Keys(r.OwnedPrices)) {
		price := r.OwnedPrices[model]
		text := price.StringFixed(max(2, -price.Exponent())) + " " + r.Currency
		if len(r.OwnedPrices)+len(unpriced) > 1 {
			text += " (" + model + ")"
		}
		prices = append(prices, text)
	}
	notes = append(notes, fmt.Sprintf("Cost is that of owning the GPUs for the period, busy or idle, by the hour at %s.", strings.Join(prices, ", ")))
	for _, model := range unpriced {
		notes = append(notes, fmt.Sprintf("%s has no price, so a cluster with it has no cost; add --owned-price %s=PRICE.", model, model))
	}
	return notes
}

// Findings are sentences that give the answer of a search, and its evidence.
func (s Sizing) Findings() []string {
	goal := fmt.Sprintf("a p%v wait of %s", s.Percentile, span(s.TargetS))
	if s.For != AsItIs {
		goal += " in " + s.For
	}
	if !s.Met {
		return []string{fmt.Sprintf("No size gives %s: %s. %s", goal, s.describe(s.Tried[len(s.Tried)-1]), s.obstacle())}
	}
	i := slices.IndexFunc(s.Tried, func(t Trial) bool { return t.Nodes == s.Nodes })
	evidence := s.describe(s.Tried[i])
	if i > 0 {
		evidence += "; " + s.describe(s.Tried[i-1])
	}
	findings := []string{fmt.Sprintf("For %s, it takes %s of %s, %s: %s.", goal, wording.Count(s.Nodes, "node"), s.Shape, s.difference(), evidence)}
	if p := s.Split; p != nil && p.BurstNodes == 0 {
		findings = append(findings, fmt.Sprintf("It is cheapest to own all and rent none: %s.", p.Cost.text()))
	} else if p != nil {
		findings = append(findings, fmt.Sprintf("It is cheapest to own %d and rent up to %d for %s node-hours: %s owned + %s burst = %s.",
			p.OwnedNodes, p.BurstNodes, amount(p.BurstNodeHours), p.OwnedCost.text(), p.BurstCost.text(), p.Cost.text()))
	}
	return findings
}

func (s Sizing) difference() string {
	switch {
	case s.Nodes > s.Had:
		return wording.Grouped("%d more than now", s.Nodes-s.Had)
	case s.Nodes < s.Had:
		return wording.Grouped("%d fewer than now", s.Had-s.Nodes)
	}
	return "as many as now"
}

func (s Sizing) describe(t Trial) string {
	if t.Unserved {
		return fmt.Sprintf("with %s some work goes without GPUs", wording.Count(t.Nodes, "node"))
	}
	return fmt.Sprintf("with %s it is %s", wording.Count(t.Nodes, "node"), span(t.WaitS))
}

func (s Sizing) obstacle() string {
	if len(s.Capped) == 0 {
		return fmt.Sprintf("No limit is in the way, so the jobs that wait may need other nodes than those of %s; name them with --nodes.", s.Shape)
	}
	return fmt.Sprintf("A limit, or the guarantee that unpreemptible jobs must fit, holds back %s; raise it.", strings.Join(s.Capped, ", "))
}
