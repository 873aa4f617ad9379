package monitor

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/test/rig/natstest"
)

func TestProcessIsReadyOnlyWhileEveryPartIsLevelWithTheLog(t *testing.T) {
	log, mux := natstest.Open(t), http.NewServeMux()
	process := New(log)
	process.Route(mux)
	get := func(path string) (int, string) {
		answer := httptest.NewRecorder()
		mux.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, path, nil))
		return answer.Code, answer.Body.String()
	}
	says := func(status int, text string) {
		t.Helper()
		code, body := get("/readyz")
		assert.Equal(t, status, code)
		assert.Equal(t, text+"\n", body)
	}
	says(http.StatusServiceUnavailable, "nothing has started")
	solver, agent := process.Expect(event.Solver), process.Expect(event.Agent("n0"))
	solver.Started()
	says(http.StatusServiceUnavailable, "agent-n0 is starting")
	agent.Started()
	says(http.StatusOK, "ok")

	waiting := &event.JobWaiting{Job: 1}
	event.Stamp(waiting, event.Solver, time.Now())
	seq, err := log.Append(t.Context(), eventlog.Fence{Writer: event.Solver}, []event.Event{waiting, waiting})
	require.NoError(t, err)
	_, err = log.Append(t.Context(), eventlog.Fence{Writer: event.Solver}, []event.Event{waiting})
	require.ErrorIs(t, err, eventlog.ErrFenced)
	says(http.StatusServiceUnavailable, "solver is 2 events behind the log")
	_, page := get("/metrics")
	assert.Contains(t, page, `allot_log_lag_events{service="solver"} 2`)
	assert.Contains(t, page, `allot_append_conflicts_total{service="solver"} 1`)
	solver.Reached(seq)
	says(http.StatusOK, "ok")

	log.Conn().Close()
	_, err = log.Append(t.Context(), eventlog.Fence{Writer: event.Agent("n0")}, []event.Event{waiting})
	require.Error(t, err)
	_, page = get("/metrics")
	assert.Contains(t, page, `allot_append_errors_total{service="agent"} 1`)
	assert.NotContains(t, page, "allot_log_lag_events", "it is unknown")
}
