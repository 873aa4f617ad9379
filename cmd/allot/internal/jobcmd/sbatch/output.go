package sbatch

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

var (
	patternPiece = regexp.MustCompile(`%(\d{0,2})(.?)|[^%]+`)
	// What the letters in a file's name stand for, in the launcher.
	patternNumbers = map[string]string{
		"j": "$SLURM_JOB_ID", "J": "$SLURM_JOB_ID", "A": "${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}", "a": "${SLURM_ARRAY_TASK_ID:-0}",
		"n": "$ALLOT_NODE_RANK", "t": "$ALLOT_NODE_RANK",
	}
	patternWords = map[string]string{"x": `"$SLURM_JOB_NAME"`, "N": `"$ALLOT_NODE"`, "u": `"$(id -un)"`, "s": "batch", "%": "%"}
)

// readPattern turns a name such as logs/%x-%j.out into a word for the shell.
func (s *script) readPattern(pattern string) string {
	var word strings.Builder
	for _, piece := range patternPiece.FindAllStringSubmatch(pattern, -1) {
		width, letter := strings.TrimLeft(piece[1], "0"), piece[2]
		if number, known := patternNumbers[letter]; known {
			fmt.Fprintf(&word, `"$(printf %%0%sd "%s")"`, width, number)
		} else {
			word.WriteString(cmp.Or(patternWords[letter], quote(piece[0])))
		}
	}
	s.note(`what goes to this file is not shown by "allot logs"`)
	return word.String()
}

// redirections empty a file only where no earlier attempt, and no other node, can have written to it.
func (s *script) redirections() (lines []string) {
	for _, file := range []string{s.output, s.errorOutput} {
		if file != "" && !s.appendOutput {
			lines = append(lines, `[ "$ALLOT_ATTEMPT.$ALLOT_NODE_COUNT" != 1.1 ] || : >`+file)
		}
	}
	if s.output != "" {
		lines = append(lines, "exec >>"+s.output+" 2>&1")
	}
	if s.errorOutput != "" {
		lines = append(lines, "exec 2>>"+s.errorOutput)
	}
	return lines
}
