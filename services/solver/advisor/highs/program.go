package highs

import (
	"errors"
	"math"
	"runtime"
	"slices"
	"time"
)

// Program is a linear or mixed-integer program to maximize. Add rows first, and then the columns that use them.
type Program struct {
	rowLower, rowUpper []float64

	gain, upper, start []float64
	integrality        []int32
	firstTerms, rows   []int32
	weights            []float64
}

// Row is the index of a constraint.
type Row int32

// Term is a column's weight in a row.
type Term struct {
	Row    Row
	Weight float64
}

// Column is a variable between 0 and Upper.
type Column struct {
	Gain    float64
	Upper   float64
	Integer bool
	// Start is its value in a known solution, for [Options.WarmStart].
	Start float64
}

// AtMost adds a row whose terms add up to no more than limit.
func (p *Program) AtMost(limit float64) Row { return p.addRow(math.Inf(-1), limit) }

// Exactly adds a row whose terms add up to total.
func (p *Program) Exactly(total float64) Row { return p.addRow(total, total) }

func (p *Program) addRow(lower, upper float64) Row {
	p.rowLower, p.rowUpper = append(p.rowLower, lower), append(p.rowUpper, upper)
	return Row(len(p.rowLower) - 1)
}

// Add adds a column, with at most one term for each row, and returns its index.
func (p *Program) Add(c Column, terms ...Term) int {
	p.gain, p.upper, p.start = append(p.gain, c.Gain), append(p.upper, c.Upper), append(p.start, c.Start)
	p.firstTerms, p.integrality = append(p.firstTerms, int32(len(p.rows))), append(p.integrality, 0)
	if c.Integer {
		p.integrality[len(p.gain)-1] = 1
	}
	for _, term := range terms {
		if term.Weight != 0 {
			p.rows, p.weights = append(p.rows, int32(term.Row)), append(p.weights, term.Weight)
		}
	}
	return len(p.gain) - 1
}

// Options steer one solve.
type Options struct {
	Limit     time.Duration // HiGHS may overrun it
	WarmStart bool
}

// Solution is how far HiGHS got.
type Solution struct {
	Values []float64 // by column; nil if it found nothing feasible
	Duals  []float64 // by row, for a linear program
	Bound  float64   // on the gain, for an integer program; infinite if unknown
}

// Constants of the C API.
const (
	statusError = -1
	maximize    = -1
	feasible    = 2
)

// Maximize solves a program on one thread.
func (l *Library) Maximize(p *Program, o Options) (Solution, error) {
	if len(p.gain) == 0 {
		return Solution{Values: []float64{}, Duals: make([]float64, len(p.rowLower))}, nil
	}
	runtime.LockOSThread() // HiGHS keeps its scheduler in thread-local storage
	defer runtime.UnlockOSThread()
	h := l.create()
	defer l.destroy(h)

	integer := slices.Contains(p.integrality, 1)
	if slices.Contains(l.pass(h, p, o, integer), statusError) {
		return Solution{}, errors.New("HiGHS refused the program")
	}
	if l.run(h) == statusError {
		return Solution{}, errors.New("HiGHS failed to solve the program")
	}
	return l.read(h, p, integer), nil
}

// pass hands over the options and the program, and returns the status of each call.
func (l *Library) pass(h uintptr, p *Program, o Options, integer bool) []int32 {
	columns := int32(len(p.gain))
	statuses := []int32{
		l.setBool(h, "output_flag", 0),
		l.setInt(h, "threads", 1),
		l.setFloat(h, "time_limit", max(0, o.Limit.Seconds())),
		l.setSense(h, maximize),
		l.addRows(h, int32(len(p.rowLower)), p.rowLower, p.rowUpper, 0, nil, nil, nil),
		l.addColumns(h, columns, p.gain, make([]float64, columns), p.upper, int32(len(p.rows)), p.firstTerms, p.rows, p.weights),
	}
	if !integer { // only the duals are wanted, and the interior point method gets them soonest
		return append(statuses,
			l.setString(h, "solver", "ipm"), l.setString(h, "run_crossover", "off"), l.setString(h, "presolve", "off"))
	}
	statuses = append(statuses, l.setFloat(h, "mip_rel_gap", 0), l.setIntegrality(h, 0, columns-1, p.integrality))
	if o.WarmStart {
		statuses = append(statuses, l.setSolution(h, p.start, nil, nil, nil))
	}
	return statuses
}

func (l *Library) read(h uintptr, p *Program, integer bool) Solution {
	s := Solution{Values: make([]float64, len(p.gain)), Duals: make([]float64, len(p.rowLower)), Bound: math.Inf(1)}
	l.getSolution(h, s.Values, nil, nil, s.Duals)
	var status int32
	if l.intInfo(h, "primal_solution_status", &status); status != feasible {
		s.Values = nil
	}
	if integer && s.Values != nil {
		l.floatInfo(h, "mip_dual_bound", &s.Bound)
	}
	return s
}
