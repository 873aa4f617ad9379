package supervisor

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
)

// notesFile has the offset in the output of each note.
const notesFile = "notes"

// Note adds a line of allot's own to the output, from outside the supervisor. Both only ever append.
func (f Folder) Note(text string) error {
	output, err := os.OpenFile(f.Output(), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer output.Close()
	line, last := "allot: "+strings.Join(strings.Fields(text), " ")+"\n", []byte{'\n'}
	if _, err := output.Seek(-1, io.SeekEnd); err == nil {
		_, _ = output.Read(last)
	}
	if last[0] != '\n' {
		line = "\n" + line
	}
	if _, err := output.WriteString(line); err != nil {
		return err
	}
	end, err := output.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	notes, err := os.OpenFile(f.Path(notesFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer notes.Close()
	_, err = fmt.Fprintln(notes, end-int64(len(line)))
	return err
}

// SkipTo is how far a reader of the output can skip towards an offset without passing over a note.
func (f Folder) SkipTo(from, to int64) int64 {
	notes, _ := os.ReadFile(f.Path(notesFile))
	for text := range strings.FieldsSeq(string(notes)) {
		if offset, err := strconv.ParseInt(text, 10, 64); err == nil && offset >= from {
			to = min(to, offset)
		}
	}
	return max(from, to)
}
