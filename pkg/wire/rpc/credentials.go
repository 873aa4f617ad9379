package rpc

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/wire/access"
)

// Issue makes a credential and tries it. One that the server does not take is revoked again, so none lies dormant.
func Issue(ctx context.Context, c *Conn, terms api.CredentialTerms) (api.Secret, error) {
	if terms.For == (api.Holder{}) {
		terms.For.User = c.User
	}
	return issue(ctx, c, access.Login(terms.For), api.IssueCredential{CredentialTerms: terms})
}

// IssueSession is [Issue] for a session that ends with the credential whose password is given.
func IssueSession(ctx context.Context, c *Conn, password string, expires time.Time) (api.Secret, error) {
	terms := api.CredentialTerms{Expires: expires, Note: "a session of the console"}
	request := api.IssueCredential{CredentialTerms: terms, SessionOf: access.Hash(password)}
	if c.User == cluster.Admin { // a fixed password may be guessable, so not even its hash is stored
		request.SessionOf = cluster.Admin
	}
	return issue(ctx, c, access.SessionLogin(c.User), request)
}

func issue(ctx context.Context, c *Conn, login string, request api.IssueCredential) (api.Secret, error) {
	password := rand.Text()
	request.SHA256 = access.Hash(password)
	outcome, err := Request(ctx, c, api.IssueCredentialSubject(c.User), request)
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
