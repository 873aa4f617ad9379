package edits

import (
	"encoding/json"
	"slices"

	"github.com/allotproject/allot/pkg/model/cluster"
)

// Carry makes the changes between two cluster files in a third. Where that has changed the same setting, they win.
func Carry(before, after, onto cluster.Config) (result cluster.Config, err error) {
	settings := carry(Of(before), Of(after), Of(onto))
	if byName, ok := settings["teams"].(map[string]any); ok {
		var teams []any
		for _, team := range slices.Concat(after.Teams, onto.Teams) {
			if fields := byName[team.Name]; fields != nil {
				teams = append(teams, fields)
				delete(byName, team.Name)
			}
		}
		settings["teams"] = teams
	}
	data, err := json.Marshal(settings)
	if err == nil {
		err = json.Unmarshal(data, &result)
	}
	return result, err
}
