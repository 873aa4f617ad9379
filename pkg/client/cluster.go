package client

import (
	"context"
	"encoding/json"
	"iter"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/wire/rpc"
)

// Nodes lists the nodes, with what holds each GPU.
func (c *Client) Nodes(ctx context.Context) ([]api.Node, error) {
	var request api.NodesRequest
	for nodes := []api.Node{}; ; request.After = nodes[len(nodes)-1].Name {
		page, err := rpc.Query[api.NodesPage](ctx, c.conn, api.QueryNodes, request)
		if nodes = append(nodes, page.Nodes...); !page.More {
			return nodes, err
		}
	}
}

// Teams reports how the cluster is shared.
func (c *Client) Teams(ctx context.Context) (api.Teams, error) {
	return rpc.Query[api.Teams](ctx, c.conn, api.QueryTeams, struct{}{})
}

// Allocations subscribes to every node's allocations, which needs an administrator. The sequence has those made after
// this call returned, except while the connection was down. It ends with an error, at the latest when ctx ends.
func (c *Client) Allocations(ctx context.Context) (iter.Seq2[api.Allocation, error], error) {
	subscription, err := c.conn.NATS.SubscribeSync(api.AllocationsSubject)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = subscription.Unsubscribe() })
	if err := c.conn.NATS.Flush(); err != nil {
		return nil, err
	}
	return func(yield func(api.Allocation, error) bool) {
		defer func() { _ = subscription.Unsubscribe() }()
		for {
			var allocation api.Allocation
			message, err := subscription.NextMsgWithContext(ctx)
			if err == nil {
				err = json.Unmarshal(message.Data, &allocation)
			} else if ctx.Err() != nil {
				err = ctx.Err()
			}
			if !yield(allocation, err) || err != nil {
				return
			}
		}
	}, nil
}
