package sim

import (
	"cmp"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/wire/op"
)

// Serve applies a service whose new replicas behave as the program says. With no Work they run until they are stopped.
func (c *Cluster) Serve(user string, spec api.ServiceSpec, program Program) error {
	if spec.Command == nil {
		spec.Command = []string{"replica"}
	}
	answer, err := Request(c, user, op.ApplyService, spec)
	if err == nil {
		c.replicas[answer.Head().Seq] = program
	}
	return err
}

// programOf is nil for a job that has finished.
func (c *Cluster) programOf(a api.Assignment) *execution {
	if a.Service != "" && c.programs[a.Job] == nil && c.state.Job(a.Job) != nil {
		program := c.replicas[a.Admitted]
		program.Work = cmp.Or(program.Work, 100*365*24*time.Hour)
		c.programs[a.Job] = &execution{Program: program}
	}
	return c.programs[a.Job]
}

func (c *Cluster) warmUp(a *agent, p *process) {
	c.after(p.program.WarmUp, func() {
		if !p.stopped && p.exit == nil {
			p.run.Ready = c.now
			c.report(a, &event.ReplicaProbed{OnNode: a.on(), AttemptID: p.id, Ready: true, Address: a.node})
		}
	})
}
