package cluster

import (
	"cmp"
	"slices"

	"github.com/allotproject/allot/pkg/text/document"
)

// SizingMode is what admission does about a job that asks for more than its like have used.
type SizingMode string

// The modes.
const (
	SizingAdvise  SizingMode = "advise"
	SizingJustify SizingMode = "justify"
	SizingOff     SizingMode = "off"
)

// Sizing says how the runs of like jobs bear on a team's new ones.
type Sizing struct {
	// Mode is advise (the default), justify or off.
	Mode SizingMode `json:"mode,omitempty"`
	// Defaults gives a job that names none a time limit, memory and GPU memory from those runs.
	Defaults *bool `json:"defaults,omitempty"`
}

// Sizing is a team's, or its nearest parent's.
func (c *Config) Sizing(team string) (mode SizingMode, defaults bool) {
	var s Sizing
	for t := range c.Lineage(team) {
		s = Sizing{cmp.Or(s.Mode, t.Sizing.Mode), cmp.Or(s.Defaults, t.Sizing.Defaults)}
	}
	return cmp.Or(s.Mode, SizingAdvise), s.Defaults != nil && *s.Defaults
}

func (s Sizing) check(field string) error {
	if modes := []string{string(SizingAdvise), string(SizingJustify), string(SizingOff)}; s.Mode != "" && !slices.Contains(modes, string(s.Mode)) {
		return document.Invalid(field+".mode", "%s", document.Unknown("mode", string(s.Mode), modes))
	}
	return nil
}
