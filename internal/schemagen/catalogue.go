package main

import (
	"reflect"

	"github.com/allotproject/allot/internal/cluster"
	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/scenario"
	"github.com/allotproject/allot/pkg/api"
)

// entry is one schema, and the subject that carries it if it is a message.
type entry struct {
	folder, name string
	goType       reflect.Type
	input        bool
	subject      string
	reply        string // the name of the entry that answers it
}

func (e entry) path() string { return e.folder + "/" + e.name + ".json" }

type nothing struct{}

const user = "{user}"

func catalogue() []entry {
	entries := []entry{
		{folder: "files", name: "job", goType: reflect.TypeFor[api.JobSpec](), input: true, subject: api.SubmitSubject(user)},
		{folder: "files", name: "cluster", goType: reflect.TypeFor[cluster.Config](), input: true, subject: api.ConfigSubject(user)},
		{folder: "files", name: "service", goType: reflect.TypeFor[api.ServiceSpec](), input: true, subject: api.ServiceApplySubject(user)},
		{folder: "files", name: "scenario", goType: reflect.TypeFor[scenario.File](), input: true},
		{folder: "files", name: "scenario-result", goType: reflect.TypeFor[scenario.Result]()},
		{folder: "messages", name: "cancel", goType: reflect.TypeFor[api.Cancel](), input: true, subject: api.CancelSubject(user)},
		{folder: "messages", name: "change", goType: reflect.TypeFor[api.Change](), input: true, subject: api.ChangeSubject(user)},
		{folder: "messages", name: "extend", goType: reflect.TypeFor[api.Extend](), input: true, subject: api.ExtendSubject(user)},
		{folder: "messages", name: "cordon", goType: reflect.TypeFor[api.Cordon](), input: true, subject: api.CordonSubject(user)},
		{folder: "messages", name: "maintenance", goType: reflect.TypeFor[api.Maintenance](), input: true, subject: api.MaintenanceSubject(user)},
		{folder: "messages", name: "close", goType: reflect.TypeFor[api.CloseMonth](), input: true, subject: api.CloseSubject(user)},
		{folder: "messages", name: "adjust", goType: reflect.TypeFor[api.Adjustment](), input: true, subject: api.AdjustSubject(user)},
		{folder: "messages", name: "grant", goType: reflect.TypeFor[api.Grant](), input: true, subject: api.GrantSubject(user)},
		{folder: "messages", name: "revoke", goType: reflect.TypeFor[api.Revoke](), input: true, subject: api.RevokeSubject(user)},
		{folder: "messages", name: "issue-credential", goType: reflect.TypeFor[api.IssueCredential](), input: true, subject: api.IssueCredentialSubject(user)},
		{folder: "messages", name: "revoke-credential", goType: reflect.TypeFor[api.RevokeCredential](), input: true, subject: api.RevokeCredentialSubject(user)},
		{folder: "messages", name: "pause", goType: reflect.TypeFor[api.Pause](), input: true, subject: api.PauseSubject(user)},
		{folder: "messages", name: "delete-service", goType: reflect.TypeFor[api.ServiceName](), input: true, subject: api.ServiceDeleteSubject(user)},
		{folder: "messages", name: "demand-history", goType: reflect.TypeFor[api.DemandHistory](), input: true, subject: api.ServiceImportSubject(user)},
		{folder: "messages", name: "demand", goType: reflect.TypeFor[api.DemandSample](), input: true, subject: api.DemandSubject("{service}")},
		{folder: "messages", name: "endpoints", goType: reflect.TypeFor[api.Endpoints](), subject: api.EndpointsSubject("{service}")},
		{folder: "messages", name: "plan", goType: reflect.TypeFor[api.Plan](), subject: api.PlanSubject},
	}
	for _, kind := range event.Kinds {
		subject := "allot.events." + kind.Name
		switch kind.Type {
		case reflect.TypeFor[event.Allocation]():
			subject = "allot." + event.AllocationTopic("{node}")
		case reflect.TypeFor[event.DataOrdered]():
			subject = "allot." + event.OrdersTopic("{node}")
		}
		entries = append(entries, entry{folder: "events", name: kind.Name, goType: kind.Type, subject: subject})
	}
	for _, pair := range [][]entry{
		query[api.OutcomeRequest, api.Outcome](api.QueryOutcome),
		query[api.JobsRequest, api.JobsPage](api.QueryJobs),
		query[api.JobRequest, api.Job](api.QueryJob),
		query[api.JobRequest, api.Explanation](api.QueryWhy),
		query[api.LogsRequest, api.LogsPage](api.QueryLogs),
		query[api.EnterRequest, api.Tunnel](api.QueryEnter),
		query[api.NodesRequest, api.NodesPage](api.QueryNodes),
		query[nothing, api.Teams](api.QueryTeams),
		query[nothing, cluster.Config](api.QueryConfig),
		query[api.JobSpec, api.Explanation](api.QueryPreview),
		query[nothing, api.Services](api.QueryServices),
		query[api.ServiceName, api.Service](api.QueryService),
		query[nothing, api.Session](api.QuerySession),
		query[api.CredentialsRequest, api.CredentialsPage](api.QueryCredentials),
		query[api.GridRequest, api.Grid](api.QueryGrid),
		query[api.JobRequest, api.Timeline](api.QueryTimeline),
		query[api.UsageRequest, api.Usage](api.QueryUsage),
		query[api.StatementRequest, api.Statement](api.QueryStatement),
		query[api.ReportRequest, api.QueueReport](api.QueryQueue),
		query[api.ReportRequest, api.EfficiencyReport](api.QueryEfficiency),
	} {
		entries = append(entries, pair...)
	}
	return entries
}

func query[Request, Result any](name api.Query) []entry {
	request, reply := string(name)+".request", string(name)+".reply"
	return []entry{
		{folder: "queries", name: request, goType: reflect.TypeFor[Request](), input: true, subject: api.QuerySubject(user, name), reply: reply},
		{folder: "queries", name: reply, goType: reflect.TypeFor[api.Reply[Result]]()},
	}
}
