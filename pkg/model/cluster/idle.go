package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/text/document"
)

// Idle says when a job counts as wasting its GPUs, for the cluster or for a team.
type Idle struct {
	IdleRule
	// Kinds override it for some kinds of job.
	Kinds []KindRule `json:"kinds,omitempty"`
}

// KindRule is an [IdleRule] for one kind of job.
type KindRule struct {
	Kind api.Kind `json:"kind"`
	IdleRule
}

// IdleRule leaves what it does not set to the next more general rule.
type IdleRule struct {
	// Enabled defaults to true. Without it no job is flagged or stopped.
	Enabled *bool `json:"enabled,omitempty"`
	// Threshold is the utilization, in percent, below which a GPU is idle. It defaults to 5.
	Threshold int `json:"threshold,omitempty"`
	// After is how long a job is idle before it is warned. It defaults to 2h.
	After api.Duration `json:"after,omitempty"`
	// Notice is the time from the warning to the stop. It defaults to 15m.
	Notice api.Duration `json:"notice,omitempty"`
	// MaxExtension is the most that "allot extend" gives one job in all. It defaults to 8h.
	MaxExtension *api.Duration `json:"max_extension,omitempty"`
	// HungAfter is how long a job looks hung before it is flagged. It defaults to 30m.
	HungAfter api.Duration `json:"hung_after,omitempty"`
	// HungPower is the percentage of its power limit below which a fully busy GPU looks hung. It defaults to 30.
	HungPower int `json:"hung_power,omitempty"`
}

var defaultIdleRule = IdleRule{
	Enabled: new(true), Threshold: 5, After: api.Duration(2 * time.Hour), Notice: api.Duration(15 * time.Minute),
	MaxExtension: new(api.Duration(8 * time.Hour)), HungAfter: api.Duration(30 * time.Minute), HungPower: 30,
}

// IdleRuleFor has every field set: by the team, or else its parents, or else the cluster, each for the kind first.
func (c *Config) IdleRuleFor(team string, kind api.Kind) (rule IdleRule) {
	for t := range c.Lineage(team) {
		rule = rule.or(t.Idle.of(kind))
	}
	return rule.or(c.Idle.of(kind)).or(defaultIdleRule)
}

func (i Idle) of(kind api.Kind) IdleRule {
	for _, special := range i.Kinds {
		if special.Kind == kind {
			return special.or(i.IdleRule)
		}
	}
	return i.IdleRule
}

func (r IdleRule) or(general IdleRule) IdleRule {
	return IdleRule{
		Enabled: cmp.Or(r.Enabled, general.Enabled), Threshold: cmp.Or(r.Threshold, general.Threshold),
		After: cmp.Or(r.After, general.After), Notice: cmp.Or(r.Notice, general.Notice),
		MaxExtension: cmp.Or(r.MaxExtension, general.MaxExtension),
		HungAfter:    cmp.Or(r.HungAfter, general.HungAfter), HungPower: cmp.Or(r.HungPower, general.HungPower),
	}
}

func (i Idle) check(field string) error {
	for n, special := range i.Kinds {
		field := fmt.Sprintf("%s.kinds[%d]", field, n)
		if slices.ContainsFunc(i.Kinds[:n], func(earlier KindRule) bool { return earlier.Kind == special.Kind }) {
			return document.Invalid(field+".kind", "%s is listed twice; merge the two", special.Kind)
		}
		if err := cmp.Or(CheckKind(field+".kind", special.Kind), special.check(field)); err != nil {
			return err
		}
	}
	return i.IdleRule.check(field)
}

func (r IdleRule) check(field string) error {
	return cmp.Or(
		checkPercent(field+".threshold", r.Threshold),
		checkPercent(field+".hung_power", r.HungPower),
		checkPeriod(field+".after", r.After),
		checkPeriod(field+".notice", r.Notice),
		checkPeriod(field+".hung_after", r.HungAfter),
		checkDuration(field+".max_extension", *r.or(defaultIdleRule).MaxExtension),
	)
}
