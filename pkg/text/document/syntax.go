package document

import (
	"bytes"
	"regexp"
	"strconv"
)

// yamlComplaint has no line if that is the first, or is not known.
var yamlComplaint = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

// slips are causes of which the YAML parser reports only the consequence.
var slips = []struct {
	pattern *regexp.Regexp
	problem string
}{
	{regexp.MustCompile(`^ *\t\s*\S`), "this line is indented with a tab; use spaces"},
	{regexp.MustCompile(`(^ *-?|:)\x{a0}`), "this line has a no-break space, as in text from a web page; use a plain one"},
	{regexp.MustCompile("^```"), "this line is a Markdown fence; remove it"},
	{regexp.MustCompile(`^\s*//`), "a comment starts with #, not //"},
}

// syntaxError looks for a slip on the lines next to the one that the parser names.
func syntaxError(text []byte, err error) *Error {
	complaint := yamlComplaint.FindStringSubmatch(err.Error())
	named, _ := strconv.Atoi(complaint[1])
	number := 0
	for line := range bytes.Lines(text) {
		if number++; number > named+1 {
			break
		}
		for _, slip := range slips {
			if number >= named-1 && slip.pattern.Match(line) {
				return &Error{Line: number, Problem: "not valid YAML: " + slip.problem}
			}
		}
	}
	return &Error{Line: named, Problem: "not valid YAML: " + complaint[2]}
}
