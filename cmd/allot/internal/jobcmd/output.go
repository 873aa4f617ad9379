package jobcmd

import (
	"context"
	"fmt"
	"os"
	"slices"
	"unicode/utf8"

	"github.com/allotproject/allot/cmd/allot/internal/cli"
	"github.com/allotproject/allot/pkg/api"
)

func printOutput(ctx context.Context, call cli.Call, request api.LogsRequest, follow bool) error {
	read := call.Logs
	if follow {
		read = call.FollowLogs
	}
	printer := outputPrinter{job: request.Job, ends: map[source]int64{}, partial: map[source][]byte{}}
	for piece, err := range read(ctx, request) {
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
	Job api.JobID `json:"job"`
	source
	Offset int64  `json:"offset"`
	Text   string `json:"text"`
}

type outputPrinter struct {
	job     api.JobID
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
	return cli.PrintJSON(os.Stdout, textPiece{p.job, from, offset, string(data[:whole])})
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
