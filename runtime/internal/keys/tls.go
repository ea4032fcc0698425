package keys

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"slices"

	"honeyfarm/internal/link"
)

// Credentials are a node's certificate from the key hosts' own authority, which vouches for nothing else.
type Credentials struct {
	own       tls.Certificate
	authority *x509.CertPool
}

// LoadCredentials reads ca.crt, node.crt and node.key.
func LoadCredentials(folder string) (Credentials, error) {
	own, authority, err := link.Credentials(folder).Load()
	return Credentials{own, authority}, err
}

// config suits either end, and accepts only peers of these names.
func (c Credentials) config(peers ...string) *tls.Config {
	return &tls.Config{
		MinVersion: tls.VersionTLS13, NextProtos: []string{"honeyfarm-keys/1"}, Certificates: []tls.Certificate{c.own},
		RootCAs: c.authority, ServerName: "key-host.honeyfarm.invalid",
		ClientCAs: c.authority, ClientAuth: tls.RequireAndVerifyClientCert, SessionTicketsDisabled: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			if name := state.PeerCertificates[0].Subject.CommonName; !slices.Contains(peers, name) {
				return fmt.Errorf("the certificate is for %q, which the inventory does not put here", name)
			}
			return nil
		},
	}
}
