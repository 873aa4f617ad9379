package servecmd

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/allotproject/allot/internal/cluster"
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/client"
)

// printWelcome keeps the password off the screen: the lines read it from the env file.
func (c *localCluster) printWelcome() {
	flag, field := "", ""
	if len(c.config.Teams) > 1 {
		team := c.config.Teams[0].Name
		flag, field = " --team "+team, fmt.Sprintf(`"team": %q, `, team)
	}
	fmt.Fprintf(os.Stderr, `allot is ready on %[1]s (NATS) and http://%[7]s, with its data in %[2]s.

In another terminal, try:

  export $(cat %[3]q)
  %[4]s submit --gpus 2%[5]s -- sh -c 'echo hello from $ALLOT_NODE; sleep 20'
  %[4]s jobs
  %[4]s watch

Or with any NATS client:

  nats -s "$ALLOT_URL" sub 'allot.allocations.>'
  nats -s "$ALLOT_URL" pub allot.jobs.admin.submit '{%[6]s"gpus": 2, "command": ["sleep", "20"]}'

Ctrl-C stops the cluster.
`, c.server.Addr(), c.dir, c.dir.EnvFile(cluster.Admin), os.Args[0], flag, field, c.httpAddress)
}

// submitDemo asks for more than two nodes hold, so that some jobs wait and there is something to ask why about.
func submitDemo(ctx context.Context, admin *client.Client, config *cluster.Config) error {
	nodes, err := admin.Nodes(ctx)
	if err != nil {
		return err
	}
	capacity := 0
	for _, node := range nodes {
		if node.State == api.NodeReady {
			capacity += len(node.GPUs)
		}
	}
	demo := []struct {
		name          string
		kind          api.Kind
		gpus, seconds int
	}{
		{"finetune", api.Training, 8, 45}, {"embed", api.BatchInference, 4, 30}, {"quantize", api.Quantization, 2, 20},
		{"evaluate", api.BatchInference, 1, 10}, {"pretrain", api.Training, 16, 60}, {"distil", api.Training, 4, 40},
	}
	const script = `for i in $(seq "$0"); do echo "step $i of $0 on GPUs $CUDA_VISIBLE_DEVICES of $ALLOT_NODE"; sleep 1; done`
	for i, job := range demo {
		spec := api.JobSpec{
			Name: "demo-" + job.name, Kind: job.kind, GPUs: new(float64(min(job.gpus, capacity))),
			TimeLimit: api.Duration(5 * time.Minute), Command: []string{"sh", "-c", script, fmt.Sprint(job.seconds)},
		}
		spec.Team = config.AllTeams()[i%len(config.AllTeams())].Name
		if _, err := admin.Submit(ctx, spec); err != nil {
			fmt.Fprintf(os.Stderr, "\nThe demo job %s was not admitted: %v\n", spec.Name, err)
			return nil
		}
	}
	fmt.Fprintf(os.Stderr, "\nSubmitted %d demo jobs; \"%s jobs\" lists them.\n", len(demo), os.Args[0])
	return nil
}
