package link_test

import (
	"crypto/x509"
	"errors"
	"net"
	"os"
	"testing"

	"honeyfarm/internal/link"
	"honeyfarm/internal/link/linktest"
)

// meet returns the caller's name as the decoy host sees it.
func meet(t *testing.T, caller, host link.Credentials) (peer string, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	dialled := make(chan error)
	go func() {
		conn, err := caller.Dial(t.Context(), "decoy-1", listener.Addr().String())
		if err == nil {
			defer conn.Close()
		}
		dialled <- err
	}()
	socket, _ := listener.Accept()
	defer socket.Close()
	conn, err := host.Answer(t.Context(), socket)
	if err == nil {
		peer = conn.Peer
	}
	return peer, errors.Join(err, <-dialled)
}

func TestOnlyAWebNodeCallsAndOnlyTheNamedDecoyHostAnswers(t *testing.T) {
	ours, theirs := linktest.NewAuthority(t), linktest.NewAuthority(t)
	web, host := ours.WebNode("web-1"), ours.DecoyHost("decoy-1")
	if peer, err := meet(t, web, host); peer != "web-1" || err != nil {
		t.Fatal(peer, err)
	}
	// The stranger trusts our authority, so that it is the decoy host that refuses.
	stranger := theirs.WebNode("web-1")
	authority, _ := os.ReadFile(string(web) + "/ca.crt")
	os.WriteFile(string(stranger)+"/ca.crt", authority, 0o600)
	for name, pair := range map[string][2]link.Credentials{
		"a decoy host calls":     {ours.DecoyHost("decoy-2"), host},
		"a server's usage calls": {ours.Issue("web-1", "web-node", x509.ExtKeyUsageServerAuth), host},
		"another kind calls":     {ours.Issue("monitor-1", "monitor", x509.ExtKeyUsageClientAuth), host},
		"another farm calls":     {stranger, host},
		"a web node answers":     {web, ours.WebNode("decoy-1")},
		"another host answers":   {web, ours.DecoyHost("decoy-2")},
		"another farm's answers": {web, theirs.DecoyHost("decoy-1")},
	} {
		if _, err := meet(t, pair[0], pair[1]); err == nil {
			t.Error("it works when", name)
		}
	}
}

func TestARenewedCertificateIsUsedAtOnce(t *testing.T) {
	authority := linktest.NewAuthority(t)
	web, host := authority.WebNode("old"), authority.DecoyHost("decoy-1")
	meet(t, web, host)
	os.RemoveAll(string(web))
	os.Rename(string(authority.WebNode("new")), string(web))
	if peer, err := meet(t, web, host); peer != "new" {
		t.Error(peer, err)
	}
}
