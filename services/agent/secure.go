package agent

import (
	"log/slog"
	"sync"

	"github.com/allotproject/allot/services/agent/account"
	"github.com/allotproject/allot/services/agent/cgroup"
	"github.com/allotproject/allot/services/agent/sandbox"
)

// secured is per process, which under "allot up" has many agents.
var secured sync.Once

// secure keeps the agent's credentials from jobs of its own account, and says what it cannot enforce.
func secure(logger *slog.Logger) {
	secured.Do(func() {
		if cause := sandbox.Probe().Apart; cause != nil && !account.Own().IsRoot() {
			logger.Warn("only the administrator's jobs will run, since others could not be kept apart; "+sandbox.Remedy(), "error", cause)
		}
		account.HideProcess()
		if missing, cause := cgroup.Probe().Lacking(); cause != nil {
			logger.Warn("jobs will run, but some limits cannot be enforced", "limits", missing, "error", cause)
		}
	})
}
