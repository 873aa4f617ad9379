package main

import (
	"reflect"
	"slices"

	"github.com/allotproject/allot/lab/scenario"
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/model/event"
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

func catalogue() []entry { return slices.Concat(filesAndMessages(), events(), queries()) }

func received[T any](folder, name, subject string) entry {
	return entry{folder: folder, name: name, goType: reflect.TypeFor[T](), input: true, subject: subject}
}

func sent[T any](folder, name, subject string) entry {
	return entry{folder: folder, name: name, goType: reflect.TypeFor[T](), subject: subject}
}

func filesAndMessages() []entry {
	return []entry{
		received[api.JobSpec]("files", "job", api.SubmitSubject(user)),
		received[cluster.Config]("files", "cluster", api.ConfigSubject(user)),
		received[api.ServiceSpec]("files", "service", api.ServiceApplySubject(user)),
		received[scenario.File]("files", "scenario", ""),
		sent[scenario.Result]("files", "scenario-result", ""),
		received[api.Cancel]("messages", "cancel", api.CancelSubject(user)),
		received[api.Change]("messages", "change", api.ChangeSubject(user)),
		received[api.Extend]("messages", "extend", api.ExtendSubject(user)),
		received[api.Cordon]("messages", "cordon", api.CordonSubject(user)),
		received[api.Maintenance]("messages", "maintenance", api.MaintenanceSubject(user)),
		received[api.CloseMonth]("messages", "close", api.CloseSubject(user)),
		received[api.Adjustment]("messages", "adjust", api.AdjustSubject(user)),
		received[api.Grant]("messages", "grant", api.GrantSubject(user)),
		received[api.Revoke]("messages", "revoke", api.RevokeSubject(user)),
		received[api.IssueCredential]("messages", "issue-credential", api.IssueCredentialSubject(user)),
		received[api.RevokeCredential]("messages", "revoke-credential", api.RevokeCredentialSubject(user)),
		received[api.Pause]("messages", "pause", api.PauseSubject(user)),
		received[api.ServiceName]("messages", "delete-service", api.ServiceDeleteSubject(user)),
		received[api.DemandHistory]("messages", "demand-history", api.ServiceImportSubject(user)),
		received[api.DemandSample]("messages", "demand", api.DemandSubject("{service}")),
		sent[api.Endpoints]("messages", "endpoints", api.EndpointsSubject("{service}")),
		sent[api.Plan]("messages", "plan", api.PlanSubject),
	}
}

func events() (entries []entry) {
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
	return entries
}

func queries() []entry {
	return slices.Concat(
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
	)
}

func query[Request, Result any](name api.Query) []entry {
	request := received[Request]("queries", string(name)+".request", api.QuerySubject(user, name))
	request.reply = string(name) + ".reply"
	return []entry{request, sent[api.Reply[Result]]("queries", request.reply, "")}
}
