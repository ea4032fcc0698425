package console

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/net/netutil"

	"honeyfarm/internal/config"
	"honeyfarm/internal/disk"
)

const (
	maxConnections = 512
	ownLifetime    = 825 * 24 * time.Hour
)

// Settings is console.yml.
type Settings struct {
	Listen netip.AddrPort `yaml:"listen"`
	// Certificate is a PEM file with a chain and its key. Off loopback, the console makes one if none is named.
	Certificate string `yaml:"certificate"`
	Proxy       Proxy  `yaml:"proxy"`
}

// Proxy describes a sign-on proxy, whose word on who a user is counts.
type Proxy struct {
	Addresses  []config.Network `yaml:"addresses"`
	UserHeader string           `yaml:"user_header"`
	// Admins are the users who are more than viewers.
	Admins []string `yaml:"admins"`
}

// DefaultSettings returns those of a console that only its own machine can reach.
func DefaultSettings() Settings {
	return Settings{Listen: netip.MustParseAddrPort("127.0.0.1:8090"), Proxy: Proxy{UserHeader: "X-Forwarded-User"}}
}

// CertificatePath names the certificate in use, which is in dir if it is self-signed. Only on loopback can there be none.
func (s Settings) CertificatePath(dir string) string {
	if s.Certificate == "" && !s.Listen.Addr().IsLoopback() {
		return filepath.Join(dir, "self-signed.pem")
	}
	return s.Certificate
}

// LoadCertificate reads a PEM file with a chain and its key.
func LoadCertificate(path string) (*tls.Certificate, error) {
	pair, err := tls.LoadX509KeyPair(path, path)
	if err != nil {
		return nil, fmt.Errorf("console_certificate must be a chain and its key, as PEM: %w", err)
	}
	return &pair, nil
}

// Listen opens the console's port.
func Listen(settings Settings, dir string) (net.Listener, error) {
	path := settings.CertificatePath(dir)
	if path != settings.Certificate {
		if err := selfSign(path); err != nil {
			return nil, fmt.Errorf("make the console's certificate: %w", err)
		}
	}
	// The file is read for each handshake, so a renewal needs no restart.
	load := func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return LoadCertificate(path) }
	if _, err := load(nil); path != "" && err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", settings.Listen.String())
	if err != nil {
		return nil, fmt.Errorf("open the console's port: %w", err)
	}
	if listener = netutil.LimitListener(listener, maxConnections); path != "" {
		listener = tls.NewListener(listener, &tls.Config{GetCertificate: load, NextProtos: []string{"h2", "http/1.1"}})
	}
	return listener, nil
}

// selfSign writes a certificate and its key, unless one that lasts for months is there.
func selfSign(path string) error {
	if pair, err := LoadCertificate(path); err == nil && time.Until(pair.Leaf.NotAfter) > ownLifetime/4 {
		return nil
	}
	key, keyErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	name, nameErr := os.Hostname()
	addresses, err := net.InterfaceAddrs()
	if err = errors.Join(keyErr, nameErr, err); err != nil {
		return err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, DNSNames: []string{name, "localhost"},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(ownLifetime - time.Hour),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok {
			template.IPAddresses = append(template.IPAddresses, network.IP)
		}
	}
	certificate, signErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	if err = errors.Join(signErr, err); err != nil {
		return err
	}
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})...)
	return disk.Replace(path, both, 0o600, -1)
}

// Serve answers requests until ctx ends.
func (c *Console) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler: c.Handler(), MaxHeaderBytes: 32 << 10,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, WriteTimeout: 5 * time.Minute, IdleTimeout: time.Minute,
		ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug),
	}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(listener); ctx.Err() == nil {
		return err
	}
	return nil
}
