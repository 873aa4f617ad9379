package table

import (
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/text/document"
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

// onlyCell is a table of one value between semicolons.
func onlyCell(t *testing.T, text string) Row {
	rows, err := Parse("f", []byte("id;value\n1;\""+strings.ReplaceAll(text, `"`, `""`)+"\"\n"), "id")
	require.NoError(t, err)
	return rows.Rows[0]
}

func FuzzNumbers(f *testing.F) {
	for _, seed := range []string{"1.234,5", "1,234.5", "1 234", "-,5", "1e3", "1'000", "007", "1.234"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		row := onlyCell(t, text)
		got := row.Number("value")
		if plain, err := strconv.ParseFloat(text, 64); err == nil && row.table.Err() == nil {
			require.InDelta(t, plain, got, 0, "a plain number is read as such, or refused")
		}
	})
}

func FuzzDates(f *testing.F) {
	for _, seed := range []string{"2026-01-05T10:00:00.5+01:00", "13/1/26 2:05 pm", "5 January 2026 10:00", "1767607200.25", "1767607200000", "46034,5"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		row := onlyCell(t, text)
		got := row.Time("value")
		if row.table.Err() != nil {
			return
		}
		require.True(t, document.NearPresent(got))
		require.Equal(t, got, onlyCell(t, got.Format(time.RFC3339Nano)).Time("value"))
		if exact, err := time.Parse(time.RFC3339, text); err == nil {
			require.Equal(t, exact.UTC(), got)
		}
	})
}
