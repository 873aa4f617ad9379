package admission

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/pkg/text/document"
)

// A decider reads a request's body, and gives the event that accepts it.
type decider func(s *state.State, answer event.Answer, body []byte, now time.Time) (event.Event, error)

// deciders has every verb but submit, whose requests must also see each other.
var deciders = map[eventlog.Verb]decider{
	eventlog.Cancel: cancel,
	eventlog.Change: change,
	eventlog.Extend: extend,

	eventlog.ApplyService:  sized(applyService),
	eventlog.DeleteService: sized(deleteService),
	eventlog.ImportDemand:  sized(importDemand),

	eventlog.IssueCredential:  issueCredential,
	eventlog.RevokeCredential: revokeCredential,

	eventlog.Configure:  forAdmins("do this", configure),
	eventlog.Grant:      forAdmins("do this", grant),
	eventlog.Revoke:     forAdmins("do this", revokeGrant),
	eventlog.Pause:      forAdmins("do this", pause),
	eventlog.Cordon:     forAdmins("do this", cordon),
	eventlog.Maintain:   forAdmins("do this", maintain),
	eventlog.CloseMonth: forAdmins("close or adjust a statement", closeMonth),
	eventlog.Adjust:     forAdmins("close or adjust a statement", adjust),
}

func deciderFor(verb eventlog.Verb) (decider, error) {
	if decide := deciders[verb]; decide != nil {
		return decide, nil
	}
	known := []string{string(eventlog.Submit)}
	for _, verb := range slices.Sorted(maps.Keys(deciders)) {
		known = append(known, string(verb))
	}
	return nil, errors.New(document.Unknown("request", string(verb), known))
}

func forAdmins(doing string, decide decider) decider {
	return func(s *state.State, answer event.Answer, body []byte, now time.Time) (event.Event, error) {
		if !s.Config.IsAdmin(answer.User) {
			return nil, forbidden("only an administrator may %s", doing)
		}
		return decide(s, answer, body, now)
	}
}
