package trace

import (
	"cmp"

	"github.com/allotproject/allot/pkg/text/table"
)

const noGPUs = "used no GPU"

func (t *Trace) readHelios(rows *table.Table) error {
	if err := rows.Require("job_id", "user", "vc", "gpu_num", "submit_time", "duration"); err != nil {
		return err
	}
	for _, row := range rows.Rows {
		job := Job{
			ID: row.Filled("job_id"), User: row.Filled("user"), Team: row.Filled("vc"),
			Name:      cmp.Or(row.Text("name"), row.Text("job_name")),
			Profile:   row.Text("profile"),
			GPUs:      row.Count("gpu_num"),
			Submitted: row.Time("submit_time"),
			Duration:  seconds(row, "duration", row.Number("duration")),
			Failed:    failed(row.Text("state")),
			Line:      row.Line,
		}
		if job.GPUs == 0 {
			t.Skipped.Add(job.ID, noGPUs)
		} else {
			t.Jobs = append(t.Jobs, job)
		}
	}
	return nil
}
