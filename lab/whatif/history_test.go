package whatif

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/lab/sim"
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/wire/op"
)

// past is a simulated cluster that stands for a live one, with a history that reads its events.
type past struct {
	*sim.Cluster
	t       *testing.T
	history *History
}

func hour(h float64) time.Time { return monday.Add(time.Duration(h * float64(time.Hour))) }

func newPast(t *testing.T, configText string, from, to float64) past {
	c, err := sim.New(cluster.Config{}, monday)
	require.NoError(t, err)
	p, config := past{c, t, NewHistory(Period{hour(from), hour(to)})}, parseConfig(t, configText)
	c.OnEvent = p.history.Fold
	for _, declared := range config.Nodes {
		c.AddNodes(declared)
	}
	request(p, op.Configure, config)
	return p
}

func request[T any](p past, verb op.Verb, message T) {
	_, err := sim.Request(p.Cluster, cluster.Admin, verb, message)
	require.NoError(p.t, err)
}

func (p past) at(h float64) past {
	require.NoError(p.t, p.RunUntil(hour(h)))
	return p
}

func (p past) submit(spec api.JobSpec, gpus float64, work time.Duration) api.JobID {
	spec.GPUs = &gpus
	id, err := p.Submit(cluster.Admin, spec, sim.Program{Work: work})
	require.NoError(p.t, err)
	return id
}

func (p past) study() Study {
	w, reality, err := p.history.End(p.Now())
	require.NoError(p.t, err)
	return Study{World: w, Reality: reality}
}

func (w World) job(id api.JobID) Job {
	return w.Jobs[slices.IndexFunc(w.Jobs, func(j Job) bool { return j.ID == jobName(id) })]
}

const oneNode = "{nodes: [{name: n, gpus: 8}], teams: [{name: default, guaranteed: 2}, {name: owner, guaranteed: 6}]}"

func TestAReplayOfHistoryRepeatsIt(t *testing.T) {
	p := newPast(t, oneNode, 0, 24)
	borrower := p.submit(api.JobSpec{Tier: new(api.Opportunistic), Priority: new(2)}, 8, 3*time.Hour)
	p.at(1).submit(api.JobSpec{Team: "owner", Tier: new(api.Critical), Priority: new(9), Kind: api.Quantization}, 6, 2*time.Hour)
	p.at(2).submit(api.JobSpec{AfterOK: []api.JobID{borrower}}, 2, time.Hour)
	p.submit(api.JobSpec{}, 0, time.Hour)
	slice := p.at(12).submit(api.JobSpec{}, 0.25, 4*time.Hour)
	s := p.at(24).study()
	require.InDelta(t, 3, s.World.job(borrower).Program.Work.Hours(), 0.02, "its first hour was lost")
	require.Equal(t, 0.25, *s.World.job(slice).Spec.GPUs)

	s.Alternatives = []Alternative{{Nodes: nodes(t, "+1")}}
	r := answer(t, s)
	really, replayed := r.column(Really), r.column(AsItIs)
	require.InDelta(t, 2*8*3+9*6*2+5*2+5*1, really.Output, 0.5)
	require.InDelta(t, really.Output, replayed.Output, 0.01)
	require.InDelta(t, really.Utilization, replayed.Utilization, 0.001)
	require.Len(t, really.Classes, 3)
	for i, class := range really.Classes {
		require.InDelta(t, class.MeanS, replayed.Classes[i].MeanS, 1, "%v", class.Class)
	}
	require.EqualValues(t, 3*3600, really.waitsOf(Class{api.Opportunistic, api.Training}).MeanS)
	require.Equal(t, Waits{Jobs: 5}, r.column("A").Waits)
	require.Equal(t, 5, r.column(FIFO).Waits.Jobs)
}

func TestADependentStartsEarlierWhenWhatItNeedsDoes(t *testing.T) {
	p := newPast(t, "nodes: [{name: n, gpus: 8}]", 0, 2)
	first, second := p.submit(api.JobSpec{}, 8, time.Hour), p.submit(api.JobSpec{}, 8, time.Hour)
	p.submit(api.JobSpec{AfterOK: []api.JobID{first, second}}, 8, 30*time.Minute)
	s := p.at(5).study()
	s.Alternatives = []Alternative{{Nodes: nodes(t, "+2")}}
	r := answer(t, s)
	require.EqualValues(t, 5*8*2, r.column(AsItIs).Output)
	require.EqualValues(t, 5*8*2.5, r.column("A").Output)
	require.EqualValues(t, 3600/3, r.column(Really).Waits.MeanS, "time spent blocked is no wait")
}

