package clustercmd

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/allotproject/allot/cmd/allot/internal/cli"
	"github.com/allotproject/allot/pkg/api"
)

func nodes() *cobra.Command {
	return cli.Remote(&cobra.Command{
		Use:   "nodes",
		Short: "List the nodes, and what holds their GPUs",
		Example: `  allot nodes
  allot nodes --json | jq '.[].gpus[].uuid'`,
		Args: cli.Args(),
	}, func(ctx context.Context, call cli.Call) error {
		list, err := call.Nodes(ctx)
		if err != nil {
			return err
		}
		if call.JSON {
			return cli.PrintJSON(os.Stdout, list)
		}
		rows := [][]string{{"NODE", "STATE", "MODEL", "GPUS", "HELD", "JOBS"}}
		for _, node := range list {
			rows = append(rows, nodeRow(node))
		}
		err = cli.PrintTable(os.Stdout, rows)
		for _, node := range list {
			for _, gpu := range node.GPUs {
				if gpu.Cordoned != "" {
					fmt.Printf("%s of %s is cordoned: %s.\n", gpu.UUID, node.Name, gpu.Cordoned)
				}
			}
		}
		return err
	})
}

func nodeRow(node api.Node) []string {
	var bar strings.Builder
	var jobs []string
	model, held := "", 0
	for _, gpu := range node.GPUs {
		model = gpu.Model
		if len(gpu.Jobs) == 0 {
			bar.WriteString("·")
			continue
		}
		bar.WriteString("█")
		held++
		for _, job := range gpu.Jobs {
			if id := fmt.Sprint(job); !slices.Contains(jobs, id) {
				jobs = append(jobs, id)
			}
		}
	}
	return []string{node.Name, string(node.State), model, bar.String(), fmt.Sprintf("%d/%d", held, len(node.GPUs)), strings.Join(jobs, ",")}
}
