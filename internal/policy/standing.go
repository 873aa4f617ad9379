package policy

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

// Standing is the cluster at one instant: what each team is owed, and which work is borrowing.
type Standing struct {
	state *state.State
	now   time.Time
	teams *teams
	// holders run parallel to the state's running jobs, followed by the waiting jobs that have GPUs pinned.
	holders  []holder
	reserved state.Jobs // the waiting jobs that have a reservation
	stocked  *stock     // nil until a job with data asks
}

// fewReservations is the room left for them in a list of the running jobs, which would otherwise be copied.
const fewReservations = 64

// holder is a job that has GPUs, or is about to.
type holder struct {
	*state.Job
	attempt event.AttemptID // its latest
	team    *team
	gpus    int
	held    event.Milli // what they count as
	model   string
	since   time.Time
	ending  bool
	// guarantor is the team, its own or a parent, whose guarantee covers it. It is nil for a borrower.
	guarantor *team
}

// NewStanding derives who is borrowing. Nobody declares that, and it changes as jobs come and go.
func NewStanding(s *state.State, now time.Time) *Standing {
	st := &Standing{state: s, now: now, teams: newTeams(s, now), holders: make([]holder, len(s.Running), len(s.Running)+fewReservations)}
	for i, job := range s.Running {
		h := holder{Job: job, attempt: job.AttemptID(), team: st.teamOf(job), since: job.Attempt.Allocated, ending: job.Attempt.Ending()}
		for _, member := range job.Attempt.Members {
			if member.Exit == nil && !h.ending {
				h.gpus, h.held = h.gpus+member.GPUs, h.held+member.Held
			}
		}
		st.holders[i] = st.onModelOf(h, job.Attempt.Members[0].Node)
	}
	for _, job := range s.Waiting {
		if job.Reservation != nil {
			st.reserved = append(st.reserved, job)
		}
	}
	for _, job := range st.reserved {
		if pinned(job) {
			h := holder{Job: job, team: st.teamOf(job), gpus: job.GPUs, held: job.Amount(), since: now}
			st.holders = append(st.holders, st.onModelOf(h, job.Reservation.Parts[0].Node))
		}
	}
	st.fillGuarantees()
	return st
}

func (st *Standing) onModelOf(h holder, node string) holder {
	if len(st.teams.models) > 1 {
		h.model = st.state.Nodes.Find(node).Model()
	}
	return h
}

// runningIndex finds the running job whose present attempt an assignment is.
func (st *Standing) runningIndex(held *api.Assignment) (i int, live bool) {
	running := st.holders[:len(st.state.Running)]
	i = sort.Search(len(running), func(i int) bool { return running[i].attempt.Job >= held.Job })
	return i, i < len(running) && running[i].attempt == event.AttemptID{Job: held.Job, Attempt: held.Attempt}
}

// teamOf is never nil, since admission keeps a team for as long as it has jobs.
func (st *Standing) teamOf(job *state.Job) *team {
	return cmp.Or(st.teams.byName[job.Team], st.teams.all[0])
}

// fillGuarantees covers unpreemptible work, and then work by tier and start order. A job that does not wholly fit
// its team's guarantee gets a chance at what its parents' have left, once all their children have had theirs.
func (st *Standing) fillGuarantees() {
	claims := make([][]*holder, len(st.teams.all))
	for i := range st.holders {
		if h := &st.holders[i]; h.gpus > 0 && h.Tier != api.Opportunistic {
			claims[h.team.index] = append(claims[h.team.index], h)
		}
	}
	for _, t := range slices.Backward(st.teams.all) {
		slices.SortFunc(claims[t.index], compareClaims)
		for _, h := range claims[t.index] {
			switch m := st.teams.modelIndex(h.model); {
			case !h.Preemptible:
				t.addFirm(h.Job, st.now)
				fallthrough
			case h.held <= t.room(m):
				h.guarantor = t
				if t.cover(h.held, m); h.team == t {
					t.byTier[h.claimRank()] += h.held
				}
			case t.parent != nil:
				claims[t.parent.index] = append(claims[t.parent.index], h)
			}
		}
	}
}

func (h *holder) claimRank() api.Tier {
	if !h.Preemptible {
		return 0
	}
	return h.Tier
}

// borrowing is also true of a job that only a parent's guarantee covers, since a sibling may take that back.
func (h *holder) borrowing() bool { return h.gpus > 0 && h.guarantor != h.team }

// Borrowing reports whether a running job is outside its own team's guarantee.
func (st *Standing) Borrowing(id api.JobID) bool {
	i, running := st.state.Running.Search(id)
	return running && st.holders[i].borrowing()
}
