package event

import (
	"fmt"
	"path"
	"regexp"
)

// plainPath leaves out what could be a variable, an option, a URL or a whole line for a shell.
var plainPath = regexp.MustCompile(`^[\pL\pN./_~][\pL\pM\pN./_~@+-]*$`)

// Program is all of a command that may be shown to those who may not read it: its program's base name, or "program"
// if the first word might be anything else.
func Program(command []string) string {
	if len(command) == 0 || !plainPath.MatchString(command[0]) {
		return "program"
	}
	return fmt.Sprintf("%.200s", path.Base(command[0]))
}
