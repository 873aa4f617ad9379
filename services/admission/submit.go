package admission

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/spec"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/pkg/text/document"
)

// submissions answers the jobs of one decision, each of which must see those before it.
type submissions struct {
	state     *state.State
	now       time.Time
	lastJob   api.JobID
	memory    *memory
	batchKeys keys
	loads     map[string]load // by user, with the jobs of this decision
}

// submit recognizes a repeated key even if the user is barred, or they would take an admitted job for a refused one.
func (b *submissions) submit(answer event.Answer, body []byte, barred error) event.Event {
	asked, err := parseJob(body)
	if err != nil {
		return b.reject(answer, body, err)
	}
	for _, known := range []*keys{&b.batchKeys, &b.memory.Keys} {
		if first, used := known.find(answer.User, asked.Key, b.now); used {
			return &event.JobDuplicate{Answer: answer, Job: first, Key: asked.Key}
		}
	}
	if err := cmp.Or(barred, cluster.CheckName("user", answer.User)); err != nil {
		return b.reject(answer, body, err)
	}
	terms, err := spec.Admit(b.state, answer.User, asked, b.now)
	if err = cmp.Or(err, b.state.Config.CheckProject("project", terms.Team, asked.Project)); err != nil {
		return b.reject(answer, body, err)
	}
	for _, id := range slices.Concat(asked.AfterOK, asked.AfterAny) {
		if id < 1 || id > b.lastJob {
			return b.reject(answer, body, fmt.Errorf("after_ok or after_any: there is no job %d", id))
		}
	}
	admitted := &event.JobAdmitted{
		Header: event.Header{Time: b.now}, Answer: answer,
		Job: b.lastJob + 1, Key: asked.Key, Terms: terms, Command: asked.Command, Dir: asked.Dir,
		Container: asked.Container, Tags: asked.Tags, Account: b.state.Config.Accounts[answer.User], Notify: asked.Notify,
		Bytes: len(body), EnvNames: slices.Sorted(maps.Keys(asked.Env)), Array: *cmp.Or(asked.Array, &api.Array{}), AfterOK: asked.AfterOK, AfterAny: asked.AfterAny,
		Warnings: append(spec.Warnings(b.state, terms, b.now), budgetWarnings(b.state, terms, asked.Project, b.now)...),
	}
	if err = b.memory.Sizing.Review(&b.state.Config, asked, admitted); err == nil {
		err = b.addLoad(admitted)
	}
	if err != nil {
		return b.reject(answer, body, err)
	}
	b.lastJob = admitted.Last()
	b.batchKeys.remember(admitted)
	return admitted
}

func parseJob(body []byte) (api.JobSpec, error) {
	if len(body) > api.MaxJobBytes {
		return api.JobSpec{}, fmt.Errorf("the job is %d bytes, over the size limit of %d KiB; move long arguments in its command to a file", len(body), api.MaxJobBytes>>10)
	}
	file, err := document.ParseJSON[spec.JobFile](body)
	if mistake, ok := errors.AsType[*document.Error](err); ok && mistake.Field == "env" && strings.HasPrefix(mistake.Problem, "want") {
		mistake.Problem = `want names and values, like {"NAME": "value"}` // and not what was given, which may be secret
	}
	return file.JobSpec, err
}

// reject quotes the job's name and key whatever else is wrong with it, so that its sender can recognize the answer.
func (b *submissions) reject(answer event.Answer, body []byte, cause error) event.Event {
	var quoted struct {
		Name, Key string
		api.Class
	}
	_ = json.Unmarshal(body, &quoted)
	class := spec.ClassAsked(&b.state.Config, answer.User, quoted.Class)
	return &event.JobRejected{
		Answer: answer,
		Name:   fmt.Sprintf("%.*s", spec.MaxNameLength, quoted.Name),
		Key:    fmt.Sprintf("%.*s", spec.MaxNameLength, quoted.Key),
		Reason: brief(cause), Code: codeOf(cause),
		Team: class.Team, Kind: class.Kind, Tier: class.Tier,
	}
}
