package rpc

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/allotproject/allot/pkg/api"
)

func TestOnlySilenceIsPutDownToChargeback(t *testing.T) {
	late := func(err error) error { return fmt.Errorf("%w (%w)", err, context.DeadlineExceeded) }
	assert.ErrorIs(t, blame(api.QueryUsage, late(errSilence)), errNoChargeback)
	assert.ErrorIs(t, blame(api.QueryQueue, late(errNoGateway)), errNoChargeback)
	assert.ErrorIs(t, blame(api.QueryJobs, late(errSilence)), errSilence)
	assert.ErrorContains(t, blame(api.QueryUsage, late(unavailable("ask less often"))), "ask less often")
}
