package simcmd

import (
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/allotproject/allot/cmd/allot/internal/cli"
	"github.com/allotproject/allot/cmd/allot/internal/plancmd"
	"github.com/allotproject/allot/cmd/allot/internal/simcmd/rehearsal"
	"github.com/allotproject/allot/lab/replay"
	"github.com/allotproject/allot/lab/scenario"
)

// checkScenario refuses the flags that only a trace has a use for.
func (o *options) checkScenario(cmd *cobra.Command) error {
	others := cmd.Flags().NFlag()
	for _, name := range []string{"json", "cpuprofile"} {
		if cmd.Flags().Changed(name) {
			others--
		}
	}
	if others > 0 {
		return cli.Usagef("a scenario (%s) goes only with --json; the other flags are for a trace", o.scenario)
	}
	return o.checkOutputs()
}

func (o *options) rehearse(stdout, stderr io.Writer) error {
	file, err := scenario.Read(o.scenario)
	if err != nil {
		return err
	}
	for _, caveat := range rehearsal.Caveats(file) {
		fmt.Fprintf(stderr, "%s: %s\n", o.scenario, caveat)
	}
	began := time.Now()
	result, err := rehearsal.Run(file)
	if err != nil {
		return err
	}
	if result.Took(time.Since(began)); o.json {
		return cli.PrintJSON(stdout, result)
	}
	return plancmd.Print(stdout, file, string(replay.Allot), result)
}
