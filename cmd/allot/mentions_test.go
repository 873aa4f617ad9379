package main

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// calls find what follows "allot" where a file of each kind tells its reader to type it.
var calls = map[string]*regexp.Regexp{
	".md": regexp.MustCompile("(?m)(?:`|\\$\\(|^\\$ |^)(?:bin/)?allot ([a-z][^`#|)>;\n]*)"),
	".js": regexp.MustCompile(`<code>allot ([^<]*)`),
	".go": regexp.MustCompile(`(?m)(?:\\"|[^(,:=+{] "|^  |  )allot ([a-z][^"\\|)>&\n` + "`]*)"),
}

var (
	prose   = regexp.MustCompile(`(?m)^allot `)
	word    = regexp.MustCompile(`^[a-z][a-z-]*$`)
	flagged = regexp.MustCompile(`^\[?(--?)([a-z][a-z-]*)`)
)

func TestEveryCommandAndFlagThatIsNamedExists(t *testing.T) {
	root, repository, found := newRoot(), os.DirFS("../.."), map[string]int{}
	root.InitDefaultCompletionCmd()
	require.NoError(t, fs.WalkDir(repository, ".", func(name string, entry fs.DirEntry, err error) error {
		kind := path.Ext(name)
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (name[0] == '.' || name == "test"):
			return fs.SkipDir
		case calls[kind] == nil || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		content, err := fs.ReadFile(repository, name)
		for _, call := range calls[kind].FindAllStringSubmatch(withoutProse(string(content)), -1) {
			assert.Empty(t, unknownIn(root, strings.Fields(call[1])), "%s: allot %s", name, call[1])
			found[kind]++
		}
		return err
	}))
	assert.Len(t, found, len(calls))
	assert.Equal(t, "-f", unknownIn(root, strings.Fields("service apply -f chat.yaml")))
	assert.Equal(t, "get", unknownIn(root, strings.Fields("config get")))
}

// withoutProse joins continued lines, and hides the sentences outside code blocks that begin with the product's name.
func withoutProse(text string) string {
	parts := strings.Split(strings.ReplaceAll(text, "\\\n", ""), "```")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = prose.ReplaceAllString(parts[i], "")
	}
	return strings.Join(parts, "\n")
}

// unknownIn is the first of a call's words that names a command or a flag which does not exist.
func unknownIn(root *cobra.Command, words []string) string {
	command, rest, _ := root.Find(words)
	if command == root {
		return words[0]
	}
	if command.HasSubCommands() && len(rest) > 0 && word.MatchString(rest[0]) {
		return rest[0]
	}
	command.InitDefaultHelpFlag()
	flags := command.Flags()
	flags.AddFlagSet(command.InheritedFlags())
	for _, arg := range rest {
		switch match := flagged.FindStringSubmatch(arg); {
		case arg == "--":
			return ""
		case match == nil:
		case match[1] == "--" && flags.Lookup(match[2]) == nil, match[1] == "-" && flags.ShorthandLookup(match[2][:1]) == nil:
			return arg
		}
	}
	return ""
}
