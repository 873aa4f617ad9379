package spec

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/pkg/text/document"
)

const maxDatasets = 16

var datasetName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]{0,62}$`)

func (j JobFile) validateData() error {
	if len(j.Data) > maxDatasets {
		return document.Invalid("data", "more than the limit of %d datasets; name the folder that holds them", maxDatasets)
	}
	for i, d := range j.Data {
		field := fmt.Sprintf("data[%d].", i)
		switch {
		case !datasetName.MatchString(d.Name):
			return document.Invalid(field+"name", "got %.70q; want 1 to 63 letters, digits, - and _, starting with a letter", d.Name)
		case slices.ContainsFunc(j.Data[:i], func(other api.Dataset) bool { return other.Variable() == d.Variable() }):
			return document.Invalid(field+"name", "two datasets would be in $%s; rename one", d.Variable())
		}
		if err := cluster.CheckSource(d.Source); err != nil {
			return document.Invalid(field+"source", "%v", err)
		}
		if err := cluster.CheckVersion(d.Version); err != nil {
			return document.Invalid(field+"version", "%v", err)
		}
	}
	return nil
}

// checkData refuses the datasets that a team may not read.
func checkData(s *state.State, team string, data []api.Dataset) error {
	for i, d := range data {
		if err := s.Config.MayRead(team, d.Source); err != nil {
			return document.Invalid(fmt.Sprintf("data[%d].source", i), "%v", err)
		}
	}
	return nil
}
