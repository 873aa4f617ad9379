package replay

import (
	"crypto/sha256"
	"encoding/binary"
	"time"

	"github.com/allotproject/allot/lab/sim"
	"github.com/allotproject/allot/lab/trace"
)

// ResumeDelay is how long a job that was preempted holds its GPUs before it makes progress again.
const ResumeDelay = time.Minute

// Losses make preemption cost work. With the zero value, every job stops at once and loses nothing.
type Losses struct {
	// NoCheckpoint is the share of jobs that start over when they are preempted.
	NoCheckpoint float64
	// CheckpointEvery makes the other jobs save at that interval, instead of when they are told to stop.
	CheckpointEvery time.Duration
	// Grace is how long a job holds its GPUs, without progress, after it is told to stop.
	Grace time.Duration
}

// checkpoints draws by the job's id alone, so the same jobs are chosen on every run and a larger share adds to them.
func (l Losses) checkpoints(job *trace.Job) bool {
	sum := sha256.Sum256([]byte(job.ID))
	return float64(binary.BigEndian.Uint32(sum[:]))/(1<<32) >= l.NoCheckpoint
}

// program holds all that the services must not know of a job.
func (l Losses) program(job *trace.Job) sim.Program {
	program := sim.Program{Work: job.Duration, ResumeDelay: ResumeDelay, StopDelay: l.Grace}
	if l.checkpoints(job) {
		program.SavesOnNotice, program.SavesEvery = l.CheckpointEvery == 0, l.CheckpointEvery
	}
	if job.Failed {
		program.ExitCode = 1
	}
	return program
}
