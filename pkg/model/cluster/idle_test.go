package cluster

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/allotproject/allot/pkg/text/document"
)

func TestMistakesInIdleRulesAreNamed(t *testing.T) {
	for file, complaint := range map[string]string{
		"idle: {threshold: 101}":                              "idle.threshold: got 101",
		"idle: {max_extension: 400d}":                         "idle.max_extension: got 400d",
		"idle: {kinds: [{kind: interactiv}]}":                 `did you mean "interactive"`,
		"idle: {kinds: [{kind: training}, {kind: training}]}": "training is listed twice",
		"teams: [{name: a, idle: {hung_power: -1}}]":          "teams[0].idle.hung_power: got -1",
	} {
		_, err := document.Parse[Config]("cluster.yaml", []byte(file))
		assert.ErrorContains(t, err, complaint, file)
	}
}
