package demo

import (
	_ "embed"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/allotproject/allot/pkg/api"
)

//go:embed job.sh
var script string

// label marks the demo's jobs, so that it also knows those that a crash left behind.
var label = map[string]string{"allot-demo": "true"}

// One job in so many fails.
const failEvery = 12

// recipe is a sort of job.
type recipe struct {
	name, team string
	kind       api.Kind
	gpus       float64
	// It runs for between three quarters of this and all of it.
	seconds int
	tier    api.Tier
	// It may start only this long after it is submitted.
	delay time.Duration
}

// recipes are submitted in this order first, which shows a little of everything, and after that at random.
var recipes = []recipe{
	{name: "finetune", team: "vision", kind: api.Training, gpus: 4, seconds: 180},
	{name: "pretrain", team: "nlp", kind: api.Training, gpus: 12, seconds: 120},
	{name: "transcribe", team: "speech", kind: api.BatchInference, gpus: 1, seconds: 50},
	{name: "notebook", team: "speech", kind: api.Interactive, gpus: 0.5, seconds: 150},
	{name: "embed", team: "nlp", kind: api.BatchInference, gpus: 4, seconds: 60},
	{name: "nightly", team: "vision", kind: api.BatchInference, gpus: 4, seconds: 40, delay: time.Minute},
	{name: "sweep", team: "speech", kind: api.Training, gpus: 2, seconds: 90, tier: api.Opportunistic},
	{name: "segment", team: "vision", kind: api.Training, gpus: 8, seconds: 70},
	{name: "quantize", team: "nlp", kind: api.Quantization, gpus: 2, seconds: 28},
	{name: "distil", team: "nlp", kind: api.Training, gpus: 6, seconds: 80},
	{name: "evaluate", team: "vision", kind: api.BatchInference, gpus: 1, seconds: 28},
	{name: "vocoder", team: "speech", kind: api.Training, gpus: 2, seconds: 45},
	{name: "caption", team: "vision", kind: api.BatchInference, gpus: 2, seconds: 36},
}

func (r recipe) job(fails bool, now time.Time) api.JobSpec {
	seconds, status := r.seconds-rand.IntN(r.seconds/4), "0"
	if fails {
		status = "1"
	}
	spec := api.JobSpec{
		Name: "demo-" + r.name, Team: r.team, Kind: r.kind, GPUs: &r.gpus, Tags: api.Tags{Labels: label},
		Command:    []string{"sh", "-c", `eval "$DEMO_SCRIPT"`, "demo", strconv.Itoa(seconds), status},
		Env:        map[string]string{"DEMO_SCRIPT": script},                        // so that the command is short where it is shown
		TimeLimit:  api.Duration(time.Duration(seconds+seconds/5+10) * time.Second), // a preemption costs it a step
		Checkpoint: true, Grace: new(api.Duration(2 * time.Second)),
	}
	if r.tier != 0 {
		spec.Tier = &r.tier
	}
	if r.delay > 0 {
		spec.EarliestStart = now.Add(r.delay).Truncate(time.Second)
	}
	return spec
}
