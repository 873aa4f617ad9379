package state

import (
	"slices"
	"strings"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/edits"
	"github.com/allotproject/allot/pkg/model/event"
)

// A rollout stops when this many of its replicas have failed.
const rolloutFailures = 3

// Service is a real-time inference service. Its replicas are jobs.
type Service struct {
	api.ServiceSpec
	User     string
	Deleting bool
	Edits    edits.History
	// Latest is the revision to roll out, and Proven the last of which a replica became ready.
	Latest, Proven Revision

	Curve      []api.Level
	LastDemand float64
	Alert      string
	Places     []event.Place

	// Measured is how long replicas have lately taken to become ready, once one has.
	Measured time.Duration
	// Failures counts the replicas in a row that crashed or never became ready.
	Failures       int
	FailedRevision int
	FailedAt       time.Time
	LastFailure    string
	Moves          []time.Time // when replicas were last replaced while they served
}

// Revision is one version of what a service's replicas run.
type Revision struct {
	Number  int
	Applied uint64 // the log sequence of the event that has its command
	Terms   event.Terms
	User    string // who applied it
	Account string
	// Failures counts its replicas that failed before any was ready.
	Failures int
}

// Halted reports whether the latest revision has been given up on, in favour of one that is known to work.
func (v *Service) Halted() bool {
	return v.Proven.Number != 0 && v.Latest.Number != v.Proven.Number && v.Latest.Failures >= rolloutFailures
}

// Revision is the proven one if that has the number, and otherwise the latest.
func (v *Service) Revision(number int) Revision {
	if number == v.Proven.Number {
		return v.Proven
	}
	return v.Latest
}

// Warming is how long a replica takes to become ready.
func (v *Service) Warming() time.Duration {
	if v.Proven.Number != 0 {
		return v.Measured
	}
	return v.WarmUp.Std()
}

// Services is a set of services in the order of their names.
type Services []*Service

// Find returns nil if there is no such service.
func (services Services) Find(name string) *Service {
	if i, found := services.search(name); found {
		return services[i]
	}
	return nil
}

func (services Services) search(name string) (int, bool) {
	return slices.BinarySearchFunc(services, name, func(v *Service, name string) int { return strings.Compare(v.Name, name) })
}

func (s *State) applyService(e *event.ServiceApplied) {
	spec := e.Service
	if spec.Min == nil || spec.GPUs == nil || spec.Grace == nil || spec.WarmUp == nil || spec.Drain == nil {
		return
	}
	i, known := s.Services.search(spec.Name)
	if !known {
		s.Services = slices.Insert(s.Services, i, &Service{})
	}
	v := s.Services[i]
	v.edit(e)
	v.ServiceSpec, v.User, v.Deleting, v.Failures = spec, e.User, false, 0
	if e.Revision != v.Latest.Number {
		v.Latest = Revision{Number: e.Revision, Applied: e.Seq, Terms: e.Terms(), User: e.User, Account: e.Account}
	}
	s.forgetTroubles(v.Latest.DataNeeds()...)
	v.Latest.Failures = 0 // applying it again gives a halted rollout another try
}

func (s *State) forgetIfDeleted(v *Service) {
	if v.Deleting && len(s.Replicas(v.Name)) == 0 {
		s.Services = slices.DeleteFunc(s.Services, func(other *Service) bool { return other == v })
	}
}

func (s *State) reservePlaces(e *event.ServiceReserved) {
	if v := s.Services.Find(e.Service); v != nil {
		v.Places = e.Places
	}
	for _, planned := range e.Until {
		if job := s.Job(planned.Replica); job != nil && job.Replica != nil {
			job.Replica.Until = planned.Until
		}
	}
}

// failureMemory is how long after a failure the next still counts as following it.
const failureMemory = 10 * time.Minute

func (s *State) noteFailure(job *Job, reason string) {
	v := s.Services.Find(job.Replica.Service)
	if s.Time.Sub(v.FailedAt) > failureMemory+v.ReadyTimeout.Std() {
		v.Failures = 0
	}
	v.FailedRevision = job.Replica.Revision
	v.Failures, v.FailedAt, v.LastFailure = v.Failures+1, s.Time, reason
	if job.Replica.Revision == v.Latest.Number {
		v.Latest.Failures++
	}
}
