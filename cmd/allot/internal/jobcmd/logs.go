package jobcmd

import (
	"context"
	"fmt"
	"iter"
	"os"
	"slices"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/allotproject/allot/cmd/allot/internal/cli"
	"github.com/allotproject/allot/pkg/api"
)

func logs() *cobra.Command {
	command := &cobra.Command{
		Use:   "logs ID",
		Short: "Print a job's output",
		Long: `Print what a job wrote to its standard output and error, in all its attempts and on all its nodes.

Where the source changes, a heading on standard error says so. With --json each line is one piece of output.`,
		Example: `  allot logs 7
  allot logs -f 7 --attempt 2 --rank 0`,
	}
	var request api.LogsRequest
	follow := command.Flags().BoolP("follow", "f", false, "go on until the job has finished")
	command.Flags().IntVar(&request.Attempt, "attempt", 0, "only this attempt, from 1")
	rank := command.Flags().Int("rank", 0, "only this node of a gang, from 0")
	return onJob(command, func(ctx context.Context, call cli.Call, id api.JobID) error {
		request.Job, request.Rank = id, ifGiven(command, "rank", *rank)
		if *follow {
			return printLogs(call, call.FollowLogs(ctx, request))
		}
		if err := checkSource(ctx, call, request); err != nil {
			return err
		}
		return printLogs(call, call.Logs(ctx, request))
	})
}

// checkSource refuses an attempt or a rank that the job has not had.
func checkSource(ctx context.Context, call cli.Call, request api.LogsRequest) error {
	if request.Attempt == 0 && request.Rank == nil {
		return nil
	}
	job, err := call.Job(ctx, request.Job)
	switch latest := max(request.Attempt, 1) == job.Attempt; {
	case err != nil:
		return err
	case request.Attempt < 0 || request.Attempt > job.Attempt:
		return fmt.Errorf("job %d has had %d attempt(s), counted from 1", job.ID, job.Attempt)
	case latest && len(job.Nodes) > 0 && request.Rank != nil && (*request.Rank < 0 || *request.Rank >= len(job.Nodes)):
		return fmt.Errorf("job %d has %d rank(s), counted from 0", job.ID, len(job.Nodes))
	}
	return nil
}

func printLogs(call cli.Call, pieces iter.Seq2[api.Output, error]) error {
	printer := outputPrinter{ends: map[source]int64{}, partial: map[source][]byte{}}
	for piece, err := range pieces {
		if err == nil && call.JSON {
			err = printer.printJSON(piece)
		} else if err == nil {
			err = printer.print(piece)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

type source struct {
	Attempt int    `json:"attempt"`
	Rank    int    `json:"rank"`
	Node    string `json:"node"`
}

type textPiece struct {
	source
	Offset int64  `json:"offset"`
	Text   string `json:"text"`
}

type outputPrinter struct {
	last    source
	ends    map[source]int64
	partial map[source][]byte // a character that the end of a piece cut in two
}

func (p *outputPrinter) printJSON(piece api.Output) error {
	from := source{piece.Attempt, piece.Rank, piece.Node}
	offset, data := piece.Offset-int64(len(p.partial[from])), slices.Concat(p.partial[from], piece.Data)
	whole := len(data)
	for i := max(0, len(data)-utf8.UTFMax); i < len(data); i++ {
		if utf8.RuneStart(data[i]) && !utf8.FullRune(data[i:]) {
			whole = i
		}
	}
	p.partial[from] = data[whole:]
	return cli.PrintJSON(os.Stdout, textPiece{from, offset, string(data[:whole])})
}

func (p *outputPrinter) print(piece api.Output) error {
	from := source{piece.Attempt, piece.Rank, piece.Node}
	if from != p.last && (len(p.ends) > 0 || from.Attempt > 1) {
		fmt.Fprintf(os.Stderr, "==> attempt %d, rank %d on %s <==\n", from.Attempt, from.Rank, from.Node)
	}
	if missing := piece.Offset - p.ends[from]; missing > 0 {
		fmt.Fprintf(os.Stderr, "==> %d bytes are not kept here; node %s has them <==\n", missing, from.Node)
	}
	p.last, p.ends[from] = from, piece.Offset+int64(len(piece.Data))
	_, err := os.Stdout.Write(piece.Data)
	return err
}
