package table

import (
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxTitleLines is how far down a header may be.
const maxTitleLines = 100

var lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n", "\ufeff", "", "\x1a", "")

// decode gives UTF-8 with plain line ends.
func decode(data []byte) string {
	unmarked := unicode.UTF8
	switch {
	case len(data) > 1 && data[0] == 0:
		unmarked = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case len(data) > 1 && data[1] == 0:
		unmarked = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case !utf8.Valid(data):
		unmarked = charmap.Windows1252
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(unmarked.NewDecoder()), data) // these replace what they cannot decode
	return lineEnds.Replace(string(text))
}

func (t *Table) findHeader(lines []string, key string) bool {
	for i, line := range lines[:min(len(lines), maxTitleLines)] {
		for _, separator := range ",;\t|" {
			cells := splitLine(line, separator)
			if len(cells) > 1 && slices.ContainsFunc(cells, func(cell string) bool { return fold(cell) == fold(key) }) {
				t.header, t.separator = Row{Line: i + 1, cells: cells, table: t}, separator
				return true
			}
		}
	}
	return false
}

// splitRows reads the lines below the header.
func (t *Table) splitRows(lines []string) error {
	if t.separator != '|' {
		return t.splitQuoted(newReader(strings.Join(lines, "\n"), t.separator))
	}
	// Programs that write | do not escape quotes, so a stray one must not swallow the lines after it.
	for i, line := range lines {
		if err := t.add(t.header.Line+1+i, splitLine(line, t.separator)); err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) splitQuoted(reader *csv.Reader) error {
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if mistake, ok := errors.AsType[*csv.ParseError](err); ok {
			return t.errorAt(t.header.Line+mistake.StartLine, "", `a quote is out of place; write a value that holds one like "a ""b"" c"`)
		}
		line, _ := reader.FieldPos(0)
		if err := t.add(t.header.Line+line, tidy(cells)); err != nil {
			return err
		}
	}
}

func splitLine(line string, separator rune) []string {
	cells, err := newReader(line, separator).Read()
	if err != nil {
		cells = strings.Split(line, string(separator))
	}
	return tidy(cells)
}

func newReader(text string, separator rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	return reader
}

// tidy trims each cell, and drops the empty ones at the end.
func tidy(cells []string) []string {
	filled := 0
	for i, cell := range cells {
		if cells[i] = strings.TrimSpace(cell); cells[i] != "" {
			filled = i + 1
		}
	}
	return cells[:filled]
}
