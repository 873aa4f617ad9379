package httpapi

import (
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/wire/rpc"
)

// Prefix starts the path of every route.
const Prefix = "/api/v1"

type nothing struct{}

// Routes are all there are. The OpenAPI document is generated from them.
var Routes = []Route{
	query[nothing, api.Session]("GET /session", "getSession", "Say who the token is for", api.QuerySession),
	signInRoute,
	single("DELETE /session", "signOut", "End the session whose token this is", signOut),
	query[api.CredentialsRequest, api.CredentialsPage]("GET /credentials", "listCredentials", "List a page of credentials", api.QueryCredentials),
	single("POST /credentials", "issueCredential", "Issue a credential, and show its token once", issueCredential),
	command[api.RevokeCredential]("POST /credentials/revoke", "revokeCredentials", "Revoke a credential, or all of a holder's", api.RevokeCredentialSubject),
	command[oneCredential]("DELETE /credentials/{credential}", "revokeCredential", "Revoke a credential", api.RevokeCredentialSubject),

	query[api.JobsRequest, api.JobsPage]("GET /jobs", "listJobs", "List a page of jobs", api.QueryJobs),
	command[api.JobSpec]("POST /jobs", "submitJob", "Submit a job", api.SubmitSubject),
	query[api.JobSpec, api.Explanation]("POST /jobs/preview", "previewJob", "Say how a job would fare, without submitting it", api.QueryPreview),
	command[api.Cancel]("POST /jobs/cancel", "cancelJobs", "Cancel several jobs", api.CancelSubject),
	command[api.Change]("POST /jobs/change", "changeJobs", "Hold, release or alter jobs", api.ChangeSubject),
	query[api.JobRequest, api.Job]("GET /jobs/{job}", "getJob", "Describe a job", api.QueryJob),
	command[oneJob]("DELETE /jobs/{job}", "cancelJob", "Cancel a job", api.CancelSubject),
	command[api.Extend]("POST /jobs/{job}/extend", "extendJob", "Put off a job's stop for idleness", api.ExtendSubject),
	query[oneJob, api.Explanation]("GET /jobs/{job}/why", "explainJob", "Say why a job waits or waited", api.QueryWhy),
	query[oneJob, api.Timeline]("GET /jobs/{job}/timeline", "getTimeline", "List what has happened to a job", api.QueryTimeline),
	query[api.LogsRequest, api.LogsPage]("GET /jobs/{job}/logs", "readOutput", "Read a page of a job's output", api.QueryLogs),
	stream("GET /jobs/{job}/output", "followOutput", "Follow a job's output, as events named output and then end", followOutput),
	upgrade("GET /jobs/{job}/tunnel", "enterJob", "Upgrade the connection to ssh, inside a running job", enter),

	query[api.GridRequest, api.Grid]("GET /grid", "getGrid", "Show the GPUs by time", api.QueryGrid),
	query[api.NodesRequest, api.NodesPage]("GET /nodes", "listNodes", "List a page of nodes", api.QueryNodes),
	command[api.Cordon]("POST /nodes/{node}/{action}", "cordonNode", "Cordon, drain or uncordon a node or one of its GPUs, or retire a lost node", api.CordonSubject),
	command[api.Maintenance]("POST /maintenance", "maintain", "Schedule or cancel a maintenance window", api.MaintenanceSubject),
	query[nothing, api.Teams]("GET /teams", "listTeams", "Show how the cluster is shared", api.QueryTeams),
	query[nothing, cluster.Config]("GET /config", "getConfig", "Read the cluster file", api.QueryConfig),
	command[cluster.Config]("PUT /config", "applyConfig", "Replace the cluster file", api.ConfigSubject),
	command[api.Grant]("POST /grants", "grant", "Add to a team's guarantee for a time", api.GrantSubject),
	command[api.Revoke]("DELETE /grants/{grant}", "revoke", "End a grant early", api.RevokeSubject),
	command[api.Pause]("PUT /pause", "pause", "Stop or resume scheduling", api.PauseSubject),

	query[nothing, api.Services]("GET /services", "listServices", "List the inference services", api.QueryServices),
	query[api.ServiceName, api.Service]("GET /services/{name}", "getService", "Describe a service", api.QueryService),
	command[api.ServiceSpec]("PUT /services/{name}", "applyService", "Create or change a service", api.ServiceApplySubject),
	command[api.ServiceName]("DELETE /services/{name}", "deleteService", "Delete a service", api.ServiceDeleteSubject),
	command[api.DemandHistory]("POST /services/{service}/history", "importDemand", "Give a forecast some past demand", api.ServiceImportSubject),
	single("POST /services/{service}/demand", "reportDemand", "Report a service's demand now", reportDemand),

	query[api.UsageRequest, api.Usage]("GET /usage", "getUsage", "Show a page of GPU-hours and their cost", api.QueryUsage),
	query[api.StatementRequest, api.Statement]("GET /statements/{month}", "getStatement", "Show a page of a month's statement", api.QueryStatement),
	command[api.CloseMonth]("POST /statements/{month}/close", "closeMonth", "Make a month's statement final", api.CloseSubject),
	command[api.Adjustment]("POST /adjustments", "adjust", "Add a line to an open statement", api.AdjustSubject),
	query[api.ReportRequest, api.QueueReport]("GET /reports/queue", "reportQueue", "Say how long jobs waited, and for what", api.QueryQueue),
	query[api.ReportRequest, api.EfficiencyReport]("GET /reports/efficiency", "reportEfficiency", "Say what came of the GPU time", api.QueryEfficiency),

	stream("GET /changes", "followChanges", "Get an event named change whenever the log has grown", followChanges),
	stream("GET /events", "followEvents", "Follow the events, each named by its type", follow(api.EventsSubject)),
	stream("GET /allocations", "followAllocations", "Follow the allocations", follow(api.AllocationsSubject)),
	stream("GET /plan", "followPlan", "Follow the plan", follow(api.PlanSubject)),

	single("POST /links", "createLink", "Make a link that signs the user in to the console, once", createLink),
}

type oneJob struct {
	Job api.JobID `json:"job"`
}

type oneCredential struct {
	Credential api.CredentialID `json:"credential"`
}

func issueCredential(c *call, terms api.CredentialTerms) (api.Secret, error) {
	if err := c.notInSession("issue credentials"); err != nil {
		return api.Secret{}, err
	}
	return rpc.Issue(c.request.Context(), c.conn, terms)
}
