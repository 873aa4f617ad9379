// Package forecastcmd is `allot forecast`, which back-tests the demand forecast on a traffic file.
package forecastcmd

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/allotproject/allot/cmd/allot/internal/cli"
	"github.com/allotproject/allot/internal/demand"
	"github.com/allotproject/allot/internal/traffic"
	"github.com/allotproject/allot/pkg/api"
)

type options struct {
	demand.Settings
	min       int
	csv, json bool
	svg       string
}

// New returns `allot forecast`.
func New() *cobra.Command {
	o := options{Settings: demand.Settings{Day: 24 * time.Hour}}
	cmd := &cobra.Command{
		Use:   "forecast TRAFFIC.csv --per-gpu RATE",
		Short: "Back-test the demand forecast on past traffic, and draw the GPUs that it saves",
		Long: `Replay a service's past traffic through the forecaster, which sees each sample only after it has chosen the GPUs for it.
The file has the columns time and value. No cluster is needed.`,
		Example: `  allot forecast examples/traffic.csv --per-gpu 20
  allot forecast examples/traffic.csv --per-gpu 20 --unserved 0.001 --svg forecast.svg
  allot forecast examples/traffic.csv --per-gpu 20 --csv`,
		Args: cli.Args("TRAFFIC.csv"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := o.check(); err != nil {
				return err
			}
			return o.run(cmd.OutOrStdout(), args[0])
		},
	}
	flags := cmd.Flags()
	flags.Float64Var(&o.Capacity, "per-gpu", 0, "the `rate` of demand that one GPU serves, in the file's unit")
	flags.Float64Var(&o.Unserved, "unserved", 0.01, "the `share` of demand that may go unserved")
	flags.IntVar(&o.min, "min", 1, "the fewest GPUs to keep")
	flags.Var((*cli.Duration)(&o.Day), "day", "length of the daily season")
	flags.BoolVar(&o.csv, "csv", false, "print time,demand,gpus for each sample")
	flags.BoolVar(&o.json, "json", false, "print the scores as JSON")
	flags.StringVar(&o.svg, "svg", "", "also draw the last week in this `file`")
	cobra.CheckErr(cmd.MarkFlagRequired("per-gpu"))
	cmd.MarkFlagsMutuallyExclusive("csv", "json")
	return cmd
}

func (o options) check() error {
	switch {
	case !within(o.Capacity, traffic.MaxValue):
		return cli.Usagef("--per-gpu: got %v; want a number above 0 and below %g", o.Capacity, traffic.MaxValue)
	case !within(o.Unserved, 1):
		return cli.Usagef("--unserved: got %v; want a share above 0 and below 1, such as 0.01", o.Unserved)
	case o.min < 0:
		return cli.Usagef("--min: got %d; want 0 or more", o.min)
	case o.Day < time.Second || o.Day > 366*24*time.Hour:
		return cli.Usagef("--day: got %s; want 1s to 366d", api.Duration(o.Day))
	}
	return nil
}

// within is false for NaN too.
func within(value, limit float64) bool { return value > 0 && value < limit }

func (o options) run(w io.Writer, path string) error {
	series, err := traffic.Read(path)
	if err != nil {
		return err
	}
	o.Step = series.Every
	b := o.backtest(series)
	if b.PeakGPUs >= demand.MaxReplicas {
		return fmt.Errorf("%s: the peak needs %d GPUs or more; give --per-gpu in the file's unit", path, demand.MaxReplicas)
	}
	if o.svg != "" {
		if err := os.WriteFile(o.svg, b.svg(), 0o666); err != nil {
			return err
		}
	}
	switch {
	case o.csv:
		return b.writeCSV(w)
	case o.json:
		return cli.PrintJSON(w, b)
	}
	return b.print(w)
}

// backtest is the result. Its JSON is the output of --json.
type backtest struct {
	PerGPU   float64      `json:"per_gpu"`
	Step     api.Duration `json:"step"`
	PeakGPUs int          `json:"peak_gpus"`
	All      demand.Score `json:"all"`
	// AfterFirstWeek is null if the file is no longer than that.
	AfterFirstWeek *demand.Score `json:"after_first_week"`

	week     time.Duration
	outcomes []demand.Outcome
}

func (o options) backtest(series *traffic.Series) *backtest {
	b := &backtest{
		PerGPU: o.Capacity, Step: api.Duration(o.Step), PeakGPUs: demand.Peak(series.Samples, o.Settings),
		week: 7 * o.Day, outcomes: demand.Backtest(series.Samples, o.Settings, o.min),
	}
	b.All = demand.Judge(b.outcomes, o.Settings, b.PeakGPUs)
	if later := b.since(b.All.From.Add(b.week)); len(later) > 0 {
		b.AfterFirstWeek = new(demand.Judge(later, o.Settings, b.PeakGPUs))
	}
	return b
}

func (b *backtest) since(t time.Time) []demand.Outcome {
	i, _ := slices.BinarySearchFunc(b.outcomes, t, func(o demand.Outcome, t time.Time) int { return o.Time.Compare(t) })
	return b.outcomes[i:]
}

func (b *backtest) writeCSV(w io.Writer) error {
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, "time,demand,gpus")
	for _, o := range b.outcomes {
		fmt.Fprintf(out, "%s,%s,%d\n", o.Time.Format(time.RFC3339Nano), strconv.FormatFloat(o.Value, 'f', -1, 64), o.Replicas)
	}
	return out.Flush()
}
