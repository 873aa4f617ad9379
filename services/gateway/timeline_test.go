package gateway

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
)

func TestMeasurementsDoNotCrowdOutMilestones(t *testing.T) {
	h, s, id := history{Jobs: map[api.JobID]*record{1: {}}}, &state.State{}, event.AttemptID{Job: 1, Attempt: 1}
	const requeued = 2 * firstEvents
	for seq := range uint64(2 * keptEvents) {
		var e event.Event = &event.AttemptMeasured{AttemptID: id}
		if seq == requeued {
			e = &event.JobRequeued{AttemptID: id}
		}
		e.Head().Seq = seq
		h.note(s, e)
	}
	assert.Equal(t, []uint64{requeued}, h.Jobs[1].Events)
	assert.Len(t, h.Jobs[1].Measurements, keptEvents)
}
