package state

import (
	"slices"
	"strings"
	"time"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/pkg/api"
)

// A rollout stops when this many of its replicas have failed.
const rolloutFailures = 3

// Service is a real-time inference service. Its replicas are jobs.
type Service struct {
	api.ServiceSpec
	User     string
	Deleting bool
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

// Replica is what a job has in addition when it is one of a service's.
type Replica struct {
	Service  string
	Revision int
	For      time.Time // when it was wanted ready
	Until    time.Time // when it is planned to have stopped; zero if that is not in sight
	Address  string
	Ready    bool
	Proved   bool      // it has been ready
	Unready  time.Time // since when it has not been, if it has been
	Retired  event.Retirement
	// Withdrawn is when it was retired or displaced, and so left the endpoints for good.
	Withdrawn time.Time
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

// Replicas lists a service's, those that run before those that wait.
func (s *State) Replicas(service string) (replicas []*Job) {
	for _, jobs := range []Jobs{s.Running, s.Waiting} {
		first, _ := jobs.Search(api.FirstReplica)
		for _, job := range jobs[first:] {
			if job.Replica.Service == service {
				replicas = append(replicas, job)
			}
		}
	}
	return replicas
}

// Serving reports whether a job is a replica that should get traffic.
func (s *State) Serving(job *Job) bool {
	return job.Replica != nil && job.Replica.Ready && job.Replica.Withdrawn.IsZero() && job.Attempt != nil &&
		!job.Attempt.Ending() && !job.Attempt.Over() && s.Nodes.Find(job.Attempt.Members[0].Node).State != api.NodeLeft
}

// Endpoints lists where a service's traffic should go. A silent node stays in until it is lost, since it may be only
// its agent that is down.
func (s *State) Endpoints(service string) api.Endpoints {
	list := api.Endpoints{Service: service, Endpoints: []api.Endpoint{}}
	for _, job := range s.Replicas(service) {
		if s.Serving(job) {
			list.Endpoints = append(list.Endpoints, api.Endpoint{Replica: job.ID, Node: job.Attempt.Members[0].Node, Address: job.Replica.Address})
		}
	}
	return list
}

// foldService folds the events about replicas, and reports whether e was one.
func (s *State) foldService(e event.Event) bool {
	switch e := e.(type) {
	case *event.ServiceReserved:
		s.reservePlaces(e)
	case *event.ReplicaAdded:
		s.addReplica(e)
	case *event.ReplicaProbed:
		s.probe(e)
	case *event.ReplicaRetired:
		s.retire(e)
	default:
		return false
	}
	return true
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
	v.ServiceSpec, v.User, v.Deleting, v.Failures = spec, e.User, false, 0
	if e.Revision != v.Latest.Number {
		v.Latest = Revision{Number: e.Revision, Applied: e.Seq, Terms: e.Terms()}
	}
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

func (s *State) addReplica(e *event.ReplicaAdded) {
	v := s.Services.Find(e.Service)
	if e.Replica <= max(s.LastReplica, api.FirstReplica-1) {
		return
	}
	if s.LastReplica = e.Replica; v == nil {
		return
	}
	revision := v.Revision(e.Revision)
	job := &Job{
		ID: e.Replica, Terms: revision.Terms, User: v.User, Admitted: revision.Applied, Submitted: e.Time,
		Replica: &Replica{Service: v.Name, Revision: revision.Number, For: e.For},
	}
	if place := e.Place; place != nil {
		if i := slices.IndexFunc(v.Places, place.Equal); i >= 0 {
			v.Places = slices.Delete(slices.Clone(v.Places), i, i+1)
		}
		job.Replica.Until = place.Until
		job.Reservation = &Reservation{Since: e.Time, Reservation: event.Reservation{
			Purpose: event.Placed, Start: e.Time, Parts: []event.Part{{Node: place.Node, GPUs: job.GPUs}},
		}}
	}
	s.enqueue(job)
}

func (s *State) probe(e *event.ReplicaProbed) {
	job := s.attempting(e.AttemptID)
	if job == nil || job.Replica == nil || job.Replica.Ready == e.Ready {
		return
	}
	r, v := job.Replica, s.Services.Find(job.Replica.Service)
	if e.Ready && !r.Proved {
		// One slow start counts at once, and is forgotten over the next few.
		took := e.Time.Sub(job.Attempt.Allocated)
		v.Measured = max(took, (3*v.Measured+took)/4)
		if r.Revision == v.Latest.Number {
			v.Proven = v.Latest
		}
	}
	r.Ready, r.Proved, r.Address, r.Unready = e.Ready, true, e.Address, e.Time
}

func (s *State) retire(e *event.ReplicaRetired) {
	job := s.Job(e.Replica)
	if job == nil || job.Replica == nil || job.Replica.Retired != "" {
		return
	}
	v := s.Services.Find(job.Replica.Service)
	job.Replica.Retired = e.Why
	s.withdraw(job)
	if job.Attempt != nil && !job.Attempt.Ending() {
		job.Attempt.Cause = event.Retired
	}
	switch e.Why {
	case event.Replaced:
		recent := slices.DeleteFunc(slices.Clone(v.Moves), func(t time.Time) bool { return e.Time.Sub(t) >= v.Demand.Step.Std() })
		v.Moves = append(slices.Clip(recent), e.Time)
	case event.Unready:
		s.noteFailure(job, "it was not ready within "+v.ReadyTimeout.String())
		if job.Replica.Revision == v.Latest.Number {
			v.Latest.Failures = rolloutFailures // waiting that long twice more would prove nothing
		}
	}
}

func (s *State) withdraw(job *Job) {
	if job.Replica != nil && job.Replica.Withdrawn.IsZero() {
		job.Replica.Withdrawn = s.Time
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

func (s *State) replicaFinished(job *Job, e *event.JobFinished) {
	if e.State == api.Failed {
		s.noteFailure(job, e.Reason)
	}
	s.forgetIfDeleted(s.Services.Find(job.Replica.Service))
}
