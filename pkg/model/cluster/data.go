package cluster

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/allotproject/allot/pkg/text/document"
)

const (
	defaultReaders = 4
	maxSources     = 100
)

// Data says where datasets may come from.
type Data struct {
	// Sources are all that jobs may name. With none, a job may name any path that its account can read.
	Sources []Source `json:"sources,omitempty"`
}

// Source is a shared file system or a store, or a part of one. Of several that cover a dataset, the longest counts.
type Source struct {
	// Prefix is an absolute path, or a URL like s3://bucket.
	Prefix string `json:"prefix"`
	// Readers is how many nodes may copy from it at once. It defaults to 4.
	Readers int `json:"readers,omitempty"`
	// Teams may read it, with their children. The default is all.
	Teams []string `json:"teams,omitempty"`
}

// SourceOf finds the source that covers a dataset. One that is not listed is its first folder, or its host.
func (d Data) SourceOf(dataset string) (found Source, listed bool) {
	for _, s := range d.Sources {
		if SourceWithin(dataset, s.Prefix) && len(s.Prefix) > len(found.Prefix) {
			found, listed = s, true
		}
	}
	found.Prefix, found.Readers = cmp.Or(found.Prefix, SourceTop(dataset)), cmp.Or(found.Readers, defaultReaders)
	return found, listed
}

// OpenTo reports whether a team may read a source.
func (c *Config) OpenTo(s Source, team string) bool {
	for t := range c.Lineage(team) {
		if slices.Contains(s.Teams, t.Name) {
			return true
		}
	}
	return len(s.Teams) == 0
}

// MayRead says why a team may not name a dataset.
func (c *Config) MayRead(team, dataset string) error {
	covering, listed := c.Data.SourceOf(dataset)
	if !listed && len(c.Data.Sources) > 0 {
		return fmt.Errorf("%s is under none of the cluster's data.sources; an administrator can add one", dataset)
	}
	for _, s := range c.Data.Sources {
		if (s.Prefix == covering.Prefix || SourceWithin(s.Prefix, dataset)) && !c.OpenTo(s, team) {
			return fmt.Errorf("team %s may not read %s; an administrator can add it to that source's teams", team, s.Prefix)
		}
	}
	return nil
}

func (c *Config) checkData() error {
	if len(c.Data.Sources) > maxSources {
		return document.Invalid("data.sources", "more than the limit of %d; use shorter prefixes", maxSources)
	}
	for i, s := range c.Data.Sources {
		field := fmt.Sprintf("data.sources[%d]", i)
		same := func(other Source) bool {
			return SourceWithin(s.Prefix, other.Prefix) && SourceWithin(other.Prefix, s.Prefix)
		}
		switch err := CheckSource(s.Prefix); {
		case err != nil:
			return document.Invalid(field+".prefix", "%v", err)
		case slices.ContainsFunc(c.Data.Sources[:i], same):
			return document.Invalid(field+".prefix", "%s is listed twice", s.Prefix)
		case s.Readers < 0:
			return document.Invalid(field+".readers", "got %d; want 1 or more nodes, or leave it out", s.Readers)
		}
		for j, team := range s.Teams {
			if c.Team(team) == nil {
				return document.Invalid(fmt.Sprintf("%s.teams[%d]", field, j), "%s", document.Unknown("team", team, c.TeamNames()))
			}
		}
	}
	return nil
}
