package client

import (
	"context"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/wire/rpc"
)

// WaitArray returns once no task of an array waits or runs. It waits through restarts of the cluster.
func (c *Client) WaitArray(ctx context.Context, array api.JobID) error {
	request := api.JobsRequest{JobFilter: api.JobFilter{Array: array}, Newest: true, Limit: 1}
	for ask := rpc.Query[api.JobsPage, api.JobsRequest]; ; ask = rpc.Ask[api.JobsPage, api.JobsRequest] {
		last, err := ask(ctx, c.conn, api.QueryJobs, request)
		if err != nil || len(last.Jobs) == 0 {
			return err
		}
		if _, err := c.Wait(ctx, last.Jobs[0].ID); err != nil {
			return err
		}
	}
}
