package supervisor

import (
	"os"
	"strconv"
	"time"

	"github.com/allotproject/allot/pkg/api"
)

// Terms say what ends an attempt, apart from its agent's notices.
type Terms struct {
	// Notice is given if the supervisor itself is told to stop, as when the machine shuts down.
	Notice api.Notice
	// Saves says that the job takes its signal as the call to save its work.
	Saves bool
	// Fence is a file beside the checkpoint folder. Once it has a higher number than Attempt, the folder is another's.
	Fence   string
	Attempt int
	// OutputLimit is the most bytes of output to keep.
	OutputLimit int64
}

// Pulse is how often a supervisor shows that it is alive, and looks at its fence.
const Pulse = time.Second

// awaitSuccessor returns once a later attempt has taken over the checkpoint folder, as when this node is cut off.
func (t Terms) awaitSuccessor() {
	for range time.Tick(Pulse) {
		text, _ := os.ReadFile(t.Fence)
		if latest, _ := strconv.Atoi(string(text)); latest > t.Attempt {
			return
		}
	}
}
