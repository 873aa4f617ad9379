package client

import (
	"context"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/wire/rpc"
)

// QueueReport says how long jobs have waited, and for what.
func (c *Client) QueueReport(ctx context.Context, request api.ReportRequest) (api.QueueReport, error) {
	return rpc.Query[api.QueueReport](ctx, c.conn, api.QueryQueue, request)
}

// EfficiencyReport says what came of the GPU time of the user's teams, or for an administrator of all.
func (c *Client) EfficiencyReport(ctx context.Context, request api.ReportRequest) (api.EfficiencyReport, error) {
	return rpc.Query[api.EfficiencyReport](ctx, c.conn, api.QueryEfficiency, request)
}
