package demand

import (
	"time"
)

// Outcome is a sample, and what was forecast for it from the earlier ones.
type Outcome struct {
	Sample
	Expected float64
	Replicas int
}

// Backtest shows a new model the samples one by one, each lasting a step. It keeps at least so many replicas.
func Backtest(samples []Sample, s Settings, least int) []Outcome {
	m, outcomes := New(s), make([]Outcome, len(samples))
	for i, sample := range samples {
		outcomes[i] = Outcome{Sample: sample, Expected: m.Expected(sample.Time), Replicas: max(least, m.Replicas(sample.Time))}
		m.Observe(Observation{From: sample.Time, Until: sample.Time.Add(s.Step), Value: sample.Value})
	}
	return outcomes
}

// Score sums up a part of a back-test.
type Score struct {
	From    time.Time `json:"from"`
	Samples int       `json:"samples"`
	// Unserved is a share of all demand.
	Unserved float64 `json:"unserved_share"`
	// OfPeak is the GPU-hours as a share of reserving the peak throughout.
	OfPeak        float64 `json:"share_of_peak"`
	GPUHours      float64 `json:"gpu_hours"`
	GPUHoursSaved float64 `json:"gpu_hours_saved"`
	Starts        int     `json:"replica_starts"`
}

// Judge scores some outcomes, of replicas with one GPU, against a reservation of so many.
func Judge(outcomes []Outcome, s Settings, peak int) Score {
	score := Score{From: outcomes[0].Time, Samples: len(outcomes)}
	var demand, unserved, held float64
	for i, o := range outcomes {
		demand += o.Value
		unserved += max(0, o.Value-float64(o.Replicas)*s.Capacity)
		held += float64(o.Replicas)
		score.Starts += max(0, o.Replicas-outcomes[max(0, i-1)].Replicas)
	}
	reserved := float64(peak) * float64(len(outcomes))
	score.GPUHours, score.GPUHoursSaved = held*s.Step.Hours(), (reserved-held)*s.Step.Hours()
	if demand > 0 {
		score.Unserved = unserved / demand
	}
	if reserved > 0 {
		score.OfPeak = held / reserved
	}
	return score
}

// Peak is the replicas that the highest demand needs.
func Peak(samples []Sample, s Settings) (replicas int) {
	for _, sample := range samples {
		replicas = max(replicas, s.Serve(sample.Value))
	}
	return replicas
}
