package client

import (
	"context"

	"github.com/allotproject/allot/pkg/api"
)

// QueueReport says how long jobs have waited, and for what.
func (c *Client) QueueReport(ctx context.Context, request api.ReportRequest) (api.QueueReport, error) {
	return askChargeback[api.QueueReport](ctx, c, api.QueryQueue, request)
}

// EfficiencyReport says what came of the GPU time of the user's teams, or for an administrator of all.
func (c *Client) EfficiencyReport(ctx context.Context, request api.ReportRequest) (api.EfficiencyReport, error) {
	return askChargeback[api.EfficiencyReport](ctx, c, api.QueryEfficiency, request)
}
