package httpapi

import (
	"encoding/json"

	"github.com/allotproject/allot/internal/rpc"
	"github.com/allotproject/allot/pkg/api"
)

type demand struct {
	Service string `json:"service"`
	api.DemandSample
}

// reportDemand asks first what NATS would not answer: whether the service exists, and the user may publish.
func reportDemand(c *call, d demand) (nothing, error) {
	ctx := c.request.Context()
	if _, err := rpc.Query[api.Service](ctx, c.conn, api.QueryService, api.ServiceName{Name: d.Service}); err != nil {
		return nothing{}, err
	}
	switch session, err := rpc.Query[api.Session](ctx, c.conn, api.QuerySession, nothing{}); {
	case err != nil:
		return nothing{}, err
	case !session.Admin:
		return nothing{}, &api.Error{Code: api.CodeForbidden, Message: "only an administrator may report demand"}
	case d.Value < 0 || d.Queue < 0:
		return nothing{}, &api.Error{Code: api.CodeInvalid, Message: "value and queue cannot be negative"}
	}
	sample, err := json.Marshal(d.DemandSample)
	if err == nil {
		err = c.conn.NATS.Publish(api.DemandSubject(d.Service), sample)
	}
	return nothing{}, err
}
