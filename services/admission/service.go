package admission

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/allotproject/allot/internal/document"
	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/eventlog"
	"github.com/allotproject/allot/internal/policy"
	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

func manageService(s *state.State, answer event.Answer, request eventlog.Request, now time.Time) event.Event {
	var accepted event.Event
	var err error
	switch {
	case len(request.Body) > api.MaxJobBytes:
		err = fmt.Errorf("it is over the size limit of %d KiB", api.MaxJobBytes>>10)
	case request.Verb == eventlog.ApplyService:
		accepted, err = applyService(s, answer, request.Body)
	case request.Verb == eventlog.DeleteService:
		var name api.ServiceName
		name, err = document.ParseJSON[api.ServiceName](request.Body)
		accepted, err = &event.ServiceDeleted{Answer: answer, ServiceName: name}, cmp.Or(err, checkManages(s, answer.User, name.Name))
	default:
		accepted, err = importDemand(s, answer, request.Body, now)
	}
	if err != nil {
		return refuse(answer, err)
	}
	return accepted
}

func checkManages(s *state.State, user, name string) error {
	v, err := policy.FindService(s, name)
	if err == nil && !policy.MayServe(&s.Config, user, v.Team) {
		err = &api.Error{Code: api.CodeForbidden, Message: fmt.Sprintf("service %s is team %s's, and %s may not change it", name, v.Team, user)}
	}
	return err
}

func applyService(s *state.State, answer event.Answer, body []byte) (event.Event, error) {
	file, err := document.ParseJSON[policy.ServiceFile](body)
	if err != nil {
		return nil, err
	}
	spec, err := policy.AdmitService(s, answer.User, file.ServiceSpec)
	applied := &event.ServiceApplied{Answer: answer, Service: spec, Account: s.Config.Accounts[answer.User], Revision: 1}
	if before := s.Services.Find(spec.Name); before != nil && err == nil {
		if applied.Revision = before.Latest.Number; before.Team != spec.Team || !reflect.DeepEqual(before.Replica, spec.Replica) {
			applied.Revision++
		}
		err = checkManages(s, answer.User, spec.Name)
	}
	return applied, err
}

func importDemand(s *state.State, answer event.Answer, body []byte, now time.Time) (event.Event, error) {
	history, err := document.ParseJSON[api.DemandHistory](body)
	every := history.Every.Std()
	switch {
	case err != nil:
	case every < 100*time.Millisecond || every > 24*time.Hour:
		err = document.Invalid("every", "got %s; want 100ms to 1d", history.Every)
	case len(history.Values) == 0 || slices.ContainsFunc(history.Values, func(v *float64) bool { return v != nil && *v < 0 }):
		err = document.Invalid("values", "want numbers of 0 or more, and null for a gap")
	case history.From.IsZero() || now.Sub(history.From)/every < time.Duration(len(history.Values)-1):
		err = document.Invalid("from", "the history reaches into the future, or has no start")
	default:
		err = checkManages(s, answer.User, history.Service)
	}
	return &event.DemandImported{Answer: answer, DemandHistory: history}, err
}
