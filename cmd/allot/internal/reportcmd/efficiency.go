package reportcmd

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/allotproject/allot/cmd/allot/internal/cli"
	"github.com/allotproject/allot/pkg/api"
)

var causeNames = map[api.WasteCause]string{
	api.WasteUnusedGPUs: "unused GPUs", api.WasteInput: "starved of input", api.WasteCPU: "CPU-bound", api.WasteNetwork: "network",
	api.WasteCheckpoints: "checkpoint overhead", api.WastePlateau: "no longer improving", api.WasteUnknown: "stalled, cause unknown",
}

func efficiency() *cobra.Command {
	return report(&cobra.Command{
		Use:   "efficiency",
		Short: "Show what came of the GPU-hours that jobs held, and the likely causes of waste",
		Long: `Show what came of the GPU-hours that your teams' jobs held. The default is this month so far, by team.

All figures are GPU-hours. WAITING were wanted and not had, and are no part of the rest. PRODUCTIVE are those in which
a GPU was busy, as a share of those that were MEASURED. PREEMPTED and FAILED are work that no checkpoint kept.`,
		Example: `  allot report efficiency
  allot report efficiency --by model --from 2026-01-05
  allot report efficiency --job 7`,
	}, cli.Call.EfficiencyReport, printEfficiency)
}

func printEfficiency(w io.Writer, report api.EfficiencyReport, request api.ReportRequest) error {
	printPeriod(w, "GPU-hours of the attempts that ended or still run", report.From, report.To, request)
	if len(report.Rows) == 0 {
		fmt.Fprintln(w, "No attempt that you may see held a GPU.")
		return nil
	}
	rows := [][]string{heads(request.By, "WAITING", "ALLOCATED", "MEASURED", "PRODUCTIVE", "START-UP", "PREEMPTED", "FAILED", "LIKELY CAUSES")}
	for _, row := range report.Rows {
		rows = append(rows, append(classCells(row.Class, request.By, false), efficiencyCells(row)...))
	}
	if len(report.Rows) > 1 {
		rows = append(rows, append(classCells(api.Class{}, request.By, true), efficiencyCells(report.Total)...))
	}
	if err := cli.PrintTable(w, rows); err != nil {
		return err
	}
	fmt.Fprintln(w)
	printFindings(w, report)
	return nil
}

func efficiencyCells(row api.EfficiencyRow) []string {
	productive := "unknown"
	if row.Measured > 0 {
		productive = fmt.Sprintf("%s (%s)", hours(row.Productive), percent(row.Productive, row.Measured))
	}
	var causes []string
	for _, waste := range row.Causes[:min(3, len(row.Causes))] {
		causes = append(causes, causeNames[waste.Cause]+" "+hours(waste.GPUHours))
	}
	return []string{
		hours(row.Waiting), hours(row.Allocated), hours(row.Measured), productive,
		hours(row.Startup), hours(row.Preempted), hours(row.Failed), strings.Join(causes, "; "),
	}
}

func printFindings(w io.Writer, report api.EfficiencyReport) {
	for _, f := range report.Findings {
		cost := ""
		if f.GPUHours > 0 {
			cost = ", " + hours(f.GPUHours) + " GPU-hours"
		}
		fmt.Fprintf(w, "Job %d (%s, of %s): %s%s.\n  - %s\n", f.Job, cli.Printable(f.Name), f.User, causeNames[f.Cause], cost, cli.Printable(f.Evidence))
	}
	total := report.Total
	switch {
	case report.MoreFindings > 0:
		fmt.Fprintf(w, "There are %d smaller findings; narrow the report with --team or --job.\n", report.MoreFindings)
	case len(report.Findings) == 0 && total.Undiagnosed < total.Allocated:
		fmt.Fprintln(w, "Nothing is amiss in what was measured.")
	}
	if total.Undiagnosed > 0 {
		fmt.Fprintf(w, "No cause can be told for %s of the %s GPU-hours: their jobs were too short, were replicas or slices, or had no telemetry.\n",
			hours(total.Undiagnosed), hours(total.Allocated))
	}
}

// hours has three digits that matter, or more before the point.
func hours(h float64) string {
	if h == 0 {
		return "0"
	}
	return strconv.FormatFloat(h, 'f', min(6, max(0, 2-int(math.Floor(math.Log10(h))))), 64)
}
