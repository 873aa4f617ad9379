package cluster

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/allotproject/allot/pkg/text/document"
)

func TestSharingWindowIsAtLeastASecond(t *testing.T) {
	_, err := document.Parse[Config]("cluster.yaml", []byte("sharing: {window: 1ms}"))
	assert.ErrorContains(t, err, "sharing.window: got 1ms; want at least 1s")
}
