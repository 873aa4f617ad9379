package rpc

import (
	"cmp"
	"context"
	"time"

	"github.com/allotproject/allot/pkg/api"
)

// A follower asks again after a pause, which grows with a gang so that it asks at most 100 times a second.
const outputPause, outputPausePerRank = 250 * time.Millisecond, 10 * time.Millisecond

// Output hands on a job's output, attempt by attempt, with the ranks of a running gang side by side. At the end of what
// there is so far it calls idle, and goes on if that returns true. So does it with each piece.
func Output(ctx context.Context, c *Conn, request api.LogsRequest, patient bool, take func(api.Output) bool, idle func() bool) error {
	ask := Query[api.LogsPage, api.LogsRequest]
	if patient {
		ask = Ask[api.LogsPage, api.LogsRequest]
	}
	var page api.LogsPage
	for attempt := max(1, request.Attempt); ; attempt++ {
		first := api.LogsRequest{Job: request.Job, Attempt: attempt, Rank: cmp.Or(request.Rank, new(0)), After: request.After, Tail: request.Tail}
		for open, ranks := []api.LogsRequest{first}, 1; len(open) > 0; {
			var again []api.LogsRequest
			busy := false
			for i := 0; i < len(open); i++ {
				next, err := open[i], error(nil)
				if page, err = ask(ctx, c, api.QueryLogs, next); err != nil {
					return err
				}
				for _, piece := range page.Output {
					if busy = true; !take(piece) {
						return nil
					}
				}
				for ; request.Rank == nil && ranks < page.Ranks; ranks++ {
					first.Rank = new(ranks)
					open = append(open, first)
				}
				switch next.After = page.Cursor; {
				case page.Whole:
				case page.Finished && len(page.Output) > 0: // no rank waits for this one, so it can be read in one go
					open[i] = next
					i--
				default:
					again = append(again, next)
				}
			}
			if open = again; len(open) == 0 || busy {
				continue
			}
			if !idle() {
				return nil
			}
			if err := Pause(ctx, max(outputPause, time.Duration(len(open))*outputPausePerRank)); err != nil {
				return err
			}
		}
		if request.Attempt != 0 || page.Finished && attempt >= page.Attempts {
			return nil
		}
	}
}
