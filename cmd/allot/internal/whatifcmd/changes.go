package whatifcmd

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/allotproject/allot/cmd/allot/internal/cli"
	"github.com/allotproject/allot/lab/trace"
	"github.com/allotproject/allot/lab/whatif"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/text/document"
)

const maxFactor = 100

// alternative is one whose files have not been read.
type alternative struct {
	whatif.Alternative
	config string
	traces []string
}

// alternatives gathers flags in the order in which they are given. Each change goes to the last.
type alternatives []alternative

func (all *alternatives) register(flags *pflag.FlagSet) {
	change := func(name, usage string, set func(*alternative, string) error) {
		flags.Func(name, usage, func(text string) error {
			last := &(*all)[len(*all)-1]
			last.Changes = strings.TrimSpace(last.Changes + " --" + name + " " + text)
			return set(last, text)
		})
	}
	change("nodes", "add or take away `nodes`, like +4, -2 or +4x8:MODEL; without a sign, replace all", func(a *alternative, text string) error {
		return parseInto(&a.Nodes, whatif.ParseNodeChange, text)
	})
	change("config", "take the teams and scheduling settings from this cluster `file`", func(a *alternative, path string) error {
		if a.config != "" {
			return errors.New("an alternative has one; put --or between them")
		}
		a.config = path
		return nil
	})
	change("guarantee", "set a guarantee, as `TEAM=GPUS`", func(a *alternative, text string) error {
		return parseInto(&a.Guarantees, parseQuota, text)
	})
	change("limit", "set a limit, as `TEAM=GPUS` or TEAM=none", func(a *alternative, text string) error {
		return parseInto(&a.Limits, parseQuota, text)
	})
	change("demand", "multiply demand by a `factor`, like 1.5, or nlp=2 for one team", func(a *alternative, text string) error {
		return parseInto(&a.Demand, parseGrowth, text)
	})
	change("add", "add the jobs of this trace `file`", func(a *alternative, path string) error {
		a.traces = append(a.traces, path)
		return nil
	})
	flags.BoolFunc("or", "begin another alternative", func(string) error {
		*all = append(*all, alternative{})
		return nil
	})
}

func parseInto[T any](list *[]T, parse func(string) (T, error), text string) error {
	item, err := parse(text)
	*list = append(*list, item)
	return err
}

func parseQuota(text string) (whatif.Quota, error) {
	team, amount, _ := strings.Cut(text, "=")
	if amount == "none" {
		return whatif.Quota{Team: team}, nil
	}
	gpus, err := strconv.Atoi(amount)
	if err != nil || gpus < 0 || gpus > cluster.MaxGPUs {
		return whatif.Quota{}, fmt.Errorf("want a team and 0 to %d GPUs, like nlp=16, or nlp=none", cluster.MaxGPUs)
	}
	return whatif.Quota{Team: team, GPUs: &gpus}, nil
}

func parseGrowth(text string) (g whatif.Growth, err error) {
	if team, factor, named := strings.Cut(text, "="); named && team != "" {
		g.Team, text = team, factor
	}
	if g.Factor, err = strconv.ParseFloat(text, 64); err == nil && g.Factor >= 0 && g.Factor <= maxFactor {
		return g, nil
	}
	return g, fmt.Errorf("want a factor from 0 to %d, like 1.5, or a team and one, like nlp=2", maxFactor)
}

func (all alternatives) check() error {
	switch {
	case len(all) > 1 && slices.ContainsFunc(all, func(a alternative) bool { return a.Changes == "" }):
		return cli.Usagef("--or needs a change on each side, like --nodes +4 --or --nodes +8")
	case len(all) > whatif.MaxAlternatives:
		return cli.Usagef("there are %d alternatives; want at most %d", len(all), whatif.MaxAlternatives)
	}
	return nil
}

func (all alternatives) read() (read []whatif.Alternative, _ error) {
	for _, a := range all {
		if a.config != "" {
			config, err := document.ReadFile[cluster.Config](a.config)
			if err != nil {
				return nil, err
			}
			a.Config = &config
		}
		for _, path := range a.traces {
			if err := parseInto(&a.Added, trace.Read, path); err != nil {
				return nil, err
			}
		}
		if a.Changes != "" {
			read = append(read, a.Alternative)
		}
	}
	return read, nil
}
