package keys

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/user"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type issuer func(name string, usage x509.ExtKeyUsage) Credentials

func newAuthority() issuer {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	end := time.Now().Add(time.Hour)
	own := &x509.Certificate{Subject: pkix.Name{CommonName: "authority"}, NotAfter: end, IsCA: true, BasicConstraintsValid: true}
	own = must(x509.ParseCertificate(must(x509.CreateCertificate(rand.Reader, own, own, key.Public(), key))))
	pool := x509.NewCertPool()
	pool.AddCert(own)
	return func(name string, usage x509.ExtKeyUsage) Credentials {
		leaf := &x509.Certificate{
			Subject: pkix.Name{CommonName: name}, NotAfter: end,
			DNSNames: []string{"key-host.honeyfarm.invalid"}, ExtKeyUsage: []x509.ExtKeyUsage{usage},
		}
		leafKey := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
		der := must(x509.CreateCertificate(rand.Reader, leaf, own, leafKey.Public(), key))
		return Credentials{tls.Certificate{Certificate: [][]byte{der}, PrivateKey: leafKey}, pool}
	}
}

func signsAs(name string) Signer {
	return func(request []byte) ([]byte, error) { return append([]byte("\x00"+name), request...), nil }
}

// startHost returns the host as Hosts takes it.
func startHost(t *testing.T, issue issuer, name, address string, sign Signer) string {
	listener := must(net.Listen("tcp", address))
	t.Cleanup(func() { listener.Close() })
	go Host(listener, issue(name, x509.ExtKeyUsageServerAuth), []string{"web"}, sign)
	return name + "=" + listener.Addr().String()
}

func TestOnlyListedNodesAndHostsOfTheAuthorityTalk(t *testing.T) {
	issue := newAuthority()
	host := startHost(t, issue, "one", "127.0.0.1:0", signsAs("one"))
	web, foreign := issue("web", x509.ExtKeyUsageClientAuth), newAuthority()("web", x509.ExtKeyUsageClientAuth)
	foreign.authority = web.authority
	for name, each := range map[string]struct {
		credentials Credentials
		host        string
	}{
		"right":             {web, host},
		"retired node":      {issue("old", x509.ExtKeyUsageClientAuth), host},
		"key host calling":  {issue("web", x509.ExtKeyUsageServerAuth), host},
		"another authority": {foreign, host},
		"another host":      {web, strings.Replace(host, "one", "two", 1)},
	} {
		answer, err := must(Hosts(t.Context(), each.credentials, []string{each.host}))([]byte("!"))
		if (string(answer) == "\x00one!") != (name == "right") {
			t.Errorf("%s: got %q, %v", name, answer, err)
		}
	}
}

func TestTheNextHostSignsWhenTheFirstDoesNot(t *testing.T) {
	issue := newAuthority()
	second := startHost(t, issue, "two", "127.0.0.1:0", signsAs("two"))
	for name, first := range map[string]Signer{
		"lacks the key":  func([]byte) ([]byte, error) { return []byte{2}, nil },
		"has no service": func([]byte) ([]byte, error) { return nil, os.ErrNotExist },
		"hangs":          func([]byte) ([]byte, error) { <-t.Context().Done(); return nil, os.ErrClosed },
	} {
		hosts := []string{startHost(t, issue, "one", "127.0.0.1:0", first), second}
		answer, err := must(Hosts(t.Context(), issue("web", x509.ExtKeyUsageClientAuth), hosts))([]byte("!"))
		if string(answer) != "\x00two!" {
			t.Errorf("the first %s: got %q, %v", name, answer, err)
		}
	}
}

