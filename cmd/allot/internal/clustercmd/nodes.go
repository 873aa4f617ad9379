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

// unknown stands for a figure that nobody has reported, which is not zero.
const unknown = "-"

func nodes() *cobra.Command {
	command := &cobra.Command{
		Use:   "nodes",
		Short: "List the nodes, what holds their GPUs, and how busy those are",
		Example: `  allot nodes
  allot nodes --gpus
  allot nodes --json | jq '.[].gpus[].uuid'`,
		Args: cli.Args(),
	}
	byGPU := command.Flags().Bool("gpus", false, "give each GPU a row")
	return cli.Remote(command, func(ctx context.Context, call cli.Call) error {
		list, err := call.Nodes(ctx)
		switch {
		case err != nil:
			return err
		case call.JSON:
			return cli.PrintJSON(os.Stdout, list)
		case *byGPU:
			err = cli.PrintTable(os.Stdout, gpuRows(list))
		default:
			err = cli.PrintTable(os.Stdout, nodeRows(list))
		}
		printCordons(list)
		return err
	})
}

func nodeRows(list []api.Node) [][]string {
	rows := [][]string{{"NODE", "STATE", "MODEL", "GPUS", "HELD", "BUSY", "GPU MEM", "POWER", "CPUS", "MEMORY", "LABELS", "JOBS"}}
	for _, node := range list {
		model, bar, held := "", "", 0
		for _, gpu := range node.GPUs {
			model, bar, held = gpu.Model, bar+mark(gpu), held+min(1, len(gpu.Jobs))
		}
		rows = append(rows, slices.Concat(
			[]string{node.Name, string(node.State), model, bar, fmt.Sprintf("%d/%d", held, len(node.GPUs))},
			usageCells(node.GPUs...),
			[]string{unlessZero(node.CPUs, ""), unlessZero(gibibytes(int(node.Memory)), "G"), cli.Labels(node.Labels, ","), jobList(node.GPUs...)},
		))
	}
	return rows
}

func gpuRows(list []api.Node) [][]string {
	rows := [][]string{{"NODE", "GPU", "MODEL", "CLIQUE", "BUSY", "GPU MEM", "POWER", "JOBS"}}
	for _, node := range list {
		for _, gpu := range node.GPUs {
			rows = append(rows, slices.Concat([]string{node.Name, gpu.UUID, gpu.Model, fmt.Sprint(gpu.Clique)}, usageCells(gpu), []string{jobList(gpu)}))
		}
	}
	return rows
}

func mark(gpu api.GPU) string {
	switch {
	case len(gpu.Jobs) > 0:
		return "█"
	case gpu.Cordoned != "":
		return "×"
	}
	return "·"
}

// usageCells are the mean utilization, and the memory and power in all, each over the GPUs that report it.
func usageCells(gpus ...api.GPU) []string {
	cells := []string{unknown, unknown, unknown}
	var busy, counted, used, total, watts int
	for _, gpu := range gpus {
		if gpu.Utilization != nil {
			busy, counted = busy+*gpu.Utilization, counted+1
			cells[0] = fmt.Sprintf("%d%%", busy/counted)
		}
		if gpu.MemoryUsedMiB != nil {
			used, total = used+*gpu.MemoryUsedMiB, total+gpu.MemoryMiB
			cells[1] = fmt.Sprintf("%d/%dG", gibibytes(used), gibibytes(total))
		}
		if gpu.PowerWatts != nil {
			watts += *gpu.PowerWatts
			cells[2] = fmt.Sprintf("%dW", watts)
		}
	}
	return cells
}

func gibibytes(mib int) int { return (mib + 512) / 1024 }

func unlessZero(amount int, unit string) string {
	if amount == 0 {
		return unknown
	}
	return fmt.Sprint(amount, unit)
}

func jobList(gpus ...api.GPU) string {
	var jobs []string
	for _, gpu := range gpus {
		for _, job := range gpu.Jobs {
			if id := fmt.Sprint(job); !slices.Contains(jobs, id) {
				jobs = append(jobs, id)
			}
		}
	}
	return strings.Join(jobs, ",")
}

// printCordons escapes the reasons, since a process chooses its own name.
func printCordons(list []api.Node) {
	for _, node := range list {
		if node.Unhealthy != "" {
			fmt.Printf("%s takes no work: %s.\n", node.Name, cli.Printable(node.Unhealthy))
		}
		for _, gpu := range node.GPUs {
			if gpu.Cordoned != "" && gpu.Cordoned != node.Unhealthy {
				fmt.Printf("%s of %s is cordoned: %s.\n", gpu.UUID, node.Name, cli.Printable(gpu.Cordoned))
			}
		}
	}
}
