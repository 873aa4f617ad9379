package trace

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/text/table"
)

// SacctCommand prints what [Read] needs from Slurm. Its times have no offset, so local ones would jump with daylight saving.
const SacctCommand = "TZ=UTC sacct --allusers --allocations --parsable2 --starttime now-30days --format JobID,JobName,User,Account,Submit,Start,Elapsed,State,AllocTRES"

var (
	unfinishedStates = []string{"PENDING", "RUNNING", "SUSPENDED", "REQUEUED", "RESIZING"}
	elapsedPattern   = regexp.MustCompile(`^(?:(\d+)-)?(?:(\d+):)?(\d+):(\d+(?:\.\d+)?)$`)
)

func isSacct(rows *table.Table) bool {
	return !rows.Has("gpu_num") && slices.ContainsFunc([]string{"AllocTRES", "ReqTRES", "Account", "Submit"}, rows.Has)
}

func (t *Trace) readSacct(rows *table.Table) error {
	needed := []string{"JobID", "User", "Submit"}
	if !rows.Has("ReqTRES") {
		needed = append(needed, "AllocTRES")
	}
	if !rows.Has("ElapsedRaw") && (!rows.Has("Start") || !rows.Has("End")) {
		needed = append(needed, "Elapsed")
	}
	if err := rows.Require(needed...); err != nil {
		return fmt.Errorf("%w, as from: %s", err, SacctCommand)
	}
	for _, row := range rows.Rows {
		id := row.Filled("JobID")
		if isStep := strings.Contains(id, "."); isStep {
			continue
		}
		switch submitted := row.Time("Submit"); { // which every job has, and a total or a footer has not
		case slices.Contains(unfinishedStates, strings.ToUpper(row.Text("State"))) || unset(row.Text("End")):
			t.Skipped.Add(id, "had not ended")
		case unset(row.Text("Start")) || rows.Has("AllocTRES") && row.Text("AllocTRES") == "":
			t.Skipped.Add(id, "never started")
		case sacctGPUs(row) == 0:
			t.Skipped.Add(id, noGPUs)
		default:
			t.Jobs = append(t.Jobs, Job{
				ID: id, User: row.Filled("User"), Team: cmp.Or(row.Text("Account"), cluster.DefaultTeam), Name: row.Text("JobName"),
				GPUs: sacctGPUs(row), Submitted: submitted, Duration: sacctRuntime(rows, row),
				Failed: failed(row.Text("State")), Line: row.Line,
			})
		}
	}
	return nil
}

func unset(instant string) bool { return instant == "Unknown" || instant == "None" }

func sacctGPUs(row table.Row) int {
	if gpus := countGPUs(row, "AllocTRES"); gpus > 0 {
		return gpus
	}
	return countGPUs(row, "ReqTRES")
}

// countGPUs reads a list like cpu=8,gres/gpu=2,gres/gpu:a100=2, in which the counts by model repeat the total.
func countGPUs(row table.Row, column string) (byModel int) {
	for resource := range strings.SplitSeq(row.Text(column), ",") {
		if strings.HasSuffix(resource, "+") {
			row.Reject(column, "%.40q was cut short; run sacct with --parsable2", resource)
		}
		name, amount, _ := strings.Cut(resource, "=")
		if name != "gres/gpu" && !strings.HasPrefix(name, "gres/gpu:") {
			continue
		}
		gpus, err := strconv.ParseUint(amount, 10, 20)
		if err != nil {
			row.Reject(column, "%.40q is not a count of GPUs; want it like gres/gpu=2", resource)
		}
		if name == "gres/gpu" {
			return int(gpus)
		}
		byModel += int(gpus)
	}
	return byModel
}

func sacctRuntime(rows *table.Table, row table.Row) time.Duration {
	switch {
	case rows.Has("ElapsedRaw"):
		return seconds(row, "ElapsedRaw", row.Number("ElapsedRaw"))
	case !rows.Has("Elapsed"):
		return seconds(row, "End", row.Time("End").Sub(row.Time("Start")).Seconds())
	}
	parts := elapsedPattern.FindStringSubmatch(row.Text("Elapsed"))
	if parts == nil {
		row.Reject("Elapsed", "%.40q is not a runtime; want it like 1-02:30:00", row.Text("Elapsed"))
		return 0
	}
	total := 0.0
	for i, unit := range []float64{86400, 3600, 60, 1} {
		n, _ := strconv.ParseFloat(parts[1+i], 64) // a part that is left out is 0
		total += n * unit
	}
	return seconds(row, "Elapsed", total)
}
