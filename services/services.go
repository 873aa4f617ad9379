// Package services lists the services, for the two things that wire them all together: a live cluster and the simulator.
package services

import (
	"context"
	"slices"

	"github.com/allotproject/allot/pkg/log/desk"
	"github.com/allotproject/allot/pkg/log/runner"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/services/admission"
	"github.com/allotproject/allot/services/chargeback"
	"github.com/allotproject/allot/services/forecaster"
	"github.com/allotproject/allot/services/gateway"
	"github.com/allotproject/allot/services/preemption"
	"github.com/allotproject/allot/services/reclamation"
	"github.com/allotproject/allot/services/solver"
)

// Service is one part of the control plane.
type Service struct {
	Name event.Writer
	Does string
	Run  func(context.Context, runner.Env) error
	// NewCore is nil for a service that the simulator does without.
	NewCore func() runner.Core
}

// Services are in the order in which the simulator lets them decide.
var Services = []Service{
	{event.Admission, "Check requests and give jobs their ids", withDesk(admission.Run), admission.NewCore},
	{event.Forecaster, "Predict runtimes, demand, and how jobs slow each other", forecaster.Run, forecaster.NewCore},
	{event.Reclamation, "Take back idle GPUs, and notice sick and lost nodes", withDesk(reclamation.Run), reclamation.NewCore},
	{event.Preemption, "Decide how every attempt ends", withDesk(preemption.Run), preemption.NewCore},
	{event.Solver, "Decide which job gets which GPUs", solver.Run, solver.NewCore},
	{event.Chargeback, "Keep the ledger, statements and budgets", chargeback.Run, nil},
	{"gateway", "Answer questions, and serve the HTTP API and the console", gateway.Run, nil},
}

// withDesk has one of [access.Keyholders] serve the nodes too.
func withDesk(run func(context.Context, runner.Env) error) func(context.Context, runner.Env) error {
	return func(ctx context.Context, env runner.Env) error {
		env.Tasks = append(slices.Clip(env.Tasks), desk.Serve)
		return run(ctx, env)
	}
}
