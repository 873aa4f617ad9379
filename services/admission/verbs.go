package admission

import (
	"errors"
	"fmt"
	"time"

	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/pkg/text/document"
	"github.com/allotproject/allot/pkg/wire/op"
)

// A decider reads a request's body, and gives the event that accepts it.
type decider func(s *state.State, answer event.Answer, body []byte, now time.Time) (event.Event, error)

// deciders has every verb but submit, whose requests must also see each other.
var deciders = map[op.Verb]decider{
	op.Cancel: cancel,
	op.Change: change,
	op.Extend: extend,

	op.ApplyService:  sized(applyService),
	op.DeleteService: sized(deleteService),
	op.ImportDemand:  sized(importDemand),

	op.IssueCredential:  issueCredential,
	op.RevokeCredential: revokeCredential,

	op.Configure:  configure,
	op.Grant:      grant,
	op.Revoke:     revokeGrant,
	op.Pause:      pause,
	op.Cordon:     cordon,
	op.Maintain:   maintain,
	op.CloseMonth: closeMonth,
	op.Adjust:     adjust,
}

func checkDeciders() error {
	for _, o := range op.Requests {
		if verb := op.Verb(o.Name); deciders[verb] == nil && verb != op.Submit {
			return fmt.Errorf("admission has no handler for the request %s", verb)
		}
	}
	return nil
}

// checkRole also refuses a verb that is not declared.
func checkRole(config *cluster.Config, user string, verb op.Verb) error {
	switch o := verb.Op(); {
	case o == nil:
		var known []string
		for _, o := range op.Requests {
			known = append(known, o.Name)
		}
		return errors.New(document.Unknown("request", string(verb), known))
	case o.Role >= op.Members && config.IsFinance(user):
		return forbidden("%s is in finance, which may only read", user)
	case o.Role == op.Administrators && !config.IsAdmin(user):
		return forbidden("only an administrator may do this")
	}
	return nil
}
