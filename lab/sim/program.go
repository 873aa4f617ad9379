package sim

import (
	"cmp"
	"fmt"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
)

// Program is how a simulated job behaves. The services never see it.
type Program struct {
	// Work is the running time that it needs, and ExitCode its status at the end.
	Work     time.Duration
	ExitCode int

	// SavesOnNotice keeps all the work done before a notice, unless the grace is shorter than StopDelay.
	SavesOnNotice bool
	// SavesEvery keeps, and reports, the work done at each multiple of this.
	SavesEvery time.Duration
	// StopDelay is how long it takes to exit after a notice. It makes no progress meanwhile.
	StopDelay time.Duration
	// ResumeDelay is how long each attempt but the first holds its GPUs before it makes progress.
	ResumeDelay time.Duration

	// Workload, if set, gives it telemetry and a speed beside others.
	Workload *Workload

	// WarmUp is how long a replica takes to become ready.
	WarmUp time.Duration

	// Unkillable outlives even a kill. Unlaunchable makes every attempt a fault of its node.
	Unkillable, Unlaunchable bool
}

// Run is one unbroken run of a job.
type Run struct {
	Job        api.JobID
	Attempt    int
	Start, End time.Time
	// Members says when each node began its part. All end together.
	Members []Member
	// GPUs are named like n3/0.
	GPUs []string
	// Lost is the work that this run did and the next must do again.
	Lost time.Duration
	// Finished says that the program did all of its work, and PowerCut that one of its nodes lost power first.
	Finished, PowerCut bool

	// Service is set for a replica. It got traffic from Ready, which is zero if it never did, until Withdrawn.
	Service          string
	Ready, Withdrawn time.Time
}

// Member is one node's part of a run.
type Member struct {
	Node  string
	GPUs  int
	Start time.Time
}

// execution is a program and what it has saved.
type execution struct {
	Program
	saved   time.Duration
	resumed bool
	current *process
}

// process is an attempt. A gang's members work as one: all start together, and a notice to one stops the work of all.
type process struct {
	id      event.AttemptID
	program *execution
	members []*agent
	run     Run
	working time.Time     // when it begins to make progress
	base    time.Duration // the work done by then
	stopped bool
	exit    *event.Exit
	// powerless is the member whose power cut ended it.
	powerless *agent

	gpu     string // its first
	partner *process
	speed   float64
	paces   int // counts the changes of speed, each of which outdates its timers
}

// done is the work that it has done by a time.
func (p *process) done(at time.Time) time.Duration {
	return p.base + scaled(max(0, at.Sub(p.working)), p.speed)
}

// scaled is exact at full speed, however long the time.
func scaled(d time.Duration, factor float64) time.Duration {
	if factor == 1 {
		return d
	}
	return time.Duration(float64(d) * factor)
}

// join starts a member, and the work once all have started.
func (c *Cluster) join(a *agent, assignment api.Assignment) *process {
	id, program := event.Assigned(assignment), c.programs[assignment.Job]
	if program.current == nil || program.current.id != id {
		program.current = &process{id: id, program: program, speed: 1, run: Run{Job: id.Job, Attempt: id.Attempt, Start: c.now, Service: assignment.Service}}
	}
	p := program.current
	p.members, p.run.Members = append(p.members, a), append(p.run.Members, Member{a.node, len(assignment.GPUs), c.now})
	for _, uuid := range assignment.GPUs {
		p.run.GPUs = append(p.run.GPUs, fmt.Sprint(a.node, "/", a.index[uuid]))
	}
	if len(assignment.GPUs) > 0 {
		p.gpu = assignment.GPUs[0]
	}
	if host := c.besideOn(a, assignment); host != nil {
		c.setPartner(host, p)
		c.setPartner(p, host)
	}
	c.report(a, &event.AttemptStarted{OnNode: a.on(), AttemptID: id})
	if assignment.Service != "" {
		c.warmUp(a, p)
	}
	if p.exit != nil {
		c.reportExit(a, id, *p.exit)
	} else if len(p.members) == max(1, assignment.Gang.Size) && !p.stopped {
		c.work(p)
	}
	return p
}

func (c *Cluster) work(p *process) {
	program := p.program
	p.working, p.base = c.now, program.saved
	if program.resumed {
		p.working = c.now.Add(program.ResumeDelay)
	}
	program.resumed = true
	c.schedule(p)
}

// schedule sets a process's timers for its present speed.
func (c *Cluster) schedule(p *process) {
	program := p.program
	if p.paces++; program.Workload != nil {
		c.measure(p.members[0], 0)
		c.measure(p.members[0], p.working.Sub(c.now))
	}
	c.whenDone(p, program.Work, func() {
		p.run.Finished = true
		c.end(p, event.Exit{Code: program.ExitCode})
	})
	c.saveNext(p)
}

// whenDone acts when the process has done that much work, unless it has been stopped.
func (c *Cluster) whenDone(p *process, work time.Duration, act func()) {
	pace := p.paces
	c.after(p.working.Sub(c.now)+scaled(work-p.base, 1/p.speed), func() {
		if !p.stopped && p.paces == pace {
			act()
		}
	})
}

func (c *Cluster) saveNext(p *process) {
	every := p.program.SavesEvery
	if every <= 0 {
		return
	}
	if next := (p.program.saved/every + 1) * every; next < p.program.Work {
		c.whenDone(p, next, func() {
			p.program.saved = next
			c.report(p.members[0], &event.AttemptProgressed{OnNode: p.members[0].on(), AttemptID: p.id, CheckpointAge: new(api.Duration)})
			c.saveNext(p)
		})
	}
}

func (c *Cluster) stop(p *process, notice api.Notice) {
	if p.stopped || p.exit != nil {
		return
	}
	p.stopped = true
	program, done := p.program, p.program.saved
	if !p.working.IsZero() {
		done = p.done(c.now)
	}
	killed := program.StopDelay > notice.Grace.Std() || notice.Signal == "SIGKILL"
	if program.SavesOnNotice && !killed {
		program.saved = done
	}
	p.run.Lost = max(0, done-program.saved)
	if !program.Unkillable {
		c.after(min(program.StopDelay, notice.Grace.Std()), func() { c.end(p, event.Exit{Code: 143, Stopped: true, Killed: killed}) })
	}
}

func (c *Cluster) end(p *process, exit event.Exit) {
	if p.exit != nil { // a power cut ended its grace
		return
	}
	p.stopped, p.exit, p.run.End, p.run.PowerCut = true, &exit, c.now, p.powerless != nil
	if p.partner != nil {
		c.setPartner(p.partner, nil)
	}
	if job := c.state.Job(p.id.Job); job != nil && job.Replica != nil {
		p.run.Withdrawn = cmp.Or(job.Replica.Withdrawn, c.now)
	}
	if c.OnRun != nil {
		c.OnRun(p.run)
	}
	for _, a := range p.members {
		if a == p.powerless {
			c.reportExit(a, p.id, event.Exit{Fault: true, Detail: "the node restarted"})
		} else {
			c.reportExit(a, p.id, exit)
		}
	}
}
