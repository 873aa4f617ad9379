// Package cli holds what allot's commands share: how a wrong call is told from a failure, and how results are printed.
package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/allotproject/allot/internal/document"
)

// UsageError is a wrong call, which ends the program with status 2.
type UsageError struct{ error }

// Usagef reports a wrong call.
func Usagef(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }

// ExitStatus ends the program with that status and no further message.
type ExitStatus int

func (s ExitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// Args requires exactly the named arguments.
func Args(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return Usagef("missing %s", names[len(args)])
		case len(args) > len(names):
			return Usagef("unexpected argument %q", args[len(names)])
		}
		return nil
	}
}

// Parent makes calling command without one of its subcommands a wrong call, which cobra lets pass.
func Parent(command *cobra.Command) *cobra.Command {
	command.RunE = func(command *cobra.Command, args []string) error {
		var names []string
		for _, child := range command.Commands() {
			names = append(names, child.Name())
		}
		if len(args) == 0 {
			return Usagef("missing one of: %s", strings.Join(names, ", "))
		}
		return Usagef("%s", document.Unknown("name", args[0], names))
	}
	return command
}
