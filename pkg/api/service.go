package api

import "time"

// FirstReplica is the id of a cluster's first replica. Replicas run as jobs do, and take their ids from here on.
const FirstReplica JobID = 1_000_000_001

// ServiceSpec is a real-time inference service. An administrator, or a member of a team that may use tier 1,
// publishes it to [ServiceApplySubject]. Name, Command and Max are required.
type ServiceSpec struct {
	Basis
	Name string `json:"name"`
	Team string `json:"team,omitempty"`
	Replica
	// Min and Max bound the number of replicas. Min defaults to 1, and must fit the team's guarantee.
	Min *int `json:"min,omitempty"`
	Max int  `json:"max"`
	// Capacity is the demand that one replica serves. It defaults to 1.
	Capacity float64 `json:"capacity,omitempty"`
	// Reserve is "forecast", the default, or "peak" to run Max replicas at all times.
	Reserve string `json:"reserve,omitempty"`
	// Floors raise Min for known events. Those that "allot service floor" has set stay if this is left out.
	Floors []Floor `json:"floors,omitzero"`

	// WarmUp is how long a replica takes to become ready, until that has been measured. It defaults to 2m.
	WarmUp *Duration `json:"warm_up,omitempty"`
	// ReadyTimeout is how long a replica may be not ready before it is replaced. It defaults to 15m.
	ReadyTimeout Duration `json:"ready_timeout,omitempty"`
	// Drain is the time between a replica's leaving the endpoints and its signal to stop. It defaults to 30s.
	Drain *Duration `json:"drain,omitempty"`
	// MaxMoves bounds the replicas that are replaced in one step while they serve. The default is no bound.
	MaxMoves int `json:"max_moves,omitempty"`
	// MaxPerNode spreads the replicas.
	MaxPerNode int `json:"max_per_node,omitempty"`
	// DedicatedNodes run this service and nothing else, and it runs nowhere else.
	DedicatedNodes []string `json:"dedicated_nodes,omitempty"`
	// Route is a Traefik rule, like Host(`llm.example`). The default takes the path prefix /NAME, and strips it.
	Route string `json:"route,omitempty"`

	Demand Demand `json:"demand,omitzero"`
}

// ReservePeak is the [ServiceSpec.Reserve] that ignores demand.
const ReservePeak = "peak"

// Replica is what each of a service's replicas runs. A change to it is rolled out, one replica at a time.
type Replica struct {
	// Command must listen on the port in $PORT. In its arguments, {port} stands for that too.
	Command []string `json:"command"`
	Dir     string   `json:"dir,omitempty"`
	// GPUs, all on one node, defaults to 1.
	GPUs      *float64 `json:"gpus,omitempty"`
	GPUModels []string `json:"gpu_models,omitempty"`
	Container
	// Data, such as its weights, is copied to a node before a replica starts there.
	Data []Dataset `json:"data,omitempty"`
	// Readiness is a path that answers GET with a 2xx status once the replica can serve.
	// Without one, accepting a connection is enough.
	Readiness string `json:"readiness,omitempty"`
	// Grace is the time between SIGTERM and the kill. It defaults to 30s.
	Grace *Duration `json:"grace,omitempty"`
}

// Floor is a least number of replicas for a time.
type Floor struct {
	From     time.Time `json:"from"`
	Until    time.Time `json:"until"`
	Replicas int       `json:"replicas"`
}