func TestAFailedHostIsLeftAloneUntilItIsBack(t *testing.T) {
	issue, back := newAuthority(), make(chan struct{})
	var requests atomic.Int32
	host := startHost(t, issue, "one", "127.0.0.1:0", func(request []byte) ([]byte, error) {
		requests.Add(int32(bytes.Count(request, []byte("!"))))
		<-back
		return []byte{signed}, nil
	})
	sign := must(Hosts(t.Context(), issue("web", x509.ExtKeyUsageClientAuth), []string{host}))
	for range 5 {
		if _, err := sign([]byte("!")); err == nil {
			t.Fatal("a hung host signed")
		}
	}
	if requests.Load() > 1 {
		t.Fatalf("%d requests waited for it", requests.Load())
	}
	close(back)
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		if _, err := sign([]byte("!")); err == nil {
			return
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

func TestRelayAnswersAsTheServiceDoes(t *testing.T) {
	socket := fmt.Sprintf("@honeyfarm-test-%d", os.Getpid())
	listener := must(net.ListenUnix("unixpacket", &net.UnixAddr{Name: socket}))
	defer listener.Close()
	go Relay(listener, []string{must(user.Current()).Username}, func(request []byte) ([]byte, error) {
		if len(request) == requestMax {
			return []byte{signed}, nil
		}
		return nil, os.ErrDeadlineExceeded
	})
	own := uint32(os.Getuid())
	for size, status := range map[int]byte{requestMax: signed, 1: unreachable} {
		if answer, err := Service(socket, own)(make([]byte, size)); !bytes.Equal(answer, []byte{status}) {
			t.Errorf("%d bytes: got %v, %v", size, answer, err)
		}
	}
	if _, err := Service(socket, own+1)([]byte("token")); err == nil {
		t.Error("a stranger who listens got the request")
	}
}

func handleOf(key crypto.Signer) []byte {
	head := append([]byte{version}, make([]byte, handleSize-1)...)
	return pem.EncodeToMemory(&pem.Block{Type: handleLabel, Bytes: append(head, must(x509.MarshalPKIXPublicKey(key.Public()))...)})
}

func TestHostKeysSignAsOpenSSHExpects(t *testing.T) {
	hashes := map[string]crypto.Hash{"SHA256": crypto.SHA256, "SHA384": crypto.SHA384, "SHA512": crypto.SHA512}
	rsaKey := must(rsa.GenerateKey(rand.Reader, 2048))
	for format, each := range map[string]struct {
		key   crypto.Signer
		flags agent.SignatureFlags
	}{
		ssh.KeyAlgoED25519:   {ed25519.NewKeyFromSeed(make([]byte, 32)), 0},
		ssh.KeyAlgoECDSA256:  {must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), 0},
		ssh.KeyAlgoECDSA384:  {must(ecdsa.GenerateKey(elliptic.P384(), rand.Reader)), 0},
		ssh.KeyAlgoECDSA521:  {must(ecdsa.GenerateKey(elliptic.P521(), rand.Reader)), 0},
		ssh.KeyAlgoRSASHA256: {rsaKey, agent.SignatureFlagRsaSha256},
		ssh.KeyAlgoRSASHA512: {rsaKey, agent.SignatureFlagRsaSha512},
	} {
		held := hostKeys{must(parseHandles(handleOf(each.key))), func(request []byte) ([]byte, error) {
			digest, message := request[claimSize+1:][:digestSize], request[claimSize+1+digestSize:]
			signature, err := crypto.SignMessage(each.key, rand.Reader, message, hashes[strings.Trim(string(digest), "\x00")])
			return append([]byte{signed}, signature...), err
		}}
		public := must(held.List())[0]
		signature := must(held.SignWithFlags(public, []byte("exchange"), each.flags))
		if err := public.Verify([]byte("exchange"), signature); err != nil || signature.Format != format {
			t.Errorf("%s: got %s, %v", format, signature.Format, err)
		}
	}
}

func FuzzFrames(f *testing.F) {
	for _, seed := range []string{"\x00\x02hi!", "\x00\x00", "\xff\xff", "\x00\x09short"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var again bytes.Buffer
		if message, err := readFrame(bytes.NewReader(data)); err == nil {
			if writeFrame(&again, message); len(message) == 0 || !bytes.HasPrefix(data, again.Bytes()) {
				t.Errorf("read %q", message)
			}
		}
	})
}

func FuzzHandles(f *testing.F) {
	f.Add(handleOf(ed25519.NewKeyFromSeed(make([]byte, 32))))
	f.Add(pem.EncodeToMemory(&pem.Block{Type: handleLabel, Bytes: []byte{version}}))
	f.Fuzz(func(t *testing.T, text []byte) {
		keys, _ := parseHandles(text)
		for _, key := range keys {
			if len(key.claim) != claimSize || key.public == nil {
				t.Errorf("parsed %v", key)
			}
		}
	})
}
