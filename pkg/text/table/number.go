package table

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

const (
	decimalPoint convention = iota + 1
	decimalComma
)

var (
	numberSpellings = map[convention]*regexp.Regexp{
		decimalPoint: regexp.MustCompile(`^[-+]?(\d*|[1-9]\d{0,2}([, '’\x{a0}\x{202f}]\d{3})+)(\.\d*)?([eE][-+]?\d+)?$`),
		decimalComma: regexp.MustCompile(`^[-+]?(\d*|[1-9]\d{0,2}([. '’\x{a0}\x{202f}]\d{3})+)(,\d*)?([eE][-+]?\d+)?$`),
	}
	groupMarks = []string{" ", "", "'", "", "’", "", "\u00a0", "", "\u202f", ""}
	respell    = map[convention]*strings.Replacer{
		decimalPoint: strings.NewReplacer(append([]string{",", ""}, groupMarks...)...),
		decimalComma: strings.NewReplacer(append([]string{".", "", ",", "."}, groupMarks...)...),
	}
)

// Number reads a cell with either decimal mark, and with or without marks between the thousands.
func (r Row) Number(name string) float64 {
	text := r.Filled(name)
	if whole, err := strconv.Atoi(text); err == nil || text == "" {
		return float64(whole)
	}
	withPoint, pointFits := parseNumber(text, decimalPoint)
	withComma, commaFits := parseNumber(text, decimalComma)
	switch {
	case !pointFits && !commaFits:
		r.Reject(name, "%.40q is not a number", text)
		return 0
	case !commaFits || pointFits && withPoint == withComma:
		return withPoint
	case !pointFits:
		return withComma
	}
	// A spreadsheet that writes decimal commas separates by semicolons.
	suspect := strings.Contains(text, ",") || r.table.separator == ';'
	switch mark := r.table.settle(name, whichDecimalMark, revealsDecimalMark); {
	case mark == decimalComma:
		return withComma
	case mark == unsettled && suspect:
		r.Reject(name, "%q may mean %v or %v; write the column without marks between the thousands, and with other than three decimals", text, withPoint, withComma)
	}
	return withPoint
}

// Count reads a whole number that is not negative.
func (r Row) Count(name string) int {
	n := r.Number(name)
	if n < 0 || n > math.MaxInt32 || n != math.Trunc(n) {
		r.Reject(name, "got %s; want a whole number from 0 to %d", r.Text(name), math.MaxInt32)
		return 0
	}
	return int(n)
}

func parseNumber(text string, mark convention) (float64, bool) {
	if !numberSpellings[mark].MatchString(text) {
		return 0, false
	}
	n, err := strconv.ParseFloat(respell[mark].Replace(text), 64)
	return n, err == nil
}

func revealsDecimalMark(cell string) convention {
	_, point := parseNumber(cell, decimalPoint)
	_, comma := parseNumber(cell, decimalComma)
	return onlyOne(point, decimalPoint, comma, decimalComma)
}
