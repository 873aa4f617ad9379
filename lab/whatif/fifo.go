package whatif

import (
	"math"
	"slices"
	"strconv"

	"github.com/allotproject/allot/lab/replay"
	"github.com/allotproject/allot/lab/trace"
	"github.com/allotproject/allot/pkg/model/cluster"
)

// FIFO replays the world under [replay.FIFO], with each team on its own GPUs. Where that would leave GPUs unused or
// turn work away, its figures would not compare, so all teams then share one queue.
func (w World) FIFO() (_ Outcome, oneQueue bool, _ error) {
	if w.partitions() {
		if o, err := w.fifo(w.Config.Teams); err != nil || len(o.LeftOut) == 0 {
			return o, len(w.Config.Teams) == 1, err
		}
	}
	o, err := w.fifo(nil)
	return o, true, err
}

// partitions reports whether the guarantees take up the cluster, and hold their teams' services.
func (w World) partitions() bool {
	served := map[string]int{}
	for _, v := range w.Services {
		replicas, _ := v.peak(w.Period)
		served[v.Spec.Team] += replicas * int(*v.Spec.GPUs)
	}
	overflows := func(team cluster.Team) bool { return served[team.Name] > team.AllGuaranteed() }
	return w.guaranteed() >= w.Nodes.GPUs() && !slices.ContainsFunc(w.Config.Teams, overflows)
}

// fifo has one queue if there are no teams.
func (w World) fifo(teams []cluster.Team) (o Outcome, _ error) {
	config, rows := cluster.Config{Teams: teams}, &trace.Trace{File: "the replay"}
	for i, n := range w.Nodes {
		if len(n.Devices) > 0 {
			config.Nodes = append(config.Nodes, cluster.Node{Name: "n" + strconv.Itoa(i), GPUs: len(n.Devices)})
		}
	}
	rows.Jobs = w.rows(&o)
	for i := 0; teams == nil && i < len(rows.Jobs); i++ {
		rows.Jobs[i].Team = cluster.DefaultTeam
	}
	if len(rows.Jobs) == 0 {
		return o, nil
	}
	setup, err := replay.New(config, rows)
	if err != nil {
		return o, err
	}
	result, err := setup.Replay(replay.FIFO, func() {})
	o.LeftOut = result.LeftOut
	for _, row := range result.Jobs {
		ran := Period{rows.Start().Add(row.Runs[0].Start), rows.Start().Add(row.Runs[0].End)}
		if row.Line == replicaLine {
			o.Holds = append(o.Holds, Hold{Period: ran, GPUs: float64(row.GPUs), Replica: true})
			continue
		}
		job := &w.Jobs[row.Line]
		o.held(job, ran, ran)
		o.waited(job, job.Ready, ran.To)
	}
	return o, err
}

// replicaLine marks the rows that stand for replicas. Any other row's line is the index of its job.
const replicaLine = -1

// rows is the demand as FIFO knows it: a slice takes a whole GPU, and a service its peak for as long as it is active.
// Jobs without GPUs go straight to the outcome, with no wait.
func (w World) rows(o *Outcome) (rows []trace.Job) {
	for _, v := range w.Services {
		replicas, active := v.peak(w.Period)
		row := trace.Job{ID: v.Spec.Name, Team: v.Spec.Team, GPUs: int(*v.Spec.GPUs), Submitted: active.From, Duration: active.Length(), Line: replicaLine}
		rows = append(rows, slices.Repeat([]trace.Job{row}, replicas)...)
	}
	for i := range w.Jobs {
		if job := &w.Jobs[i]; job.GPUs == 0 {
			o.waited(job, job.Ready, job.Ready)
		} else {
			rows = append(rows, trace.Job{ID: job.ID, Team: job.Spec.Team, GPUs: int(math.Ceil(job.GPUs)), Submitted: job.Ready, Duration: job.Program.Work, Line: i})
		}
	}
	slices.SortStableFunc(rows, func(a, b trace.Job) int { return a.Submitted.Compare(b.Submitted) })
	return rows
}
