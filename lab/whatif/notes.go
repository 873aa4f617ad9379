package whatif

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// notes are sentences on all that is not in the figures, and on what they assume.
func (r *Report) notes(branches []*branch, oneQueue bool) (notes []string) {
	notes = append(r.Skipped.Notes("Skipped"), branches[0].world.Notes...)
	for _, b := range branches[1:] {
		for _, note := range b.world.Notes {
			notes = append(notes, b.name+": "+note)
		}
	}
	for _, c := range r.Columns {
		notes = append(notes, c.LeftOut.Notes(strings.ToUpper(c.Name)+" could not run")...)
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
