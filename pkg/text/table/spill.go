package table

import (
	"slices"
	"strings"
)

// checkSpills refuses a number that an unquoted decimal comma has split, where the extra cell pushed only empty ones past
// the header. The sign is a row that is wider than others, and has digits in a column in which they have none.
func (t *Table) checkSpills() error {
	mixed := slices.ContainsFunc(t.Rows, func(r Row) bool { return r.wide != t.Rows[0].wide })
	if t.separator != ',' || !mixed {
		return nil
	}
	numeric := make([]bool, len(t.header.cells))
	for _, row := range t.Rows {
		for i, cell := range row.cells {
			numeric[i] = numeric[i] || !row.wide && digitsOnly(cell)
		}
	}
	for _, row := range t.Rows {
		for i := 1; row.wide && i < len(row.cells); i++ {
			if whole, part := row.cells[i-1], row.cells[i]; !numeric[i] && digitsOnly(part) && digitsOnly(strings.TrimPrefix(whole, "-")) {
				return t.errorAt(row.Line, t.header.cells[i-1], "%.20s,%.20s may be one number or two cells; put quotes around it, or remove the row's last comma", whole, part)
			}
		}
	}
	return nil
}

func digitsOnly(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }
