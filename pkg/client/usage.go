package client

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/allotproject/allot/pkg/api"
)

// Usage reports what the user's teams used, or for an administrator all teams. It gathers every page.
func (c *Client) Usage(ctx context.Context, request api.UsageRequest) (api.Usage, error) {
	usage, err := askChargeback[api.Usage](ctx, c, api.QueryUsage, request)
	request.Month, request.From, request.To = "", usage.From.Format(time.RFC3339Nano), usage.To.Format(time.RFC3339Nano)
	for err == nil && usage.Next != nil {
		var page api.Usage
		request.Start = usage.Next
		page, err = askChargeback[api.Usage](ctx, c, api.QueryUsage, request)
		usage.Rows, usage.Next = append(usage.Rows, page.Rows...), page.Next
	}
	return usage, err
}

// Statement gives a month's lines for the user's teams. The empty month is the present one.
func (c *Client) Statement(ctx context.Context, month api.Month) (api.Statement, error) {
	request := api.StatementRequest{Month: month}
	for statement := (api.Statement{}); ; request.Skip = len(statement.Lines) {
		page, err := askChargeback[api.Statement](ctx, c, api.QueryStatement, request)
		switch {
		case err != nil:
			return api.Statement{}, err
		case request.Skip == 0:
			statement, request.Month, request.AsOf = page, page.Month, page.AsOf
		case page.Total != statement.Total || page.Count != statement.Count: // the draft has changed, so start over
			statement.Lines = nil
			continue
		default:
			statement.Lines = append(statement.Lines, page.Lines...)
		}
		if len(statement.Lines) >= statement.Count {
			return statement, nil
		}
	}
}

// CloseMonth makes a month's statement final. It needs an administrator.
func (c *Client) CloseMonth(ctx context.Context, month api.Month) error {
	_, err := request(ctx, c, api.CloseSubject(c.user), api.CloseMonth{Month: month})
	return err
}

// Adjust adds a line to an open statement. It needs an administrator.
func (c *Client) Adjust(ctx context.Context, adjustment api.Adjustment) error {
	_, err := request(ctx, c, api.AdjustSubject(c.user), adjustment)
	return err
}

// askChargeback does not blame the gateway for a silence.
func askChargeback[Result, Request any](ctx context.Context, c *Client, name api.Query, request Request) (Result, error) {
	result, err := query[Result](ctx, c, name, request)
	if known, ok := errors.AsType[*api.Error](err); ok && transient(known) && c.conn.IsConnected() && !strings.Contains(known.Message, "chargeback") {
		err = &api.Error{Code: api.CodeUnavailable, Message: `the chargeback service is not running, or is still rebuilding its ledger; "allot serve chargeback" starts it`}
	}
	return result, err
}
