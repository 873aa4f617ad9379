package agent

import (
	"cmp"
	"fmt"
	"os"

	"github.com/allotproject/allot/pkg/api"
)

// warnedFile has the latest warning that is in the attempt's output.
const warnedFile = "warned"

// warn adds a warning to the output, unless this or an earlier agent has.
func (t *attempt) warn(warning api.Warning) {
	if warning.Text == "" || warning == t.warned {
		return
	}
	path, stamp := t.folder.Path(warnedFile), fmt.Sprint(warning.Time.UnixNano(), " ", warning.Text)
	if written, _ := os.ReadFile(path); string(written) != stamp {
		err := cmp.Or(os.MkdirAll(string(t.folder), 0o700), t.folder.Note(warning.Text))
		if err != nil { // the next allocation tries again
			t.agent.Logger.Warn("could not add a warning to the output", "job", t.assignment.Job, "error", err)
			return
		}
		_ = os.WriteFile(path, []byte(stamp), 0o600) // at worst the next agent repeats it
	}
	t.warned = warning
}
