package logcmd

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/allotproject/allot/cmd/allot/internal/cli"
	"github.com/allotproject/allot/pkg/log/audit"
	"github.com/allotproject/allot/pkg/model/event"
)

func verify() *cobra.Command {
	command := &cobra.Command{
		Use:   "verify",
		Short: "Check that the log is whole, and makes sense",
		Long: `Read every event, and check that none is missing, damaged or from a newer release; that no request was answered twice;
that no job finished twice; and that no GPU was given out while it was held.`,
		Example: `  allot log verify
  allot log verify --data ./restored`,
		Args: cli.Args(),
	}
	command.Flags().String("data", "", dataUsage)
	command.RunE = func(command *cobra.Command, _ []string) error {
		var a audit.Audit
		if err := scan(command, 1, func(e event.Event, _ uint64) { a.Add(e) }); err != nil {
			return err
		}
		for _, fault := range a.Faults {
			fmt.Println(cli.Printable(fault))
		}
		if a.Skipped > 0 {
			fmt.Printf("%d messages are not events, and are passed over; \"allot log show\" marks them as unreadable.\n", a.Skipped)
		}
		if len(a.Faults) > 0 {
			return fmt.Errorf("the log has %d faults", len(a.Faults))
		}
		s := &a.State
		fmt.Printf("The log is whole: %d events in format %d, of %d jobs, of which %d run and %d wait.\n", s.Seq, max(1, a.Format), s.LastJob, len(s.Running), len(s.Waiting)+s.Backlog.Count())
		return nil
	}
	return command
}
