package whatif

import (
	"fmt"
	"runtime"
	"slices"

	"github.com/shopspring/decimal"
	"golang.org/x/sync/errgroup"

	"github.com/allotproject/allot/internal/trace"
)

// The names of the columns that are not alternatives, which go by letters.
const (
	Really = "really"
	AsItIs = "as it is"
	FIFO   = "fifo"
)

// MaxAlternatives is as many as there are letters.
const MaxAlternatives = 26

// Study is a question about a world.
type Study struct {
	World World
	// Reality is nil for a trace.
	Reality      *Reality
	Alternatives []Alternative
	// Target, if set, is sought for each alternative or, if there is none, for the world as it is.
	Target *Target
	// The prices are for a GPU-hour. BurstPrice needs the other, and a target.
	OwnedPrice, BurstPrice *decimal.Decimal
	// Progress is told of each replay as it begins, from any goroutine.
	Progress func(string)
}

// Report is the answer. Its JSON is the output of `allot whatif --json`.
type Report struct {
	Period
	Jobs       int              `json:"jobs"`
	Services   int              `json:"services"`
	OwnedPrice *decimal.Decimal `json:"owned_price,omitempty"`
	BurstPrice *decimal.Decimal `json:"burst_price,omitempty"`
	Skipped    trace.Omissions  `json:"skipped"`
	Columns    []Column         `json:"columns"`
	Sizings    []Sizing         `json:"sizings,omitempty"`
	Notes      []string         `json:"notes"`
}

// branch is the world under one alternative, and what is found out about it.
type branch struct {
	Alternative
	name    string
	world   World
	columns []Column
	sizing  *Sizing
}

// Run replays side by side. The report does not depend on how many cores there are.
func (s *Study) Run() (*Report, error) {
	branches, err := s.branches()
	if err != nil {
		return nil, err
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, b := range slices.Backward(branches) { // any searches, which take longest, come first
		group.Go(func() error {
			if err := s.explore(b, s.Target != nil && (b.name != AsItIs || len(branches) == 1)); err != nil {
				return fmt.Errorf("replaying %s: %w", b.name, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return s.report(branches)
}

// branches finds any mistake in the alternatives before time is spent on a replay.
func (s *Study) branches() ([]*branch, error) {
	branches := []*branch{{name: AsItIs, world: s.World}}
	for i, a := range s.Alternatives {
		world, err := a.apply(s.World)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", a.Changes, err)
		}
		branches = append(branches, &branch{Alternative: a, name: string(rune('A' + i)), world: world})
	}
	return branches, nil
}

func (s *Study) explore(b *branch, size bool) error {
	replay := func(w World) (Outcome, error) {
		s.Progress(grouped("Replaying %s on %s (%s).", count(len(w.Jobs), "job"), count(w.Nodes.GPUs(), "GPU"), b.name))
		return w.Replay()
	}
	outcome, err := replay(b.world)
	if err != nil {
		return err
	}
	b.columns = []Column{s.column(b.name, b.world, outcome)}
	if b.columns[0].Changes = b.Changes; !size {
		return nil
	}
	finder := &search{Target: *s.Target, world: b.world, pattern: b.varied(b.world.Nodes), replay: replay}
	sizing, err := finder.run(outcome)
	if sizing.For, b.sizing = b.name, &sizing; err != nil || !sizing.Met {
		return err
	}
	if sizing.Column = "smallest"; b.name != AsItIs {
		sizing.Column += " " + b.name
	}
	smallest, outcome := finder.sized(sizing.Nodes), finder.outcomes[sizing.Nodes]
	b.columns = append(b.columns, s.column(sizing.Column, smallest, outcome))
	if s.BurstPrice != nil {
		sizing.Split = new(split(smallest, outcome, sizing.Shape, *s.OwnedPrice, *s.BurstPrice))
	}
	return nil
}

func (s *Study) column(name string, w World, o Outcome) Column {
	return measure(name, w, float64(w.Nodes.GPUs()), o, s.OwnedPrice)
}

func (s *Study) report(branches []*branch) (*Report, error) {
	w := s.World
	r := &Report{
		Period: w.Period, Jobs: len(w.Jobs), Services: len(w.Services), OwnedPrice: s.OwnedPrice, BurstPrice: s.BurstPrice,
		Skipped: append(trace.Omissions{}, w.Skipped...),
	}
	if s.Reality != nil {
		r.Columns = []Column{measure(Really, w, s.Reality.GPUHours/w.Length().Hours(), s.Reality.Outcome, s.OwnedPrice)}
	}
	for _, b := range branches {
		if r.Columns = append(r.Columns, b.columns...); b.sizing != nil {
			r.Sizings = append(r.Sizings, *b.sizing)
		}
	}
	fifo, oneQueue, err := w.FIFO()
	if err != nil {
		return nil, fmt.Errorf("replaying %s: %w", FIFO, err)
	}
	r.Columns = append(r.Columns, s.column(FIFO, w, fifo))
	r.Notes = r.notes(branches, oneQueue)
	return r, nil
}
