package gateway

import (
	"context"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/state"
)

const credentialsPerPage = 500

func (g *gateway) credentials(_ context.Context, user string, request api.CredentialsRequest) (api.CredentialsPage, error) {
	page, now := api.CredentialsPage{Credentials: []api.Credential{}}, time.Now()
	g.runner.View(func(s *state.State) {
		admin := s.Config.IsAdmin(user)
		for _, c := range s.Access.Credentials {
			if c.ID <= request.After || !c.Live(now) || !admin && c.For.User != user {
				continue
			}
			if page.More = len(page.Credentials) == credentialsPerPage; page.More {
				return
			}
			page.Credentials = append(page.Credentials, c.Credential)
		}
	})
	return page, nil
}
