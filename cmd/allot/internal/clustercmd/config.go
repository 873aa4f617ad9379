package clustercmd

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"

	"github.com/allotproject/allot/cmd/allot/internal/cli"
	"github.com/allotproject/allot/internal/cluster"
	"github.com/allotproject/allot/internal/document"
)

func config() *cobra.Command {
	command := cli.Parent(&cobra.Command{Use: "config", Short: "Show or change the cluster file"})
	command.AddCommand(showConfig(), applyConfig())
	return command
}

func showConfig() *cobra.Command {
	return cli.Remote(&cobra.Command{
		Use:     "show",
		Short:   "Print the cluster file in force",
		Example: "  allot config show > cluster.yaml",
		Args:    cli.Args(),
	}, func(ctx context.Context, call cli.Call) error {
		current, err := call.Config(ctx)
		if err != nil {
			return err
		}
		if call.JSON {
			return cli.PrintJSON(os.Stdout, current)
		}
		text, err := document.YAML(current)
		fmt.Print(text)
		return err
	})
}

type change struct {
	Diff    string `json:"diff"`
	Applied bool   `json:"applied"`
}

func applyConfig() *cobra.Command {
	command := &cobra.Command{
		Use:   "apply FILE",
		Short: "Replace the cluster file, and show what changes",
		Long: `Replace the cluster file, and show what changes.

The change takes effect at once, and the log records it with its author. Running jobs are not stopped for a lowered limit.`,
		Example: `  allot config apply cluster.yaml --dry-run
  allot config apply cluster.yaml`,
		Args: cli.Args("the cluster file"),
	}
	dryRun := command.Flags().Bool("dry-run", false, "only show what would change")
	return cli.Remote(command, func(ctx context.Context, call cli.Call) error {
		file, err := document.ReadFile[cluster.Config](call.Args[0])
		if err != nil {
			return err
		}
		next, diff, err := compare(ctx, call, file, call.Args[0])
		result := change{Diff: diff, Applied: diff != "" && !*dryRun}
		if err == nil {
			noteUnknownModels(ctx, call, file.Prices.Rates)
		}
		if err == nil && result.Applied {
			err = call.Configure(ctx, next)
		}
		switch {
		case err != nil:
			return err
		case call.JSON:
			return cli.PrintJSON(os.Stdout, result)
		case diff == "":
			fmt.Fprintln(os.Stderr, "Nothing changes.")
		}
		if fmt.Print(diff); result.Applied {
			fmt.Fprintln(os.Stderr, "Applied.")
		}
		return nil
	})
}

// compare writes both files in one form, so that the diff shows only changes of meaning.
func compare(ctx context.Context, call cli.Call, file cluster.Config, path string) (next json.RawMessage, diff string, err error) {
	current, err := call.Config(ctx)
	if err != nil {
		return nil, "", err
	}
	before, err := document.YAML(current)
	if err != nil {
		return nil, "", err
	}
	if next, err = json.Marshal(file); err != nil {
		return nil, "", err
	}
	after, err := document.YAML(next)
	return next, udiff.Unified("in force", path, before, after), err
}

// noteUnknownModels only warns, since a rate may be meant for nodes that have yet to join.
func noteUnknownModels(ctx context.Context, call cli.Call, rates []cluster.Rate) {
	if len(rates) == 0 {
		return
	}
	nodes, _ := call.Nodes(ctx) // without them there is nothing to compare with
	var models []string
	for _, node := range nodes {
		if len(node.GPUs) > 0 && !slices.Contains(models, node.GPUs[0].Model) {
			models = append(models, node.GPUs[0].Model)
		}
	}
	for i, rate := range rates {
		if rate.Model != "" && len(models) > 0 && !slices.Contains(models, rate.Model) {
			fmt.Fprintf(os.Stderr, "Note: prices.rates[%d] applies to no present node: %s.\n", i, cli.Printable(document.Unknown("model", rate.Model, models)))
		}
	}
}
