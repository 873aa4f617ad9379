package event

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestProgramShowsOnlyABaseName(t *testing.T) {
	for word, want := range map[string]string{
		"python3.12": "python3.12", "./train.sh": "train.sh", "/home/ada@lab/bin/g++": "g++", "~/übung": "übung",
		"TOKEN=x": "program", "TOKEN=a/x": "program", "--token": "program", "https://ada:x@host/run": "program",
		"/usr/bin/python train.py --key a/x": "program", "python\nx": "program", "": "program",
	} {
		assert.Equal(t, want, Program([]string{word, "argument"}), word)
	}
}
