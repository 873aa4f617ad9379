package main

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/allotproject/allot/lab/scenario"
)

type benchCase struct {
	name, path string
	file       *scenario.File
	reference  *reference // nil if the table has no row for it
}

// reference is what is known about a scenario from elsewhere.
type reference struct {
	path                          string
	fifo, priority, bound, target float64
	proven                        bool
}

// findCases reads the scenarios to run, smallest first.
func findCases(table string, args []string) ([]benchCase, error) {
	references, err := readReferences(table)
	if err != nil {
		return nil, err
	}
	if len(args) == 0 {
		for _, r := range references {
			args = append(args, r.path)
		}
	}
	if len(args) == 0 {
		args = []string{"examples/scenarios"}
	}
	var cases []benchCase
	for _, path := range expand(args) {
		c := benchCase{name: nameOf(path), path: path, reference: references[nameOf(path)]}
		if c.file, err = scenario.Read(path); err != nil {
			return nil, err
		}
		cases = append(cases, c)
	}
	slices.SortFunc(cases, func(a, b benchCase) int { return cmp.Or(a.file.GPUs()-b.file.GPUs(), cmp.Compare(a.name, b.name)) })
	return cases, nil
}

func nameOf(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

// expand replaces each folder with the scenarios in it.
func expand(args []string) []string {
	var paths []string
	for _, arg := range args {
		entries, err := os.ReadDir(arg)
		if err != nil {
			paths = append(paths, arg)
		}
		for _, entry := range entries {
			if ext := filepath.Ext(entry.Name()); ext == ".json" || ext == ".yaml" {
				paths = append(paths, filepath.Join(arg, entry.Name()))
			}
		}
	}
	return paths
}

// readReferences indexes a table by name. Its scenario column is a path from the table's folder, without ".json".
func readReferences(table string) (map[string]*reference, error) {
	references := map[string]*reference{}
	if table == "" {
		return references, nil
	}
	text, err := os.ReadFile(table)
	if err != nil {
		return nil, err
	}
	rows, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", table, err)
	}
	for line := 1; line < len(rows); line++ {
		cell := func(column string) string {
			if at := slices.Index(rows[0], column); at >= 0 {
				return rows[line][at]
			}
			return ""
		}
		r := &reference{path: filepath.Join(filepath.Dir(table), cell("scenario")+".json"), proven: cell("proven") == "yes"}
		for column, into := range map[string]*float64{"fifo_value": &r.fifo, "priority_value": &r.priority, "bound": &r.bound, "target": &r.target} {
			if *into, err = strconv.ParseFloat(cell(column), 64); err != nil {
				return nil, fmt.Errorf("%s:%d: %s: want a number, got %q", table, line+1, column, cell(column))
			}
		}
		references[nameOf(r.path)] = r
	}
	return references, nil
}
