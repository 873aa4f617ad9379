package entercmd

import (
	"cmp"
	"os"
	"syscall"

	"golang.org/x/crypto/ssh"
	"golang.org/x/term"
)

const stdin = 0

// lendTerminal gives the command a terminal like the user's, and makes theirs raw so that every key goes to it.
func lendTerminal(command *ssh.Session) (restore func(), err error) {
	rows, columns := terminalSize()
	if err := command.RequestPty(cmp.Or(os.Getenv("TERM"), "dumb"), rows, columns, nil); err != nil {
		return nil, err
	}
	if !term.IsTerminal(stdin) {
		return func() {}, nil
	}
	before, err := term.MakeRaw(stdin)
	return func() { _ = term.Restore(stdin, before) }, err
}

func terminalSize() (rows, columns int) {
	for _, stream := range []int{stdin, syscall.Stdout} {
		if columns, rows, err := term.GetSize(stream); err == nil && columns > 0 {
			return rows, columns
		}
	}
	return 24, 80
}
