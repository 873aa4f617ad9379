// Package event defines what the log holds. There is a file for each writer, and each kind of event has one writer.
//
// Stored events must stay readable for ever: add fields and kinds, but never change what one means.
package event

import (
	"reflect"
	"slices"
	"strings"
	"time"
)

// Version is the format that this release writes. It rises when a reader that skipped what is new would go wrong.
const Version = 3

// Event is a pointer to one of this package's event structs.
type Event interface{ Head() *Header }

// Header starts every event.
type Header struct {
	Type    string    `json:"type"`
	Version int       `json:"v"`
	Time    time.Time `json:"time"`

	// The log supplies these when it is read.
	Seq    uint64 `json:"-"`
	Writer Writer `json:"-"`
	// Trace is nil unless its writer exports spans.
	Trace *Trace `json:"-"`
}

// Head implements [Event].
func (h *Header) Head() *Header { return h }

// Skipped stands for a stored message that is no event, so that readers still account for its place.
type Skipped struct {
	Header
	Cause error
}

// Writer is a service, or one node's agent.
type Writer string

// The writers.
const (
	Admission   Writer = "admission"
	Solver      Writer = "solver"
	Preemption  Writer = "preemption"
	Forecaster  Writer = "forecaster"
	Reclamation Writer = "reclamation"
	Chargeback  Writer = "chargeback"
	anyAgent    Writer = "agent"
)

// Agent is the writer for a node.
func Agent(node string) Writer { return anyAgent + "-" + Writer(node) }

// Node is the node whose agent w is, if it is one.
func (w Writer) Node() (string, bool) { return strings.CutPrefix(string(w), string(Agent(""))) }

// Kind ties an event's name to its struct and its writer.
type Kind struct {
	Name   string
	Writer Writer
	Type   reflect.Type
}

// Kinds lists every event.
var Kinds = slices.Concat(coreKinds, upkeepKinds, sharingKinds, dataKinds, chargebackKinds, credentialKinds)

var coreKinds = []Kind{
	{"cluster.configured", Admission, reflect.TypeFor[Configured]()},
	{"cluster.mended", Admission, reflect.TypeFor[ClusterMended]()},
	{"scheduling.paused", Admission, reflect.TypeFor[Paused]()},
	{"guarantee.granted", Admission, reflect.TypeFor[Granted]()},
	{"guarantee.revoked", Admission, reflect.TypeFor[Revoked]()},
	{"service.applied", Admission, reflect.TypeFor[ServiceApplied]()},
	{"service.deleted", Admission, reflect.TypeFor[ServiceDeleted]()},
	{"demand.imported", Admission, reflect.TypeFor[DemandImported]()},
	{"job.admitted", Admission, reflect.TypeFor[JobAdmitted]()},
	{"job.rejected", Admission, reflect.TypeFor[JobRejected]()},
	{"job.duplicate", Admission, reflect.TypeFor[JobDuplicate]()},
	{"job.cancelling", Admission, reflect.TypeFor[JobCancelling]()},
	{"job.changed", Admission, reflect.TypeFor[JobChanged]()},
	{"request.rejected", Admission, reflect.TypeFor[RequestRejected]()},
	{"job.predicted", Forecaster, reflect.TypeFor[JobPredicted]()},
	{"demand.observed", Forecaster, reflect.TypeFor[DemandObserved]()},
	{"service.forecast", Forecaster, reflect.TypeFor[ServiceForecast]()},
	{"allocation", Solver, reflect.TypeFor[Allocation]()},
	{"job.waiting", Solver, reflect.TypeFor[JobWaiting]()},
	{"job.reserved", Solver, reflect.TypeFor[JobReserved]()},
	{"attempt.displaced", Solver, reflect.TypeFor[AttemptDisplaced]()},
	{"service.reserved", Solver, reflect.TypeFor[ServiceReserved]()},
	{"replica.added", Solver, reflect.TypeFor[ReplicaAdded]()},
	{"replica.retired", Solver, reflect.TypeFor[ReplicaRetired]()},
	{"attempt.stopping", Preemption, reflect.TypeFor[AttemptStopping]()},
	{"job.requeued", Preemption, reflect.TypeFor[JobRequeued]()},
	{"job.finished", Preemption, reflect.TypeFor[JobFinished]()},
	{"node.judged", Reclamation, reflect.TypeFor[NodeJudged]()},
	{"gpus.cordoned", Reclamation, reflect.TypeFor[GPUsCordoned]()},
	{"node.registered", anyAgent, reflect.TypeFor[NodeRegistered]()},
	{"node.left", anyAgent, reflect.TypeFor[NodeLeft]()},
	{"attempt.started", anyAgent, reflect.TypeFor[AttemptStarted]()},
	{"attempt.progressed", anyAgent, reflect.TypeFor[AttemptProgressed]()},
	{"replica.probed", anyAgent, reflect.TypeFor[ReplicaProbed]()},
	{"attempt.exited", anyAgent, reflect.TypeFor[AttemptExited]()},
	{"checkpoint.lost", anyAgent, reflect.TypeFor[CheckpointLost]()},
	{"request.repeated", Admission, reflect.TypeFor[RequestRepeated]()},
}

var kindByName, kindByType = func() (map[string]Kind, map[reflect.Type]Kind) {
	byName, byType := map[string]Kind{}, map[reflect.Type]Kind{}
	for _, kind := range Kinds {
		byName[kind.Name], byType[reflect.PointerTo(kind.Type)] = kind, kind
	}
	return byName, byType
}()

// Stamp fills in the header of an event that is about to be appended.
func Stamp(e Event, writer Writer, now time.Time) {
	*e.Head() = Header{Type: kindByType[reflect.TypeOf(e)].Name, Version: Version, Time: now.UTC(), Writer: writer}
}
