package whatif

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/text/wording"
)

// Title says what was replayed.
func (r *Report) Title() string {
	what := wording.Count(r.Jobs, "job")
	if r.Services > 0 {
		what += " and " + wording.Count(r.Services, "service")
	}
	return fmt.Sprintf("%s over %s, from %s", what, span(r.Length().Seconds()), r.From.UTC().Format("2006-01-02 15:04 MST"))
}

// Table has a header, and a row for each figure with a column for each outcome.
func (r *Report) Table() [][]string {
	rows := [][]string{
		r.row("", func(c Column) string { return strings.ToUpper(c.Name) }),
		r.row("Nodes", func(c Column) string { return wording.Grouped("%d", c.Nodes) }),
		r.row("GPUs", func(c Column) string { return strings.TrimSuffix(wording.Grouped("%.1f", c.GPUs), ".0") }),
		r.row("Utilization", func(c Column) string { return fmt.Sprintf("%.1f%%", 100*c.Utilization) }),
		r.row("Priority × GPU-hours", func(c Column) string { return amount(c.Output) }),
	}
	if r.Services > 0 {
		rows = append(rows, r.row("Services' GPU-hours", func(c Column) string { return amount(c.ServiceGPUHours) }))
	}
	if slices.ContainsFunc(r.Columns, func(c Column) bool { return c.Cost != nil }) {
		rows = append(rows, r.row("Cost, "+r.Currency, func(c Column) string { return c.Cost.text() }))
	}
	rows = append(rows, r.waitRows("All jobs", func(c Column) Waits { return c.Waits })...)
	if classes := r.classes(); len(classes) > 1 {
		for _, class := range classes {
			rows = append(rows, r.waitRows(fmt.Sprintf("Tier %d %s", class.Tier, class.Kind), func(c Column) Waits { return c.waitsOf(class) })...)
		}
	}
	return rows
}

func (r *Report) row(name string, cell func(Column) string) []string {
	row := []string{name}
	for _, c := range r.Columns {
		row = append(row, cell(c))
	}
	return row
}

func (r *Report) waitRows(name string, of func(Column) Waits) [][]string {
	wait := func(name string, figure func(Waits) float64) []string {
		return r.row("  "+name+" wait", func(c Column) string {
			if of(c).Jobs == 0 {
				return "-"
			}
			return span(figure(of(c)))
		})
	}
	return [][]string{
		r.row(name, func(c Column) string { return wording.Grouped("%d", of(c).Jobs) }),
		wait("mean", func(w Waits) float64 { return w.MeanS }),
		wait("p50", func(w Waits) float64 { return w.P50S }),
		wait("p95", func(w Waits) float64 { return w.P95S }),
	}
}

func (r *Report) classes() (classes []Class) {
	for _, c := range r.Columns {
		for _, waits := range c.Classes {
			classes = append(classes, waits.Class)
		}
	}
	slices.SortFunc(classes, Class.compare)
	return slices.Compact(classes)
}

func (c Column) waitsOf(class Class) Waits {
	if i := slices.IndexFunc(c.Classes, func(w ClassWaits) bool { return w.Class == class }); i >= 0 {
		return c.Classes[i].Waits
	}
	return Waits{}
}

func amount(value float64) string {
	if value < 100 {
		return fmt.Sprintf("%.2f", value)
	}
	return wording.Grouped("%.0f", value)
}

// span writes seconds in their two largest units.
func span(seconds float64) string {
	d, unit := time.Duration(seconds*float64(time.Second)), time.Second
	switch {
	case d >= 24*time.Hour:
		unit = time.Hour
	case d >= time.Hour:
		unit = time.Minute
	}
	return api.Duration(d.Round(unit)).String()
}
