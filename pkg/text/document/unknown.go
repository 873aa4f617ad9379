package document

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Unknown says that name is not among the known things of its kind, and offers the likely one or else the choice.
func Unknown(kind, name string, known []string) string {
	const longest, listed = 64, 24
	name = fmt.Sprintf("%.*s", longest, name)
	best, least := "", 1+max(1, utf8.RuneCountInString(name)/3)
	for _, candidate := range known {
		if d := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate)); d < least {
			best, least = candidate, d
		}
	}
	switch {
	case best != "":
		return fmt.Sprintf("unknown %s %q (did you mean %q?)", kind, name, best)
	case len(known) == 0:
		return fmt.Sprintf("unknown %s %q (there are none)", kind, name)
	case len(known) > listed:
		known = append(known[:listed:listed], "…")
	}
	return fmt.Sprintf("unknown %s %q (choose from %s)", kind, name, strings.Join(known, ", "))
}