func TestThePeriodsEdgesAndJobsThatDidNotRunTheirCourse(t *testing.T) {
	p := newPast(t, "nodes: [{name: n, gpus: 8}]", 2, 10)
	p.submit(api.JobSpec{}, 1, time.Hour)
	carried := p.submit(api.JobSpec{}, 1, 5*time.Hour)
	held := p.submit(api.JobSpec{Hold: true}, 1, time.Hour)
	cancelled := p.at(3).submit(api.JobSpec{}, 1, 9*time.Hour)
	abandoned := p.submit(api.JobSpec{}, 16, time.Hour)
	p.submit(api.JobSpec{}, 16, time.Hour)
	request(p.at(4), op.Cancel, api.Cancel{Jobs: []api.JobID{cancelled, abandoned}})
	request(p, op.Change, api.Change{Jobs: []api.JobID{held}, Hold: new(false)})
	unfinished := p.at(9).submit(api.JobSpec{}, 1, 100*time.Hour)
	p.at(11).submit(api.JobSpec{}, 1, time.Minute)
	p.AddNodes(cluster.Node{Name: "later", GPUs: 4})

	s := p.at(12).study()
	w := s.World
	require.Len(t, w.Jobs, 4)
	require.Len(t, w.Past, 1)
	require.Equal(t, 8, w.Nodes.GPUs())
	for id, want := range map[api.JobID]Period{
		carried: {hour(2), hour(5)}, held: {hour(4), hour(5)}, cancelled: {hour(3), hour(4)}, unfinished: {hour(9), hour(12)},
	} {
		require.Equal(t, want, Period{w.job(id).Submitted, w.job(id).Submitted.Add(w.job(id).Program.Work)}, "job %d", id)
	}
	r := answer(t, s)
	require.Equal(t, Waits{Jobs: 3}, r.column(Really).Waits)
	require.Subset(t, r.Notes, []string{
		"Skipped 1 job: ended without having started (the first is 5).",
		"Skipped 1 job: not started yet, so the work is not known (the first is 6).",
		"Not finished yet: 1 job, replayed for the work done so far.",
		"Cancelled: 1 job, replayed for the work done until then.",
		"The need may be greater than the replays show: 2 jobs, asking for 32 GPUs in all, queued and never started.",
	})
}

func TestAThrottledArrayStaysThrottled(t *testing.T) {
	jobs, records := make([]Job, 5), make([]*record, 5)
	p := newPast(t, "nodes: [{name: n, gpus: 8}]", 0, 24)
	p.submit(api.JobSpec{Array: &api.Array{Count: len(jobs), Throttle: 2}}, 1, time.Hour)
	for i := range jobs { // the simulator runs no arrays, so the tasks' runs are given
		ran := Period{hour(float64(i / 2)), hour(float64(i/2 + 1))}
		records[i] = p.history.records[api.JobID(i+1)]
		records[i].runs, records[i].finished = []run{{ran, ran.To}}, ran.To
	}
	w, reality, err := p.history.End(hour(24))
	require.NoError(t, err)
	outcome, err := w.Replay()
	require.NoError(t, err)
	require.Equal(t, []float64{2, 2, 1, 0}, outcome.hourlyPeaks(w.Period)[:4])
	require.Equal(t, Waits{Jobs: 5}, summarize(reality.Waits))
}

func TestEveryTaskOfALargeArrayIsReplayed(t *testing.T) {
	const tasks = 400
	p := newPast(t, "nodes: [{name: n, count: 5, gpus: 8}]", 0, 24)
	first := p.submit(api.JobSpec{Array: &api.Array{Count: tasks}}, 1, time.Hour)
	request(p, op.Change, api.Change{Jobs: []api.JobID{first + tasks - 1}, GPUs: new(2.0)})
	w := p.at(24).study().World
	require.Len(t, w.Jobs, tasks)
	require.Equal(t, time.Hour, w.job(first+tasks-2).Program.Work)
	require.Equal(t, 2.0, w.job(first+tasks-1).GPUs)
}

func TestAServiceKeepsItsGPUs(t *testing.T) {
	p := newPast(t, "nodes: [{name: n, count: 3, gpus: 2}]", 0, 48)
	require.NoError(t, p.Serve(cluster.Admin, api.ServiceSpec{
		Name: "chat", Replica: api.Replica{GPUs: new(2.0)}, Max: 3, Floors: []api.Floor{{From: hour(36), Until: hour(40), Replicas: 2}},
	}, sim.Program{WarmUp: time.Minute}))
	p.at(1).submit(api.JobSpec{}, 2, time.Hour)
	p.submit(api.JobSpec{}, 6, time.Hour)
	request(p.at(44), op.DeleteService, api.ServiceName{Name: "chat"})
	s := p.at(48).study()
	s.Alternatives, s.Target = []Alternative{{Demand: []Growth{{Factor: 1}}}, {Demand: []Growth{{Factor: 2}}, Nodes: nodes(t, "+1")}}, &Target{1000 * time.Hour, 95}
	r := answer(t, s)
	for name, want := range map[string]float64{Really: 2*44 + 2*4, AsItIs: 2*44 + 2*4, "B": 4*44 + 4*4, FIFO: 4 * 44} {
		require.InDelta(t, want, r.column(name).ServiceGPUHours, 1, name)
	}
	require.InDelta(t, 43*3600, r.column(AsItIs).Waits.P95S, 300, "the large job waits until the service has gone")
	require.Equal(t, 4, r.Sizings[1].Nodes, "the jobs would do with 3, but the service would not")
}
