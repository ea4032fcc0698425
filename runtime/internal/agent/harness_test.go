package agent

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"honeyfarm/internal/config"
	"honeyfarm/internal/decoy"
	"honeyfarm/internal/event"
	"honeyfarm/internal/session"
	"honeyfarm/internal/wire"
)

const (
	armed   = "cves: {CVE-2021-41773: {timeout: 300}}\n"
	request = "GET /.%2e/etc/passwd HTTP/1.1\r\nHost: a\r\n\r\n"
	patient = 20 * time.Second
)

// fakeDecoy stands in for a container. The end-to-end tests use real ones.
type fakeDecoy struct {
	observe   func(decoy.Observation)
	provided  chan string
	died      chan struct{}
	destroyed chan struct{}
}

func (d *fakeDecoy) Session() string                       { return event.NewID() }
func (d *fakeDecoy) Namespaces() []*os.File                { return nil }
func (d *fakeDecoy) Observe(to func(decoy.Observation))    { d.observe = to }
func (d *fakeDecoy) SetHostname(string) error              { return nil }
func (d *fakeDecoy) Admit(int) error                       { return nil }
func (d *fakeDecoy) Settle(_ int, listener *os.File) error { listener.Close(); return nil }
func (d *fakeDecoy) Provide(script string) error           { d.provided <- script; return nil }
func (d *fakeDecoy) Done() <-chan struct{}                 { return d.died }
func (d *fakeDecoy) Destroy(string) ([]decoy.File, error) {
	close(d.destroyed)
	return []decoy.File{{Path: "/tmp/x", Type: "file", SHA256: "ab"}}, nil
}

type fakePool struct {
	size  int
	taken chan *fakeDecoy
}

func (p *fakePool) Take() (session.Decoy, error) {
	if p.size == 0 {
		return nil, decoy.ErrEmpty
	}
	p.size--
	d := &fakeDecoy{provided: make(chan string, 8), died: make(chan struct{}), destroyed: make(chan struct{})}
	p.taken <- d
	return d, nil
}
func (p *fakePool) Reconfigure(decoy.Config) error { return nil }
func (p *fakePool) Stats() decoy.Stats             { return decoy.Stats{} }
func (p *fakePool) Close() error                   { return nil }

type node struct {
	*testing.T
	paths config.Paths
	pool  *fakePool
	stop  func()
}

func newNode(t *testing.T, settings string) *node {
	// A socket's path is short.
	root, _ := os.MkdirTemp("", "agent")
	t.Cleanup(func() { os.RemoveAll(root) })
	n := &node{T: t, paths: config.PathsUnder(root), pool: &fakePool{size: 3, taken: make(chan *fakeDecoy, 3)}}
	n.configure(settings)
	n.start()
	return n
}

func (n *node) configure(settings string) {
	me, _ := user.Current()
	os.MkdirAll(n.paths.Config, 0o700)
	os.WriteFile(filepath.Join(n.paths.Config, "test.yml"), fmt.Appendf(nil, "decoy: {owner: %s}\n%s", me.Username, settings), 0o600)
}

func (n *node) openPool(decoy.Config) (Pool, error) { return n.pool, nil }

func (n *node) start() {
	ctx, cancel := context.WithCancel(context.Background())
	ready, ended := make(chan struct{}), make(chan error, 1)
	go func() { ended <- Run(ctx, n.paths, n.openPool, func(*Agent) { close(ready) }) }()
	select {
	case <-ready:
	case err := <-ended:
		n.Fatal(err)
	}
	n.stop = sync.OnceFunc(func() { cancel(); <-ended })
	n.Cleanup(n.stop)
}

// events waits until at least count events have this action, and returns them, oldest first.
func (n *node) events(action string, count int) (found []*event.Event) {
	n.Helper()
	for deadline := time.Now().Add(patient); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		Ask(n.paths, Report)
		found = nil
		event.Search(n.paths.Log, "", func(e *event.Event) bool {
			if e.Event.Action == action {
				found = append(found, e)
			}
			return true
		})
		if slices.Reverse(found); len(found) >= count {
			return found
		}
	}
	n.Fatalf("there are %d %s events in place of %d", len(found), action, count)
	return nil
}

// attempt plays both the attacker and the clone.
type attempt struct {
	*testing.T
	id      string
	client  *net.UnixConn
	control wire.Conn
	answer  wire.Packet
	standIn net.Conn
}

func describe(kind wire.Kind, id, from string, fields ...wire.Field) wire.Message {
	return wire.New(kind, append(fields, wire.Text(wire.TagID, id), wire.Text(wire.TagCVE, "CVE-2021-41773"),
		wire.Text(wire.TagSourceIP, from), wire.Text(wire.TagHead, request))...)
}

func (n *node) hello(from string, fields ...wire.Field) *attempt {
	n.Helper()
	client, socket, _ := wire.Pair(syscall.SOCK_STREAM)
	defer socket.Close()
	conn, err := net.Dial("unixpacket", filepath.Join(n.paths.Run, "agent.sock"))
	if err != nil {
		n.Fatal(err)
	}
	n.Cleanup(func() { client.Close(); conn.Close() })
	client.SetDeadline(time.Now().Add(patient))
	conn.SetDeadline(time.Now().Add(patient))
	a := &attempt{T: n.T, id: event.NewID(), client: client, control: wire.Conn{UnixConn: conn.(*net.UnixConn)}}
	a.control.Send(describe(wire.Hello, a.id, from, fields...), socket)
	if a.answer, err = a.control.Receive(); err != nil {
		n.Fatal(err)
	}
	n.Cleanup(a.answer.Discard)
	return a
}

func (a *attempt) refused(reason string) {
	a.Helper()
	if got := a.answer.Text(wire.TagReason); a.answer.Kind != wire.Refuse || got != reason {
		a.Errorf("got message %d with reason %q in place of %s", a.answer.Kind, got, reason)
	}
}

// enter goes into the decoy, and reads what waits there.
func (a *attempt) enter(want string, listener ...*os.File) *attempt {
	a.Helper()
	if a.answer.Kind != wire.Enter {
		a.Fatalf("got message %d: %s", a.answer.Kind, a.answer.Text(wire.TagReason))
	}
	a.standIn, _ = net.FileConn(a.answer.File)
	a.answer.Discard()
	a.Cleanup(func() { a.standIn.Close() })
	a.standIn.SetDeadline(time.Now().Add(patient))
	a.control.Send(wire.New(wire.Entered), listener...)
	a.reads(a.standIn, want)
	return a
}

func (a *attempt) reads(from io.Reader, want string) {
	a.Helper()
	got := make([]byte, len(want))
	if _, err := io.ReadFull(from, got); err != nil || string(got) != want {
		a.Fatalf("read %q, %v in place of %q", got, err, want)
	}
}

func (a *attempt) ends(from io.Reader) {
	a.Helper()
	if rest, err := io.ReadAll(from); len(rest) > 0 || err != nil {
		a.Fatalf("read %q, %v in place of the end", rest, err)
	}
}

func (a *attempt) answers(text string) {
	a.Helper()
	a.standIn.Write([]byte(text))
	a.reads(a.client, text)
}
