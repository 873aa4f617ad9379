package clustercmd

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/allotproject/allot/pkg/api"
)

func TestWatchCountsEachGPUOnce(t *testing.T) {
	quarter := api.Assignment{Job: 1, Name: "a", Team: "nlp", GPUs: []string{"g0"}, Slice: api.Slice{Milli: 250}}
	whole := api.Assignment{Job: 2, Name: "b", Team: "nlp", GPUs: []string{"g1"}}
	guest := api.Assignment{Job: 3, Name: "c", Team: "nlp", GPUs: []string{"g1"}, Joins: 2}
	assert.Contains(t, allocationLine(api.Allocation{Assignments: []api.Assignment{quarter, whole, guest}}),
		"1.25 held  #1 a (nlp) ×0.25, #2 b (nlp) ×1, #3 c (nlp) ×1")
	assert.Contains(t, allocationLine(api.Allocation{}), " 0 held  idle")
}
