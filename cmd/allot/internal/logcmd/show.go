package logcmd

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/allotproject/allot/cmd/allot/internal/cli"
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
)

type filter struct {
	job        api.JobID
	kind, user string
}

func show() *cobra.Command {
	command := &cobra.Command{
		Use:   "show",
		Short: "Print events: what happened, and who asked for it",
		Example: `  allot log show --last 20
  allot log show --job 7
  allot log show --type 'cluster.*' --json
  allot log show --user ada`,
		Args: cli.Args(),
	}
	var f filter
	flags := command.Flags()
	flags.String("data", "", dataUsage)
	from := flags.Uint32("from", 0, "start at the event with this `number`")
	last := flags.Uint32("last", 0, "look at only the latest so many")
	flags.Int64Var((*int64)(&f.job), "job", 0, "only those about the job with this `id`")
	flags.StringVar(&f.kind, "type", "*", "only those of this type, which may have wildcards")
	flags.StringVar(&f.user, "user", "", "only the answers to this user's requests")
	asJSON := flags.Bool("json", false, "print a line of JSON for each")
	command.MarkFlagsMutuallyExclusive("from", "last")
	command.RunE = func(command *cobra.Command, _ []string) error {
		if !slices.ContainsFunc(event.Kinds, func(kind event.Kind) bool { matches, _ := path.Match(f.kind, kind.Name); return matches }) {
			return cli.Usagef("--type: no type of event matches %q; they are like job.admitted and cluster.configured", f.kind)
		}
		out, line := bufio.NewWriter(os.Stdout), textLine
		if *asJSON {
			line = jsonLine
		}
		err := scan(command, int64(*from)-int64(*last), func(e event.Event, _ uint64) {
			if f.passes(e) {
				fmt.Fprintln(out, line(e))
			}
		})
		return cmp.Or(out.Flush(), err)
	}
	return command
}

func asker(e event.Event) string {
	if answer, ok := e.(event.Answerer); ok {
		return answer.Answered().User
	}
	return ""
}

func (f filter) passes(e event.Event) bool {
	matches, _ := path.Match(f.kind, e.Head().Type)
	return matches && (f.user == "" || f.user == asker(e)) && (f.job == 0 || slices.Contains(event.JobsOf(e), f.job))
}

// place is what the log knows of a message besides its body. For one that is no event, it says why.
type place struct {
	Seq        uint64       `json:"seq"`
	Writer     event.Writer `json:"writer"`
	Time       time.Time    `json:"time,omitzero"`
	Unreadable string       `json:"unreadable,omitempty"`
}

// Neither of these can fail to encode, since the event was decoded from JSON.

func jsonLine(e event.Event) string {
	head := e.Head()
	if skipped, ok := e.(*event.Skipped); ok {
		line, _ := json.Marshal(place{head.Seq, head.Writer, head.Time, skipped.Cause.Error()})
		return string(line)
	}
	start, _ := json.Marshal(place{Seq: head.Seq, Writer: head.Writer})
	data, _ := event.Encode(e)
	return fmt.Sprintf("%s,%s", start[:len(start)-1], data[1:])
}

func textLine(e event.Event) string {
	head := e.Head()
	data, _ := event.Encode(e)
	_, fields, _ := strings.Cut(string(data), `Z",`) // after the time, which ends the header
	if skipped, ok := e.(*event.Skipped); ok {
		fields = "unreadable: " + skipped.Cause.Error()
	}
	return fmt.Sprintf("%7d  %s  %-12s  %-20s  %s", head.Seq, head.Time.Local().Format("2006-01-02 15:04:05.000"),
		cli.Printable(cmp.Or(asker(e), string(head.Writer))), head.Type, cli.Printable(strings.TrimSuffix(fields, "}")))
}
