package faults

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/audit"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/wire/access"
	"github.com/allotproject/allot/pkg/wire/rpc"
	"github.com/allotproject/allot/test/rig"
)

func (c *cluster) stream(name string) (*jetstream.StreamInfo, error) {
	js, err := access.JetStream(c.reader)
	require.NoError(c.t, err)
	stream, err := js.Stream(c.t.Context(), name)
	if err != nil {
		return nil, err
	}
	return stream.CachedInfo(), nil
}

func (c *cluster) checkReplicas() {
	for _, name := range strings.Fields("ALLOT_LOG ALLOT_INBOX ALLOT_ENV ALLOT_OUTPUT ALLOT_PLAN ALLOT_TELEMETRY ALLOT_LEASES OBJ_ALLOT_SNAPSHOTS") {
		rig.Eventually(c.t, name+" has three replicas", func() bool {
			info, err := c.stream(name)
			return err == nil && info.Config.Replicas == 3
		})
	}
}

// checkUndisturbed wants no job and no node to have noticed the control plane's troubles.
func (c *cluster) checkUndisturbed() {
	for _, e := range c.events() {
		require.WithinRange(c.t, e.Head().Time, c.began, time.Now(), "event %d", e.Head().Seq)
		switch e.(type) {
		case *event.AttemptStopping, *event.AttemptReclaimed, *event.JobRequeued, *event.NodeJudged, *event.GPUsCordoned:
			c.t.Fatalf("the log has %+v", e)
		}
	}
}

func (c *cluster) journal() (entries []entry) {
	text, _ := os.ReadFile(filepath.Join(c.dir, "journal"))
	for line := range strings.Lines(string(text)) {
		var e entry
		_, err := fmt.Sscan(line, &e.what, &e.job, &e.attempt, &e.node, &e.gpus, &e.pid)
		require.NoError(c.t, err, line)
		entries = append(entries, e)
	}
	return entries
}

// checkJobs goes by the log's audit, and by the jobs' own journal.
func (c *cluster) checkJobs() {
	var a audit.Audit
	succeeded, abandoned := map[api.JobID]bool{}, map[event.AttemptID]bool{}
	for _, e := range c.events() {
		switch e := e.(type) {
		case *event.JobFinished:
			succeeded[e.Job] = e.State == api.Succeeded
		case *event.JobRequeued:
			require.Equal(c.t, []string{remote}, a.State.Job(e.Job).Attempt.Nodes(), "job %d was requeued", e.Job)
			abandoned[e.AttemptID] = true
		}
		a.Add(e)
	}
	require.Empty(c.t, a.Faults)
	require.Zero(c.t, a.Skipped)
	require.EqualValues(c.t, c.work.keys.Load(), a.State.LastJob, "one job for each key")
	for _, id := range c.work.acknowledged {
		require.True(c.t, succeeded[id], "job %d", id)
	}

	runs, holders := map[api.JobID]int{}, map[string]api.JobID{}
	for _, e := range c.journal() {
		if abandoned[event.AttemptID{Job: e.job, Attempt: e.attempt}] { // it was killed, and noted no end
			continue
		}
		for gpu := range strings.SplitSeq(e.gpus, ",") {
			if gpu = e.node + "/" + gpu; e.what == "end" {
				delete(holders, gpu)
			} else {
				require.Zero(c.t, holders[gpu], "job %d started on %s while another ran there", e.job, gpu)
				holders[gpu] = e.job
			}
		}
		if e.what == "start" {
			runs[e.job]++
		}
	}
	for id := range a.State.LastJob {
		require.Equal(c.t, 1, runs[id+1], "the runs of job %d", id+1)
	}
	c.t.Logf("%d jobs, %d events", a.State.LastJob, a.State.Seq)
}

// checkViews holds the copies that lived through it all against new ones, which replay the log.
func (c *cluster) checkViews() {
	c.addCopy(access.Gateway).await("caught up")
	c.addCopy(event.Chargeback).await("caught up")
	jobs := askAll[api.JobsPage](c, api.QueryJobs, api.JobsRequest{All: true})
	require.NotEmpty(c.t, jobs.Jobs)
	usage := askAll[api.Usage](c, api.QueryUsage, api.UsageRequest{
		From: c.began.Add(-time.Hour).Format(time.RFC3339), To: time.Now().Format(time.RFC3339Nano), By: []api.Grouping{api.ByJob},
	})
	require.Len(c.t, usage.Rows, int(c.work.keys.Load()))
}

// askAll returns the answer on which a service's three copies agree.
func askAll[Result, Question any](c *cluster, name api.Query, question Question) Result {
	body, err := json.Marshal(question)
	require.NoError(c.t, err)
	var results []Result
	rig.Eventually(c.t, "three copies answer "+string(name), func() bool {
		conn := c.log.Conn()
		replies, err := conn.SubscribeSync(fmt.Sprint(api.InboxPrefix("admin"), ".", time.Now().UnixNano()))
		require.NoError(c.t, err)
		message := &nats.Msg{Subject: api.QuerySubject("admin", name), Reply: replies.Subject, Header: nats.Header{rpc.EveryCopy: {"1"}}, Data: body}
		require.NoError(c.t, conn.PublishMsg(message))
		for results = nil; len(results) < 3; {
			var reply api.Reply[Result]
			if message, err = replies.NextMsg(5 * time.Second); err != nil || json.Unmarshal(message.Data, &reply) != nil || reply.Result == nil {
				c.t.Log("asking again:", err, reply.Error)
				return false
			}
			results = append(results, *reply.Result)
		}
		return true
	})
	require.Equal(c.t, results[0], results[1])
	require.Equal(c.t, results[0], results[2])
	return results[0]
}
