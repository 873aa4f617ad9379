// Package whatifcmd is "allot whatif".
package whatifcmd

import "github.com/spf13/cobra"

// New returns the command.
func New() *cobra.Command { return &cobra.Command{Use: "whatif", Hidden: true} }
