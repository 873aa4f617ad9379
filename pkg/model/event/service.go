package event

import (
	"time"

	"github.com/allotproject/allot/pkg/api"
)

// ServiceApplied (by admission) creates or changes a service. Its spec has every default filled in.
type ServiceApplied struct {
	Header
	Answer
	Service api.ServiceSpec `json:"service"`
	// Account is the Unix account that the configuration maps its user to, if any.
	Account string `json:"account,omitempty"`
	// Revision rises when the replicas have to be replaced.
	Revision int `json:"revision"`
}

// Terms are those of each replica.
func (e *ServiceApplied) Terms() Terms {
	spec := e.Service
	return Terms{
		Name: spec.Name, Team: spec.Team, GPUs: int(*spec.GPUs), GPUModels: spec.GPUModels, Kind: api.Inference,
		Tier: api.Production, Priority: 5, Preemptible: true, Notice: api.Notice{Signal: "SIGTERM", Grace: *spec.Grace},
		Needs: api.Needs{Data: spec.Data},
	}
}

// ServiceDeleted (by admission) has a service's replicas drained and stopped. It is gone when they are.
type ServiceDeleted struct {
	Header
	Answer
	api.ServiceName
}

// DemandImported (by admission) gives the forecaster some history.
type DemandImported struct {
	Header
	Answer
	api.DemandHistory
}

// ServiceForecast (by the forecaster) replaces a service's curve. The last level holds until there is another.
type ServiceForecast struct {
	Header
	Service string `json:"service"`
	// Curve is the replicas that demand needs, margin and damping included, before the service's bounds are applied.
	Curve []api.Level `json:"curve"`
	// Demand is the latest seen.
	Demand float64 `json:"demand"`
	// Alert says what is wrong with the source of demand, if anything.
	Alert string `json:"alert,omitempty"`
}

// ServiceReserved (by the solver) replaces the places that are promised to a service's future replicas.
type ServiceReserved struct {
	Header
	Service string  `json:"service"`
	Places  []Place `json:"places"`
	// Until gives the time up to which each of its running replicas is needed.
	Until []ReplicaUntil `json:"until,omitempty"`
}

// Place is one replica's GPUs on a node, from the start of its warm-up to the end of its drain.
type Place struct {
	Node  string    `json:"node"`
	From  time.Time `json:"from"`
	Until time.Time `json:"until"`
}

// ReplicaUntil is when a replica is planned to have stopped.
type ReplicaUntil struct {
	Replica api.JobID `json:"replica"`
	Until   time.Time `json:"until"`
}

// ReplicaAdded (by the solver) makes a job that runs one replica.
type ReplicaAdded struct {
	Header
	Service  string    `json:"service"`
	Replica  api.JobID `json:"replica"`
	Revision int       `json:"revision"`
	// For is when it should be ready.
	For time.Time `json:"for"`
	// Place is the promise that it takes up, if any.
	Place *Place `json:"place,omitempty"`
}

// ReplicaRetired (by the solver) takes a replica out of the endpoints. It is stopped once it has drained.
type ReplicaRetired struct {
	Header
	Replica api.JobID  `json:"replica"`
	Why     Retirement `json:"why"`
}

// Retirement is why a replica goes.
type Retirement string

// The retirements.
const (
	Surplus  Retirement = "surplus"
	Replaced Retirement = "replaced"
	Unready  Retirement = "unready"
)

// ReplicaProbed (by an agent) says that a replica has begun or ceased to pass its readiness check.
type ReplicaProbed struct {
	Header
	OnNode
	AttemptID
	Ready bool `json:"ready"`
	// Address is HOST:PORT.
	Address string `json:"address"`
}

// Equal reports whether two places are the same.
func (p Place) Equal(other Place) bool {
	return p.Node == other.Node && p.From.Equal(other.From) && p.Until.Equal(other.Until)
}
