package httpapi

import (
	"io"
	"net/http"
	"strings"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/wire/rpc"
	"github.com/allotproject/allot/pkg/wire/tunnel"
)

func enter(c *call, request api.EnterRequest) error {
	if !strings.EqualFold(c.request.Header.Get("Upgrade"), "ssh") {
		return &api.Error{Code: api.CodeInvalid, Message: `want the headers "Connection: Upgrade" and "Upgrade: ssh"`}
	}
	opened, err := rpc.Query[api.Tunnel](c.request.Context(), c.conn, api.QueryEnter, request)
	if err != nil {
		return err
	}
	job, err := tunnel.Dial(c.conn.NATS, c.conn.User, opened.ID)
	if err != nil {
		return err
	}
	defer job.Close()
	user, buffered, err := http.NewResponseController(c.writer).Hijack()
	if err != nil {
		return err
	}
	defer user.Close()
	go func() {
		defer job.Close()
		_, _ = io.Copy(job, buffered)
	}()
	_, _ = io.Copy(user, io.MultiReader(strings.NewReader("HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: ssh\r\n\r\n"), job))
	return nil
}