// Demand says where a service's demand comes from, and how it is forecast.
type Demand struct {
	// Source is "nats", the default, for values published to [DemandSubject]; "prometheus"; or "replicas".
	Source DemandSource `json:"source,omitempty"`
	// URL and Query are for Prometheus. QueueQuery optionally counts the requests that wait.
	URL        string `json:"url,omitempty"`
	Query      string `json:"query,omitempty"`
	QueueQuery string `json:"queue_query,omitempty"`
	// Path, Metrics and QueueMetric are for the replicas' own metrics, and default to vLLM's.
	// The metrics are summed; a counter among them counts by its rate per second.
	Path        string   `json:"path,omitempty"`
	Metrics     []string `json:"metrics,omitempty"`
	QueueMetric string   `json:"queue_metric,omitempty"`

	// Unserved is the share of demand that may go unserved. It defaults to 0.01.
	Unserved float64 `json:"unserved,omitempty"`
	// Step is the grain of the forecast, and defaults to 5m.
	Step Duration `json:"step,omitempty"`
	// Day is the length of the daily season. Anything but 24h is for trying a service out in compressed time.
	Day Duration `json:"day,omitempty"`
}

// DemandSource is where demand is measured.
type DemandSource string

// The sources of demand.
const (
	FromNATS       DemandSource = "nats"
	FromPrometheus DemandSource = "prometheus"
	FromReplicas   DemandSource = "replicas"
)

// DemandSample is a service's demand now, in the unit of its capacity.
type DemandSample struct {
	Value float64 `json:"value"`
	// Queue is the number of requests that wait, if that is known.
	Queue float64 `json:"queue,omitempty"`
}

// DemandHistory is past demand for a service's forecast to learn from. Publish it, oldest part first,
// to [ServiceImportSubject].
type DemandHistory struct {
	Service string `json:"service"`
	// Values begin at From, and are Every apart. A null is a gap.
	From   time.Time  `json:"from"`
	Every  Duration   `json:"every"`
	Values []*float64 `json:"values"`
}

// ServiceName names a service, to delete it or to ask about it.
type ServiceName struct {
	Name string `json:"name"`
}

// Level is the number of replicas that should be ready from a time on.
type Level struct {
	From     time.Time `json:"from"`
	Replicas int       `json:"replicas"`
}

// Service is a service's state.
type Service struct {
	Name string `json:"name"`
	Team string `json:"team"`
	// Spec is given for a single service, to those who may change it.
	Spec *ServiceSpec `json:"spec,omitempty"`
	// Revision counts the changes to its [Replica]. Rollout says how the latest is getting on, until it is done.
	Revision int    `json:"revision"`
	Rollout  string `json:"rollout,omitempty"`
	Deleting bool   `json:"deleting,omitempty"`

	Demand float64 `json:"demand"`
	Wanted int     `json:"wanted"`
	Ready  int     `json:"ready"`
	GPUs   float64 `json:"gpus"`
	// WarmUp is as measured, once a replica has become ready.
	WarmUp Duration `json:"warm_up"`
	Alerts []string `json:"alerts,omitempty"`
	// Capacity is the demand that one replica serves.
	Capacity float64 `json:"capacity"`
	// Past, Curve and Replicas are given for a single service.
	Past     []Served       `json:"past,omitempty"`
	Curve    []Level        `json:"curve,omitempty"`
	Replicas []ReplicaState `json:"replicas,omitempty"`
}

// Served is a step of a service's past.
type Served struct {
	From   time.Time `json:"from"`
	Until  time.Time `json:"until"`
	Demand float64   `json:"demand"`
	// Ready replicas there were at its end.
	Ready int `json:"ready"`
}

// ReplicaState is one replica. Its id serves where a job's does.
type ReplicaState struct {
	ID       JobID `json:"id"`
	Revision int   `json:"revision"`
	// State is pending, warming, ready, draining or stopping.
	State   string `json:"state"`
	Node    string `json:"node,omitempty"`
	Address string `json:"address,omitempty"`
	Reason  string `json:"reason,omitempty"`
}

// Services is a list of them.
type Services struct {
	Services []Service `json:"services"`
}

// Endpoints are the replicas of a service that should get traffic now.
type Endpoints struct {
	Service   string     `json:"service"`
	Endpoints []Endpoint `json:"endpoints"`
}

// Endpoint is where a ready replica listens.
type Endpoint struct {
	Replica JobID  `json:"replica"`
	Node    string `json:"node"`
	// Address is HOST:PORT.
	Address string `json:"address"`
}
