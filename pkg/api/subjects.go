package api

// Subjects to subscribe to.
const (
	EventsSubject      = "allot.events.>"
	AllocationsSubject = "allot.allocations.>"
	PlanSubject        = "allot.plan"
)

// SubmitSubject takes a user's [JobSpec]. The server lets each user publish under their own name only.
func SubmitSubject(user string) string { return "allot.jobs." + user + ".submit" }

// CancelSubject takes a user's [Cancel].
func CancelSubject(user string) string { return "allot.jobs." + user + ".cancel" }

// ChangeSubject takes a user's [Change].
func ChangeSubject(user string) string { return "allot.jobs." + user + ".change" }

// ExtendSubject takes a user's [Extend].
func ExtendSubject(user string) string { return "allot.jobs." + user + ".extend" }

// ConfigSubject takes an administrator's cluster file, as JSON.
func ConfigSubject(user string) string { return "allot.config." + user + ".apply" }

// GrantSubject takes an administrator's [Grant].
func GrantSubject(user string) string { return "allot.config." + user + ".grant" }

// RevokeSubject takes an administrator's [Revoke].
func RevokeSubject(user string) string { return "allot.config." + user + ".revoke" }

// PauseSubject takes an administrator's [Pause].
func PauseSubject(user string) string { return "allot.config." + user + ".pause" }

// CordonSubject takes an administrator's [Cordon].
func CordonSubject(user string) string { return "allot.config." + user + ".cordon" }

// MaintenanceSubject takes an administrator's [Maintenance].
func MaintenanceSubject(user string) string { return "allot.config." + user + ".maintenance" }

// ServiceApplySubject takes a user's [ServiceSpec].
func ServiceApplySubject(user string) string { return "allot.config." + user + ".service" }

// ServiceDeleteSubject takes a user's [ServiceName].
func ServiceDeleteSubject(user string) string { return "allot.config." + user + ".delete-service" }

// ServiceImportSubject takes a user's [DemandHistory].
func ServiceImportSubject(user string) string { return "allot.config." + user + ".demand" }

// DemandSubject takes a service's [DemandSample].
func DemandSubject(service string) string { return "allot.demand." + service }

// EndpointsSubject carries a service's [Endpoints], at each change and every few seconds.
func EndpointsSubject(service string) string { return "allot.endpoints." + service }

// QuerySubject takes a user's request to the gateway.
func QuerySubject(user string, query Query) string { return "allot.api." + user + "." + string(query) }

// InboxPrefix starts the subjects on which a user, and nobody else, may receive replies.
func InboxPrefix(user string) string { return "_INBOX_" + user }
