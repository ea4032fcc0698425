// Package linktest issues certificates for tests, shaped as the pki role makes them.
package linktest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"os"
	"path/filepath"
	"testing"
	"time"

	"honeyfarm/internal/link"
)

// Authority is a farm's certificate authority.
type Authority struct {
	t           testing.TB
	key         *ecdsa.PrivateKey
	certificate *x509.Certificate
}

// NewAuthority makes an authority with a new key.
func NewAuthority(t testing.TB) *Authority {
	a := &Authority{t: t}
	a.key, a.certificate = a.sign(&x509.Certificate{
		Subject: pkix.Name{CommonName: "authority"}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	})
	return a
}

func (a *Authority) must(err error) {
	if err != nil {
		a.t.Fatal(err)
	}
}

func (a *Authority) sign(template *x509.Certificate) (*ecdsa.PrivateKey, *x509.Certificate) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	a.must(err)
	template.NotAfter = time.Now().Add(time.Hour)
	parent, signer := a.certificate, a.key
	if parent == nil {
		parent, signer = template, key
	}
	encoded, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer)
	a.must(err)
	certificate, err := x509.ParseCertificate(encoded)
	a.must(err)
	return key, certificate
}

// Issue makes credentials of any kind and usage.
func (a *Authority) Issue(name, kind string, usage ...x509.ExtKeyUsage) link.Credentials {
	key, certificate := a.sign(&x509.Certificate{
		Subject: pkix.Name{CommonName: name}, DNSNames: []string{kind + ".honeyfarm.invalid"}, ExtKeyUsage: usage,
	})
	encodedKey, err := x509.MarshalPKCS8PrivateKey(key)
	a.must(err)
	dir := a.t.TempDir()
	for file, block := range map[string]*pem.Block{
		"ca.crt":   {Type: "CERTIFICATE", Bytes: a.certificate.Raw},
		"node.crt": {Type: "CERTIFICATE", Bytes: certificate.Raw},
		"node.key": {Type: "PRIVATE KEY", Bytes: encodedKey},
	} {
		a.must(os.WriteFile(filepath.Join(dir, file), pem.EncodeToMemory(block), 0o600))
	}
	return link.Credentials(dir)
}

// WebNode makes a web node's credentials.
func (a *Authority) WebNode(name string) link.Credentials {
	return a.Issue(name, "web-node", x509.ExtKeyUsageClientAuth, x509.ExtKeyUsageServerAuth)
}

// Monitor makes a monitor's credentials.
func (a *Authority) Monitor(name string) link.Credentials {
	return a.Issue(name, "monitor", x509.ExtKeyUsageClientAuth)
}

// DecoyHost makes a decoy host's credentials.
func (a *Authority) DecoyHost(name string) link.Credentials {
	return a.Issue(name, "decoy-host", x509.ExtKeyUsageServerAuth)
}
