package table

import (
	"strings"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"

	"github.com/allotproject/allot/pkg/text/document"
)

// Limits on one table. They hold several million jobs of a trace.
const (
	maxBytes      = 1 << 30
	maxLines      = 10_000_000
	maxLineBytes  = 1 << 20
	maxTitleLines = 100 // how far down a header may be
)

var lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n", "\ufeff", "", "\x1a", "")

// decode gives UTF-8 with plain line ends, and with each accented letter spelled one way.
func decode(data []byte) string {
	text, valid := document.UTF8(data)
	if !valid {
		text, _ = charmap.Windows1252.NewDecoder().Bytes(text) // every byte has a meaning there
	}
	return lineEnds.Replace(string(norm.NFC.Bytes(text)))
}

// checkLines comes before splitting, which takes many times the memory of the text.
func (t *Table) checkLines(text string) error {
	number := 0
	for line := range strings.Lines(text) {
		switch number++; {
		case number > maxLines:
			return t.errorAt(0, "", "more than the limit of %d lines", maxLines)
		case len(line) > maxLineBytes:
			return t.errorAt(number, "", "this line is longer than the limit of %d MiB", maxLineBytes>>20)
		}
	}
	return nil
}
