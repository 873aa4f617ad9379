package deployment

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"slices"
	"time"
)

const (
	day            = 24 * time.Hour
	authorityLife  = 20 * 365 * day
	certificateAge = 825 * day // the longest that some browsers accept
	renewWithin    = 90 * day
)

// pair is a certificate and its key, in PEM form.
type pair struct {
	Cert string `json:"cert"`
	Key  string `json:"key"`
}

func (p pair) parse() (tls.Certificate, error) { return tls.X509KeyPair([]byte(p.Cert), []byte(p.Key)) }

func (p pair) serves(hosts []string) bool {
	parsed, err := p.parse()
	return err == nil && time.Until(parsed.Leaf.NotAfter) > renewWithin &&
		!slices.ContainsFunc(hosts, func(host string) bool { return parsed.Leaf.VerifyHostname(host) != nil })
}

// certify keeps a folder's certificate unless it lacks a host or soon expires. It always covers loopback too, for
// health checks and forwarded ports.
func (f *Folder) certify(dir string, hosts []string) ([]file, error) {
	if f.Authority == nil {
		authority, err := sign(&x509.Certificate{
			Subject: pkix.Name{CommonName: "allot authority"}, NotAfter: time.Now().Add(authorityLife),
			IsCA: true, BasicConstraintsValid: true, MaxPathLenZero: true, KeyUsage: x509.KeyUsageCertSign,
		}, nil)
		if err != nil {
			return nil, err
		}
		f.Authority, f.Certificates = &authority, map[string]pair{}
	}
	if !f.Certificates[dir].serves(hosts) {
		authority, err := f.Authority.parse()
		if err != nil {
			return nil, fmt.Errorf("the authority in %s: %w", secretsFile, err)
		}
		if f.Certificates[dir], err = sign(template(dir, slices.Concat(hosts, []string{"localhost", "127.0.0.1"})), &authority); err != nil {
			return nil, err
		}
	}
	return []file{{dir + "/cert.pem", []byte(f.Certificates[dir].Cert)}, {dir + "/key.pem", []byte(f.Certificates[dir].Key)}}, nil
}

// template is for a client too, since the servers of a cluster are each other's.
func template(name string, hosts []string) *x509.Certificate {
	c := &x509.Certificate{
		Subject: pkix.Name{CommonName: "allot " + name}, NotAfter: time.Now().Add(certificateAge - day),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			c.IPAddresses = append(c.IPAddresses, ip)
		} else {
			c.DNSNames = append(c.DNSNames, host)
		}
	}
	return c
}

// sign makes a certificate with a new key. Without an authority, it signs itself.
func sign(c *x509.Certificate, authority *tls.Certificate) (pair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return pair{}, err
	}
	if authority == nil {
		authority = &tls.Certificate{Leaf: c, PrivateKey: key}
	}
	c.NotBefore = time.Now().Add(-day) // clocks differ
	cert, err := x509.CreateCertificate(rand.Reader, c, authority.Leaf, key.Public(), authority.PrivateKey)
	if err != nil {
		return pair{}, err
	}
	secret, err := x509.MarshalPKCS8PrivateKey(key)
	encode := func(kind string, data []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: data}))
	}
	return pair{encode("CERTIFICATE", cert), encode("PRIVATE KEY", secret)}, err
}
