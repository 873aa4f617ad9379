package e2e

import (
	"context"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/test/rig"
)

// In the compressed day, demand needs one replica except in the last third, when it needs three.
const (
	shortDay  = 24 * time.Second
	peakStart = 16 * time.Second
)

func timeOfDay(t time.Time) time.Duration { return t.Sub(t.Truncate(shortDay)) }

func demandAt(t time.Time) int {
	if timeOfDay(t) >= peakStart {
		return 50
	}
	return 5
}

// startTraefik returns the address on which it takes requests.
func startTraefik(t *testing.T, provider string) string {
	program, address := tool(t, "traefik", "traefik"), freeAddress(t)
	traefik := exec.CommandContext(t.Context(), program, "--entrypoints.web.address="+address,
		"--providers.http.endpoint="+provider, "--providers.http.pollInterval=100ms", "--providers.providersThrottleDuration=100ms",
		"--global.checkNewVersion=false", "--global.sendAnonymousUsage=false")
	require.NoError(t, traefik.Start())
	t.Cleanup(func() { _ = traefik.Wait() })
	return "http://" + address
}

// repeat calls act at an interval until the returned function is called, or the test ends.
func repeat(t *testing.T, interval time.Duration, act func()) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		for tick := time.Tick(interval); ctx.Err() == nil; <-tick {
			act()
		}
	})
	stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(stop)
	return stop
}

func TestReplicasFollowACompressedDayBehindTraefik(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	front := startTraefik(t, s.up("--simulate-gpus", "1x4").httpURL()+"/discovery/traefik") + "/chat/v1"
	stranger := listen(t, s.url())
	s.applyService("one", "max: 3, capacity: 20, warm_up: 1s, drain: 2s, demand: {step: 1s, day: 24s}")

	history, now := "time,value\n", time.Now().Truncate(time.Second)
	for at := now.Add(-15 * shortDay); at.Before(now); at = at.Add(time.Second) {
		history += fmt.Sprintf("%s,%d\n", at.Format(time.RFC3339), demandAt(at))
	}
	s.write("history.csv", history)
	s.allot("service", "import", "chat", "history.csv")
	repeat(t, 200*time.Millisecond, func() {
		_ = stranger.Publish("allot.demand.chat", fmt.Appendf(nil, `{"value": %d}`, demandAt(time.Now())))
	})

	rig.Eventually(t, "Traefik routes to the service", func() bool {
		_, err := get(front)
		return err == nil
	})
	answered := 0
	stopRequests := repeat(t, 20*time.Millisecond, func() {
		if _, err := get(front); assert.NoError(t, err) {
			answered++
		}
	})

	// Three replicas leave one GPU, so the batch job can run only in the trough.
	batch := s.submit(`trap 'date +%s >> checkpoints; exit' TERM; while :; do sleep 0.1; done`, "--gpus", "2", "--checkpoint", "--grace", "3s")
	rig.Eventually(t, "the batch job has saved its work ahead of a peak", func() bool {
		for line := range strings.FieldsSeq(s.read("checkpoints")) {
			if second, _ := strconv.ParseInt(line, 10, 64); timeOfDay(time.Unix(second, 0)) < peakStart {
				return true
			}
		}
		return false
	})
	attempt := s.job(batch).Attempt
	rig.Eventually(t, "three replicas serve the peak", func() bool { return s.service().Ready == 3 })
	rig.Eventually(t, "the trough is lent again", func() bool { return s.job(batch).Attempt > attempt })

	stopRequests()
	assert.Positive(t, answered)
	assert.Zero(t, s.job(batch).WorkLost)
}
