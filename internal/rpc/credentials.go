package rpc

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"

	"github.com/allotproject/allot/internal/access"
	"github.com/allotproject/allot/pkg/api"
)

// Issue makes a credential and tries it. One that the server does not take is revoked again, so none lies dormant.
func Issue(ctx context.Context, c *Conn, terms api.CredentialTerms) (api.Secret, error) {
	if terms.For == (api.Holder{}) {
		terms.For.User = c.User
	}
	login, password := access.Login(terms.For), rand.Text()
	outcome, err := Request(ctx, c, api.IssueCredentialSubject(c.User), api.IssueCredential{CredentialTerms: terms, SHA256: access.Hash(password)})
	if err != nil {
		return api.Secret{}, err
	}
	if err := try(c.NATS, login, password); err != nil {
		_, undoing := Request(ctx, c, api.RevokeCredentialSubject(c.User), api.RevokeCredential{Credential: outcome.Credential})
		return api.Secret{}, errors.Join(err, undoing)
	}
	return api.Secret{ID: outcome.Credential, Token: login + ":" + password}, nil
}

func try(beside *nats.Conn, login, password string) error {
	const remedy = `"allot init" writes a nats.conf with an auth_callout block, and the ALLOT_ISSUER that a service needs to answer it`
	conn, err := DialBeside(beside, login, password)
	switch {
	case errors.Is(err, nats.ErrAuthorization):
		return &api.Error{Code: api.CodeInvalid, Message: fmt.Sprintf(
			"the NATS server does not ask allot about %s: its configuration has no auth callout, or a fixed password for that name; %s", login, remedy)}
	case err != nil:
		return err
	}
	defer conn.NATS.Close()
	if !conn.NATS.AuthRequired() {
		return &api.Error{Code: api.CodeInvalid, Message: "the NATS server checks no passwords; " + remedy}
	}
	return nil
}

// Credentials reads every page.
func Credentials(ctx context.Context, c *Conn) ([]api.Credential, error) {
	all := []api.Credential{}
	for request := (api.CredentialsRequest{}); ; request.After = all[len(all)-1].ID {
		page, err := Query[api.CredentialsPage](ctx, c, api.QueryCredentials, request)
		if all = append(all, page.Credentials...); err != nil || !page.More {
			return all, err
		}
	}
}
