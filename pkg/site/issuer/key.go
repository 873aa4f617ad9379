package issuer

import (
	"errors"

	"github.com/nats-io/nkeys"

	"github.com/allotproject/allot/pkg/wire/access"
)

// Key signs the answers. Whoever has it can let anyone in as anyone.
type Key struct {
	pair nkeys.KeyPair
	// Seed is the secret, and Public what the server's configuration names.
	Seed, Public string
}

// NewSeed makes up a key.
func NewSeed() (string, error) {
	pair, err := nkeys.CreateAccount()
	if err != nil {
		return "", err
	}
	seed, err := pair.Seed()
	return string(seed), err
}

// ParseKey reads a seed.
func ParseKey(seed string) (Key, error) {
	pair, err := nkeys.FromSeed([]byte(seed))
	if err != nil || nkeys.CompatibleKeyPair(pair, nkeys.PrefixByteAccount) != nil {
		return Key{}, errors.New(`the issuer's key is malformed; want the one that "allot init" made, which starts with SA`)
	}
	public, err := pair.PublicKey()
	return Key{pair, seed, public}, err
}

// Password is that of [access.IssuerLogin]. It follows from the key, so one with the wrong key is never asked.
func (k Key) Password() string { return access.Hash("password of the issuer " + k.Seed) }
