package whatif

import (
	"math"
	"slices"
	"time"

	"github.com/shopspring/decimal"
)

// Split divides the nodes that a target needs into those to own and those to rent by the hour.
type Split struct {
	OwnedNodes     int     `json:"owned_nodes"`
	BurstNodes     int     `json:"burst_nodes"`
	BurstNodeHours float64 `json:"burst_node_hours"`
	// OwnedCost includes the nodes of other shapes, which are always owned.
	OwnedCost Cost `json:"owned_cost"`
	BurstCost Cost `json:"burst_cost"`
	Cost      Cost `json:"cost"`
}

// change is an amount by which something changes at a time or, from [levels], what it then comes to.
type change struct {
	at     time.Time
	amount float64
}

// levels sums up changes, with one level for each time.
func levels(changes []change) (sums []change) {
	slices.SortStableFunc(changes, func(a, b change) int { return a.at.Compare(b.at) })
	sum := 0.0
	for i, c := range changes {
		if sum += c.amount; i+1 == len(changes) || changes[i+1].at.After(c.at) {
			sums = append(sums, change{c.at, sum})
		}
	}
	return sums
}

// hourlyPeaks is the most GPUs that were held at once in each hour of a period.
func (o Outcome) hourlyPeaks(p Period) []float64 {
	var changes []change
	for _, h := range o.Holds {
		if held := h.within(p); held.Length() > 0 {
			changes = append(changes, change{held.From, h.GPUs}, change{held.To, -h.GPUs})
		}
	}
	peaks, held := make([]float64, (p.Length()+time.Hour-1)/time.Hour), levels(changes)
	for i := 0; i+1 < len(held); i++ {
		for hour := held[i].at.Sub(p.From) / time.Hour; hour*time.Hour < held[i+1].at.Sub(p.From); hour++ {
			peaks[hour] = max(peaks[hour], held[i].amount)
		}
	}
	return peaks
}

// split tries every number of owned nodes like a pattern. Of equal costs it takes the one that owns more.
func split(w World, o Outcome, pattern Node, prices Prices) (best Split) {
	shape := pattern.shape()
	allOwned, _ := prices.hourly(w.Nodes)
	oneOwned, _ := prices.hourly(Nodes{pattern})
	nodes := w.Nodes.count(shape)
	others := w.Nodes.GPUs() - nodes*shape.GPUs
	// needing is for how long exactly so many nodes are needed.
	needing := make([]time.Duration, nodes+1)
	for hour, peak := range o.hourlyPeaks(w.Period) {
		needed := int(math.Ceil((peak-float64(others))/float64(shape.GPUs) - 1e-6))
		needing[min(max(needed, 0), nodes)] += min(time.Hour, w.Length()-time.Duration(hour)*time.Hour)
	}
	var rented decimal.Decimal // in node-seconds
	var short time.Duration    // the time in which the owned nodes are too few
	for own := nodes; own >= 0; own-- {
		rented = rented.Add(seconds(short))
		s := Split{
			OwnedNodes: own, BurstNodes: nodes - own, BurstNodeHours: rounded(rented.InexactFloat64()/3600, 2),
			OwnedCost: prices.cost(seconds(w.Length()), allOwned.Sub(oneOwned.Mul(decimal.NewFromInt(int64(nodes-own))))),
			BurstCost: prices.cost(rented, prices.Burst.Mul(decimal.NewFromInt(int64(shape.GPUs)))),
		}
		if s.Cost = (Cost{s.OwnedCost.Add(s.BurstCost.Decimal)}); own == nodes || s.Cost.LessThan(best.Cost.Decimal) {
			best = s
		}
		short += needing[own]
	}
	return best
}
