package event

import (
	"reflect"

	"github.com/allotproject/allot/pkg/api"
)

var credentialKinds = []Kind{
	{"credential.issued", Admission, reflect.TypeFor[CredentialIssued]()},
	{"credential.revoked", Admission, reflect.TypeFor[CredentialRevoked]()},
}

// CredentialIssued lets a holder in with a password.
type CredentialIssued struct {
	Header
	Answer
	Credential api.CredentialID `json:"credential"`
	api.IssueCredential
	api.SessionTerms
	// Ends is the session that makes room for this one.
	Ends api.CredentialID `json:"ends,omitempty"`
}

// CredentialRevoked ends some of one holder's credentials, and the sessions made from them.
type CredentialRevoked struct {
	Header
	Answer
	Credentials []api.CredentialID `json:"credentials"`
	For         api.Holder         `json:"for"`
}
