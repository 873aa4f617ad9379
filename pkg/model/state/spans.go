package state

import (
	"iter"
	"slices"
	"sort"

	"github.com/allotproject/allot/pkg/api"
)

// Span is the jobs From through To.
type Span struct{ From, To api.JobID }

// Spans is a set of jobs, as runs of ids in order.
type Spans []Span

// SpansOf takes ids in any order, and repeated.
func SpansOf(ids []api.JobID) (spans Spans) {
	for _, id := range slices.Sorted(slices.Values(ids)) {
		if n := len(spans); n > 0 && id-1 <= spans[n-1].To {
			spans[n-1].To = id
		} else {
			spans = append(spans, Span{id, id})
		}
	}
	return spans
}

// reaching is the index of the first span that ends at an id or after it.
func (spans Spans) reaching(id api.JobID) int {
	return sort.Search(len(spans), func(i int) bool { return spans[i].To >= id })
}

// Has reports whether a job is in the set.
func (spans Spans) Has(id api.JobID) bool {
	i := spans.reaching(id)
	return i < len(spans) && spans[i].From <= id
}

// Within yields the parts of the set that lie in a span.
func (spans Spans) Within(bounds Span) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		for _, span := range spans[spans.reaching(bounds.From):] {
			if part := (Span{max(span.From, bounds.From), min(span.To, bounds.To)}); part.From > part.To || !yield(part) {
				return
			}
		}
	}
}

// All yields the ids in order.
func (spans Spans) All() iter.Seq[api.JobID] {
	return func(yield func(api.JobID) bool) {
		for _, span := range spans {
			for id := span.From; id <= span.To; id++ {
				if !yield(id) {
					return
				}
			}
		}
	}
}

// remove takes out a job that is in the set.
func (spans *Spans) remove(id api.JobID) {
	i := spans.reaching(id)
	switch span := &(*spans)[i]; {
	case span.From == span.To:
		*spans = removeAt(*spans, i)
	case span.From == id:
		span.From++
	case span.To == id:
		span.To--
	default:
		rest := Span{id + 1, span.To}
		span.To = id - 1
		*spans = slices.Insert(*spans, i+1, rest)
	}
}
