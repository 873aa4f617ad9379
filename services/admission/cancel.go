package admission

import (
	"fmt"

	"github.com/allotproject/allot/internal/document"
	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

func refuse(answer event.Answer, code api.ErrorCode, cause error) event.Event {
	return &event.RequestRejected{Answer: answer, Code: code, Reason: brief(cause)}
}

func cancel(s *state.State, answer event.Answer, body []byte) event.Event {
	request, err := document.ParseJSON[api.Cancel](body)
	job := s.Job(request.Job)
	switch {
	case err != nil:
		return refuse(answer, api.CodeInvalid, err)
	case request.Job < 1:
		return refuse(answer, api.CodeInvalid, document.Invalid("job", `want the id of a job, as in {"job": 7}`))
	case job == nil && request.Job > s.LastJob:
		return refuse(answer, api.CodeNotFound, fmt.Errorf("there is no job %d", request.Job))
	case job == nil:
		return refuse(answer, api.CodeInvalid, fmt.Errorf("job %d has already finished", request.Job))
	case !s.Config.Controls(answer.User, job.User):
		return refuse(answer, api.CodeForbidden, fmt.Errorf("job %d is %s's; only they or an administrator may cancel it", job.ID, job.User))
	}
	return &event.JobCancelling{Answer: answer, Job: job.ID}
}
