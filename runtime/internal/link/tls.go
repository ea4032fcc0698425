package link

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const (
	// protocol carries the version: nodes that share none refuse each other in the handshake.
	protocol = "honeyfarm/1"
	// A certificate's DNS name says what kind of node it is for, and its common name says which.
	decoyHostName = "decoy-host.honeyfarm.invalid"
	webNodeName   = "web-node.honeyfarm.invalid"
	monitorName   = "monitor.honeyfarm.invalid"
)

// Credentials is the folder that holds ca.crt, node.crt and node.key.
// They are read for each handshake, so a renewal needs no reload.
type Credentials string

// Load reads this node's certificate, and the authority that its peers' must come from.
func (c Credentials) Load() (tls.Certificate, *x509.CertPool, error) {
	dir := string(c)
	own, err := tls.LoadX509KeyPair(filepath.Join(dir, "node.crt"), filepath.Join(dir, "node.key"))
	if err != nil {
		return own, nil, fmt.Errorf("load this node's certificate, which site.yml issues: %w", err)
	}
	authority, err := os.ReadFile(filepath.Join(dir, "ca.crt"))
	pool := x509.NewCertPool()
	if err != nil || !pool.AppendCertsFromPEM(authority) {
		return own, nil, fmt.Errorf("%s/ca.crt holds no certificate: run site.yml", dir)
	}
	return own, pool, nil
}

// Expiry returns when this node's certificate ends.
func (c Credentials) Expiry() (time.Time, error) {
	own, _, err := c.Load()
	if err != nil {
		return time.Time{}, err
	}
	return own.Leaf.NotAfter, nil
}

func (c Credentials) config(checkPeer func(*x509.Certificate) error) (*tls.Config, error) {
	own, authority, err := c.Load()
	if err != nil {
		return nil, err
	}
	return &tls.Config{
		MinVersion: tls.VersionTLS13, NextProtos: []string{protocol}, Certificates: []tls.Certificate{own},
		RootCAs: authority, ServerName: decoyHostName,
		ClientCAs: authority, ClientAuth: tls.RequireAndVerifyClientCert,
		SessionTicketsDisabled: true, DynamicRecordSizingDisabled: true,
		VerifyConnection: func(state tls.ConnectionState) error { return checkPeer(state.PeerCertificates[0]) },
	}, nil
}

func named(name, address string) func(*x509.Certificate) error {
	return func(peer *x509.Certificate) error {
		if peer.Subject.CommonName != name {
			return fmt.Errorf("the certificate at %s is for %q, not %q", address, peer.Subject.CommonName, name)
		}
		return nil
	}
}

// Dial connects to the decoy host of this name.
func (c Credentials) Dial(ctx context.Context, name, address string) (*Conn, error) {
	config, err := c.config(named(name, address))
	if err != nil {
		return nil, err
	}
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return handshake(ctx, socket, tls.Client, config)
}

// Answer takes a web node's call on a decoy host.
func (c Credentials) Answer(ctx context.Context, socket net.Conn) (*Conn, error) {
	config, err := c.config(func(peer *x509.Certificate) error {
		if !slices.Contains(peer.DNSNames, webNodeName) {
			return fmt.Errorf("%q is no web node", peer.Subject.CommonName)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return handshake(ctx, socket, tls.Server, config)
}

func handshake(ctx context.Context, socket net.Conn, side func(net.Conn, *tls.Config) *tls.Conn, config *tls.Config) (*Conn, error) {
	raw := &corked{Conn: socket}
	secured := side(raw, config)
	if err := secured.HandshakeContext(ctx); err != nil {
		socket.Close()
		return nil, fmt.Errorf("shake hands with %s: %w", socket.RemoteAddr(), err)
	}
	return &Conn{Peer: secured.ConnectionState().PeerCertificates[0].Subject.CommonName, stream: secured, socket: raw}, nil
}
