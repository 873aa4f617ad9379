package policy

import "github.com/allotproject/allot/internal/cluster"

// Belongs reports whether a team exists and a user may submit for it.
func Belongs(config *cluster.Config, user, name string) bool {
	team := config.Inherited(name)
	return team.Name != "" && admits(config, team, user)
}
