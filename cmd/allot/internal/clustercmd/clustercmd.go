// Package clustercmd has the commands that show and steer the cluster as a whole.
package clustercmd

import "github.com/spf13/cobra"

// Commands lists them.
func Commands() []*cobra.Command {
	return []*cobra.Command{nodes(), node(), data(), teams(), watch(), console(), config(), grant(), reserve(), revoke(), pause(), resume()}
}
