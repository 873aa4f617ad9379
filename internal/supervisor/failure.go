package supervisor

import (
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/allotproject/allot/internal/event"
)

// The statuses that shells give to a command that did not start, and the one for any other failure.
const (
	failed    = 1
	cannotRun = 126
	notFound  = 127
)

// failure ends the job. Any other error is a fault of the node, after which the job is tried again.
type failure struct {
	code   int
	detail string
}

func (f failure) Error() string { return f.detail }

// Failf returns an error that fails the job with an exit status.
func Failf(code int, format string, args ...any) error {
	return failure{code, fmt.Sprintf(format, args...)}
}

// ExitFor is the exit of an attempt that an error kept from starting.
func ExitFor(err error) event.Exit {
	exit := event.Exit{At: time.Now().UTC(), Detail: err.Error()}
	if f, ok := errors.AsType[failure](err); ok {
		exit.Code = f.code
	} else if diskFull(err) {
		exit.Code, exit.Detail = failed, "the node's disk is full: "+err.Error()
	} else {
		exit.Fault = true
	}
	return exit
}

func diskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}
