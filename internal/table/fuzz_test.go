package table

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/allotproject/allot/internal/document"
)

func FuzzParse(f *testing.F) {
	f.Add("time,value\n2026-01-05 10:00,1.5\n")
	f.Add("\ufeffTraffic\r\n\r\nTime;Value\r\n13.01.2026 10:00;\"1.234,5\"\r\n")
	f.Add("\xff\xfet\x00i\x00m\x00e\x00\t\x00v\x00\n\x001\x00")
	f.Add("time|value\n1767607200|1e999\nJan 5, 2026 1:00 PM|\"\n")
	f.Fuzz(func(t *testing.T, text string) {
		rows, err := Parse("f", []byte(text), "time")
		if err == nil {
			for _, row := range rows.Rows {
				row.Time("time")
				row.Count("value")
				value := row.Number("value")
				assert.True(t, rows.Err() != nil || !math.IsNaN(value) && !math.IsInf(value, 0))
			}
			err = rows.Err()
		}
		if err != nil {
			assert.IsType(t, &document.Error{}, err)
		}
	})
}
