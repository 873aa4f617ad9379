package measure

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/allotproject/allot/pkg/model/event"
)

var metricName = regexp.MustCompile(`^[\pL\pN[:punct:]]+$`)

// ParseMetric reads the last line of a text, such as "loss 0.42" or "accuracy 0.91 max". An empty text has no report.
// Its errors are few, and quote nothing of the text.
func ParseMetric(text string) (event.Metric, error) {
	text = strings.TrimSpace(text)
	words := strings.Fields(text[strings.LastIndexByte(text, '\n')+1:])
	switch {
	case len(words) == 0:
		return event.Metric{}, nil
	case len(words) == 1, len(words) > 3, len(words) == 3 && words[2] != "max" && words[2] != "min":
		return event.Metric{}, errors.New(`it should be like "loss 0.42", or "accuracy 0.91 max" if higher is better`)
	case !metricName.MatchString(words[0]) || utf8.RuneCountInString(words[0]) > 64:
		return event.Metric{}, errors.New("its name should be at most 64 letters, digits and punctuation marks")
	}
	value, err := strconv.ParseFloat(words[1], 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return event.Metric{}, errors.New("its value is not a finite number")
	}
	return event.Metric{Name: words[0], Rising: len(words) == 3 && words[2] == "max", Best: value, Reports: 1}, nil
}
