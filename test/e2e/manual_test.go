package e2e

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

func commandsIn(t *testing.T, page string) string {
	text, err := os.ReadFile(page)
	require.NoError(t, err)
	var script strings.Builder
	for _, block := range shellBlock.FindAllSubmatch(text, -1) {
		script.Write(block[1])
	}
	return script.String()
}

func TestTheGuidesRunAsWritten(t *testing.T) {
	t.Parallel()
	for guide, c := range map[string]struct {
		shape string
		shows []string
	}{
		"researcher": {"2x8", []string{"saved at step", "attempt 2, node 0 of 2", "inside job 10"}},
		"platform":   {"4x8", []string{"was at a limit", "95% within 10m", "fan", "FIFO"}},
		"finance":    {"2x8", []string{"demo", "slow storage on the 12th"}},
	} {
		t.Run(guide, func(t *testing.T) {
			t.Parallel()
			s := newShell(t)
			require.NoError(t, os.CopyFS(s.path("examples"), os.DirFS("../../examples")))
			s.up("--simulate-gpus", c.shape)
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			script := exec.CommandContext(ctx, "bash", "-exc", commandsIn(t, "../../docs/guides/"+guide+".md"))
			script.Dir, script.Env = s.dir, s.with("PATH="+filepath.Dir(binary)+":"+os.Getenv("PATH")).env
			output, err := script.CombinedOutput()
			require.NoError(t, err, "%s", output)
			said := regexp.MustCompile(`(?m)^\++ .*\n`).ReplaceAllString(string(output), "")
			for _, text := range c.shows {
				assert.Contains(t, said, text)
			}
		})
	}
}

// The other pages' commands name jobs and files that are not there, so only their subcommands and flags are tried.
func TestTheManualsCommandsExist(t *testing.T) {
	t.Parallel()
	pages, err := filepath.Glob("../../docs/*.md")
	require.NoError(t, err)
	s, helps := newShell(t), map[string]string{}
	help := func(command string) string {
		if helps[command] == "" {
			helps[command] = s.try(append(strings.Fields(command), "--help")...).stdout
		}
		return helps[command]
	}
	call, flag := regexp.MustCompile(`(?m)(?:^|\(|^bin/)allot ([a-z]+)( [a-z][a-z-]*)?([^#|)\n]*)`), regexp.MustCompile(`[ \[](--[a-z][a-z-]*)`)
	for _, page := range append(pages, "../../README.md") {
		for _, match := range call.FindAllStringSubmatch(strings.ReplaceAll(commandsIn(t, page), "\\\n", ""), -1) {
			command := match[1]
			require.Contains(t, help(command), "Usage:\n  allot "+command, page)
			if strings.Contains(help(command), "Available Commands:") && match[2] != "" {
				command += match[2]
				require.Regexp(t, `(?m)^  `+match[2][1:]+` `, help(match[1]), page)
			}
			own, _, _ := strings.Cut(match[3], " -- ")
			for _, given := range flag.FindAllStringSubmatch(own, -1) {
				assert.Regexp(t, ` `+given[1]+`[ \[]`, help(command), "%s: allot %s", page, command)
			}
		}
	}
}
