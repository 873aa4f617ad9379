package supervisor

import (
	"io"
	"os"
	"strings"
)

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
	_, err = output.WriteString(line)
	return err
}
