package api

import "time"

// CredentialID numbers credentials from 1.
type CredentialID int

// Holder is whom a credential lets in. Exactly one field is set.
type Holder struct {
	User string `json:"user,omitempty"`
	// Service is one of allot's own, such as solver.
	Service string `json:"service,omitempty"`
	Node    string `json:"node,omitempty"`
}

func (h Holder) String() string {
	switch {
	case h.Service != "":
		return "service " + h.Service
	case h.Node != "":
		return "node " + h.Node
	}
	return "user " + h.User
}

// CredentialTerms say for whom a credential is, and for how long.
type CredentialTerms struct {
	// For defaults to the user who asks. Only administrators may name anyone else.
	For     Holder    `json:"for,omitzero"`
	Expires time.Time `json:"expires,omitzero"`
	Note    string    `json:"note,omitempty"`
}

// IssueCredential asks that a password be accepted. The password itself is never sent.
type IssueCredential struct {
	CredentialTerms
	// SHA256 is that of the password, in hexadecimal. Since it is quick to compute, the password must be long and random.
	SHA256 string `json:"sha256"`
	// SessionOf asks for a session, and is the SHA256 of the user's password with whose credential it is to end.
	SessionOf string `json:"session_of,omitempty"`
}

// MaxSession is the longest that a session lasts.
const MaxSession = 7 * 24 * time.Hour

// SessionTerms marks a credential as a session of the console, which can issue no others.
type SessionTerms struct {
	Session bool `json:"session,omitempty"`
	// From is the credential that it was made from and ends with, unless that is admin's fixed one.
	From CredentialID `json:"from,omitempty"`
}

// RevokeCredential ends one credential, or all of a holder's.
type RevokeCredential struct {
	Credential CredentialID `json:"credential,omitempty"`
	For        Holder       `json:"for,omitzero"`
}

// Credential is one that has been issued, and has neither expired nor been revoked.
type Credential struct {
	ID CredentialID `json:"id"`
	CredentialTerms
	SessionTerms
	// By is the user who asked for it.
	By     string    `json:"by"`
	Issued time.Time `json:"issued"`
}

// CredentialsRequest asks for the user's own credentials, or an administrator's for everyone's.
type CredentialsRequest struct {
	After CredentialID `json:"after,omitempty"`
}

// CredentialsPage is in the order of the ids.
type CredentialsPage struct {
	Credentials []Credential `json:"credentials"`
	More        bool         `json:"more,omitempty"`
}

// Secret is a new credential. It cannot be shown again.
type Secret struct {
	ID CredentialID `json:"id"`
	// Token is USER:PASSWORD, for a NATS URL or as a bearer token.
	Token string `json:"token"`
}

// QueryCredentials takes a [CredentialsRequest], and gives a [CredentialsPage].
const QueryCredentials Query = "credentials"

// IssueCredentialSubject takes a user's [IssueCredential].
func IssueCredentialSubject(user string) string { return "allot.config." + user + ".issue-credential" }

// RevokeCredentialSubject takes a user's [RevokeCredential].
func RevokeCredentialSubject(user string) string {
	return "allot.config." + user + ".revoke-credential"
}
