package whatif

import (
	"fmt"
	"slices"
	"strings"

	"github.com/allotproject/allot/pkg/text/wording"
)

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
