package replay

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/allotproject/allot/lab/sim"
	"github.com/allotproject/allot/lab/trace"
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/text/document"
	"github.com/allotproject/allot/pkg/text/table"
)

type workloads map[string]*sim.Workload

// Share lets one-GPU jobs share GPUs. It reads a table of each profile's counters, and one of the speeds of pairs.
func (s *Setup) Share(profiles, pairs string) error {
	known := workloads{}
	if err := known.readProfiles(profiles); err != nil {
		return err
	}
	for _, job := range s.Trace.Jobs {
		if job.Profile != "" && known[job.Profile] == nil {
			return s.Trace.Mistake(job, "%s; add it to %s", known.unknown(job.Profile), profiles)
		}
	}
	if !slices.ContainsFunc(s.Trace.Jobs, func(job trace.Job) bool { return job.Profile != "" }) {
		return &document.Error{File: s.Trace.File, Problem: `no job has a "profile", so none could share; add that column`}
	}
	s.workloads, s.Cluster.Sharing.Enabled = known, true
	return known.readPairs(pairs)
}

func (w workloads) unknown(name string) string {
	return document.Unknown("profile", name, slices.Sorted(maps.Keys(w)))
}

func (w workloads) readProfiles(path string) error {
	rows, err := table.Read(path, "profile")
	if err != nil {
		return err
	}
	if err := rows.Require("profile", "gpu_util", "memory_util", "memory_mib"); err != nil {
		return err
	}
	for _, row := range rows.Rows {
		name := row.Filled("profile")
		if w[name] != nil {
			row.Reject("profile", "%.70q is listed twice; keep one row", name)
		}
		w[name] = &sim.Workload{Beside: map[*sim.Workload]float64{}, Counters: api.Counters{
			Utilization:       int(math.Round(within(row, "gpu_util", 0, 100))),
			MemoryUtilization: int(math.Round(within(row, "memory_util", 0, 100))),
			Memory:            api.Size(math.Ceil(within(row, "memory_mib", 1, 1<<30))),
		}}
	}
	return rows.Err()
}

func (w workloads) readPairs(path string) error {
	rows, err := table.Read(path, "speed_a")
	if err != nil {
		return err
	}
	if err := rows.Require("a", "b", "speed_a", "speed_b"); err != nil {
		return err
	}
	if len(rows.Rows) == 0 {
		return &document.Error{File: path, Problem: "no pair is listed, so no job could share; add a row for each"}
	}
	for _, row := range rows.Rows {
		a, b := w.named(row, "a"), w.named(row, "b")
		// A measured speed can come out a little above that alone.
		speedA, speedB := within(row, "speed_a", 0, 2), within(row, "speed_b", 0, 2)
		if min(speedA, speedB) == 0 {
			speedA, speedB = 0, 0
		}
		if _, listed := a.Beside[b]; listed && (b.Beside[a] != speedB || a != b && a.Beside[b] != speedA) {
			row.Reject("", "an earlier row has other speeds for this pair; keep one")
		}
		a.Beside[b], b.Beside[a] = speedA, speedB
	}
	return rows.Err()
}

func (w workloads) named(row table.Row, column string) *sim.Workload {
	name := row.Filled(column)
	if w[name] == nil {
		row.Reject(column, "%s", w.unknown(name))
	}
	return cmp.Or(w[name], &sim.Workload{Beside: map[*sim.Workload]float64{}})
}

func within(row table.Row, column string, least, most float64) float64 {
	value := row.Number(column)
	if value < least || value > most {
		row.Reject(column, "got %v; want %v to %v", value, least, most)
	}
	return value
}
