package admission

import (
	"errors"
	"time"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/eventlog"
	"github.com/allotproject/allot/internal/state"
)

func keepBooks(_ *state.State, answer event.Answer, _ eventlog.Request, _ time.Time) event.Event {
	return refuse(answer, errors.New("this cluster keeps no statements"))
}
