package supervisor

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/allotproject/allot/internal/account"
	"github.com/allotproject/allot/internal/script"
)

// drainTimeout bounds the wait for a writer that is not among the command's descendants.
const drainTimeout = 5 * time.Second

// output copies what the command writes to the attempt's file. With a pipe between the two, a full disk is noticed
// even if the command ignores it, and the command cannot touch what is already written.
type output struct {
	file, reader, pipe *os.File
	copied             chan struct{}
	// broken is closed, and err set, if the file cannot be written.
	broken chan struct{}
	err    error
}

func openOutput(folder Folder, writer account.Account) (o *output, err error) {
	o = &output{copied: make(chan struct{}), broken: make(chan struct{})}
	if o.file, err = os.OpenFile(folder.Output(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err != nil {
		return nil, err
	}
	if o.reader, o.pipe, err = os.Pipe(); err != nil {
		return nil, err
	}
	lend(o.pipe, writer)
	go o.copy()
	return o, nil
}

// lend lets an account open a pipe or terminal again by name, as "> /dev/stderr" does.
func lend(stream *os.File, to account.Account) {
	if !to.IsOwn() {
		_ = stream.Chown(to.UID, -1)
	}
}

func (o *output) copy() {
	defer close(o.copied)
	if _, err := io.Copy(o.file, o.reader); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		o.err = fmt.Errorf("its output cannot be written: %w", rootCause(err))
		close(o.broken)
		_, _ = io.Copy(io.Discard, o.reader)
	}
}

// drain returns once all that the command wrote is in the file.
func (o *output) drain() error {
	o.pipe.Close()
	_ = o.reader.SetReadDeadline(time.Now().Add(drainTimeout))
	<-o.copied
	return o.err
}

// note tells the job's user something, where they will look first.
func (o *output) note(text string) { _, _ = fmt.Fprintln(o.file, "allot:", text) }

func (f Folder) lastLine() string {
	file, err := os.Open(f.Output())
	if err != nil {
		return ""
	}
	defer file.Close()
	return script.LastLineOf(file)
}
