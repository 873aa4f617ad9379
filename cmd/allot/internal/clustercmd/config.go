package clustercmd

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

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
		next, diff, err := compare(ctx, call, call.Args[0])
		result := change{Diff: diff, Applied: diff != "" && !*dryRun}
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
func compare(ctx context.Context, call cli.Call, path string) (next json.RawMessage, diff string, err error) {
	file, err := document.ReadFile[cluster.Config](path)
	if err != nil {
		return nil, "", err
	}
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
