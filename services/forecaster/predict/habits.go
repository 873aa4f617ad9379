package predict

import (
	"hash/crc32"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/allotproject/allot/pkg/api"
)

// habits are the latest jobs of one user to have ended, oldest first.
type habits struct {
	Latest uint64 // the value of [Runtimes.Learned] at the last of them
	Jobs   []sample
}

type sample struct {
	traits
	Bin int
}

// traits tell one user's jobs apart. Names are hashed to bound their size.
type traits struct {
	Name uint32
	Stem uint32 // the name without its digits, which the runs of a sweep share
	Kind api.Kind
	GPUs int
}

func traitsOf(job Job) traits {
	stem := strings.Join(strings.FieldsFunc(job.Name, unicode.IsDigit), "")
	return traits{Name: crc32.ChecksumIEEE([]byte(job.Name)), Stem: crc32.ChecksumIEEE([]byte(stem)), Kind: job.Kind, GPUs: job.GPUs}
}

func (h *habits) add(s sample, learned uint64) {
	if len(h.Jobs) == jobsPerUser {
		h.Jobs = slices.Delete(h.Jobs, 0, 1)
	}
	h.Latest, h.Jobs = learned, append(h.Jobs, s)
}

// A job that still runs counts for less than one that has ended: those of a sweep say much the same thing.
const runningWeight = 0.5

// likeness is the weight of a job by its [traits.differences] from the one to be guessed.
var likeness = [...]float64{1, 1. / 3, 1. / 9, 1. / 27, 1. / 81, 1. / 243, 1. / 729, 1. / 2187}

func (t traits) differences(other traits) (n int) {
	if t.Name != other.Name {
		n++
	}
	if t.Stem != other.Stem {
		n += 2
	}
	if t.Kind != other.Kind {
		n += 2
	}
	if t.GPUs != other.GPUs {
		n += 2
	}
	return n
}

// evidence weighs a user's ended and running jobs. h is nil for a user of whom no job has ended.
func (h *habits) evidence(job traits, running []sample) *evidence {
	var e evidence
	if h != nil {
		weigh(&e.ended, job, h.Jobs, 1)
	}
	weigh(&e.running, job, running, runningWeight)
	e.blur()
	return &e
}

// weigh favours the jobs that are most alike and, among equally alike ones, the latest.
func weigh(into *[bins]float64, job traits, samples []sample, weight float64) {
	var later [len(likeness)]float64
	for _, s := range slices.Backward(samples) {
		d := job.differences(s.traits)
		recency := 2 / (2 + later[d])
		into[s.Bin] += weight * likeness[d] * recency * math.Sqrt(recency)
		later[d]++
	}
}
