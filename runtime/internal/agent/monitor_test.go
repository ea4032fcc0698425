package agent

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"honeyfarm/internal/call"
	"honeyfarm/internal/event"
	"honeyfarm/internal/learned"
	"honeyfarm/internal/link"
	"honeyfarm/internal/link/linktest"
	"honeyfarm/internal/monitor"
	"honeyfarm/internal/pull"
	"honeyfarm/internal/recording"
	"honeyfarm/internal/store"
)

// farm is real agents, with stand-ins for decoys, and a real monitor.
type farm struct {
	*testing.T
	*monitor.Hub
	authority *linktest.Authority
	nodes     []*node
	addresses []string
	paths     monitor.Paths
	stop      func()
}

func newFarm(t *testing.T, count int) *farm {
	root, _ := os.MkdirTemp("", "monitor")
	t.Cleanup(func() { os.RemoveAll(root) })
	f := &farm{T: t, authority: linktest.NewAuthority(t), paths: monitor.PathsUnder(root)}
	settings := "nodes:\n"
	for i := range count {
		free, _ := net.Listen("tcp", "127.0.0.1:0")
		free.Close()
		name := fmt.Sprint("web-", i)
		n := newNode(t, fmt.Sprintf("%snode_name: %s\nmonitor: {listen: '%s', names: [monitor]}", armed, name, free.Addr()))
		os.Symlink(string(f.authority.WebNode(name)), n.paths.PKI)
		f.nodes, f.addresses = append(f.nodes, n), append(f.addresses, free.Addr().String())
		settings += fmt.Sprintf("- {name: %s, kind: web-node, address: '%s'}\n", name, free.Addr())
	}
	os.MkdirAll(f.paths.Config, 0o700)
	os.Symlink(string(f.authority.Monitor("monitor")), f.paths.PKI)
	os.WriteFile(filepath.Join(f.paths.Config, "monitor.yml"), []byte(settings), 0o600)
	f.start()
	return f
}

func (f *farm) start() {
	ctx, cancel := context.WithCancel(context.Background())
	ready, ended := make(chan *monitor.Hub), make(chan error, 1)
	go func() { ended <- monitor.Run(ctx, f.paths, nil, func(h *monitor.Hub) { ready <- h }) }()
	select {
	case f.Hub = <-ready:
	case err := <-ended:
		f.Fatal(err)
	}
	f.stop = sync.OnceFunc(func() { cancel(); <-ended })
	f.Cleanup(f.stop)
}

func (f *farm) until(what string, holds func() bool) {
	f.Helper()
	for deadline := time.Now().Add(patient); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			nodes, _ := f.Store.Nodes(f.Context())
			f.Fatalf("waited for %s; the first node says %q", what, nodes[0].Error)
		}
	}
}

func (f *farm) told(id string) (told string) {
	entries, _ := f.Store.Timeline(f.Context(), id)
	for _, entry := range entries {
		if told += " " + string(entry.Data); entry.Kind == recording.Event {
			told += entry.Event.Event.Action
		}
	}
	return told
}

func TestTheMonitorFollowsEndsAndErasesASession(t *testing.T) {
	f := newFarm(t, 1)
	n := f.nodes[0]
	attack := n.hello("192.0.2.1").enter(request)
	id := n.events(event.Diverted, 1)[0].Honeyfarm.Session
	f.until("the request", func() bool { return f.told(id) == " diverted "+request })
	f.stop()
	attack.answers("HTTP/1.1 200 OK\r\n")
	f.start()
	if err := f.End(t.Context(), id[:6], "root"); err != nil {
		t.Fatal(err)
	}
	attack.ends(attack.client)
	f.until("the rest", func() bool { return f.told(id) == " diverted "+request+" HTTP/1.1 200 OK\r\n file-left session-ended" })

	n.hello("192.0.2.2").enter(request)
	held := n.events(event.Diverted, 2)[1].Honeyfarm.Session
	f.until("the hold", func() bool { return f.Store.Hold(held, "root", "") == nil })
	n.hello("192.0.2.3").enter(request)
	if erased, err := f.Erase(t.Context(), netip.MustParsePrefix("192.0.2.0/24"), "root"); err != nil || erased.Held != 1 {
		t.Fatal(erased, err)
	}
	log, _ := os.ReadFile(filepath.Join(n.paths.Log, "events.jsonl"))
	kept, _ := recording.List(n.paths.Sessions, "")
	if strings.Count(string(log), "192.0.2.") != 1 || len(kept) != 1 || kept[0].ID != held {
		t.Errorf("the node keeps %v and %s", kept, log)
	}
	f.End(t.Context(), held, "root")
	f.until("the end", func() bool { return strings.HasSuffix(f.told(held), "session-ended") })
	if page, _ := f.Store.Sessions(t.Context(), store.Filter{}); len(page.Items) != 1 {
		t.Errorf("the monitor keeps %v", page.Items)
	}
}

func TestLearnedRulesReachEveryWebNode(t *testing.T) {
	f := newFarm(t, 2)
	stateOn := func(n *node) learned.State {
		items := make([]learned.Item, 1)
		Call(t.Context(), n.paths, pull.Learned, "heap-patch", &items)
		return append(items, learned.Item{})[0].State
	}
	offer := learned.Item{Kind: "heap-patch", ID: "a", Body: []byte(`{}`), State: learned.Awaiting, Origin: "forged"}
	if err := Call(t.Context(), f.nodes[0].paths, pull.Merge, []learned.Entry{{Version: 1, Offer: offer}}, nil); err != nil {
		t.Fatal(err)
	}
	f.until("the offer", func() bool { return stateOn(f.nodes[1]) == learned.Awaiting })
	if origin := f.Learned.Items("")[0].Origin; origin != "web-0" {
		t.Errorf("it comes from %s", origin)
	}
	f.nodes[1].stop()
	os.RemoveAll(filepath.Join(filepath.Dir(f.nodes[1].paths.Sessions), "learned"))
	f.Decide("heap-patch", "a", learned.Pinned, "root")
	f.nodes[1].start()
	f.until("the decision", func() bool { return stateOn(f.nodes[0]) == learned.Pinned && stateOn(f.nodes[1]) == learned.Pinned })
	f.stop()
	f.nodes[1].stop()
	if f.nodes[1].start(); stateOn(f.nodes[1]) != learned.Pinned {
		t.Error("a node needs the monitor to remember")
	}
}

func TestAnAgentAnswersOnlyItsMonitor(t *testing.T) {
	f := newFarm(t, 1)
	ask := func(as link.Credentials, name string) error {
		config, err := as.ToNode("web-0", "web-node", "")
		config.InsecureSkipVerify = true
		client := call.NewClient(func(context.Context) (net.Conn, error) { return tls.Dial("tcp", f.addresses[0], config) })
		defer client.Close()
		return errors.Join(err, client.Do(t.Context(), name, nil, nil, 1<<20))
	}
	f.until("an answer", func() bool { return ask(f.authority.Monitor("monitor"), pull.Status) == nil })
	if ask(f.authority.Monitor("monitor"), string(Halt)) == nil {
		t.Error("the monitor may give root's commands")
	}
	for who, credentials := range map[string]link.Credentials{
		"a web node": f.authority.WebNode("monitor"), "a decoy host": f.authority.DecoyHost("monitor"),
		"a former monitor": f.authority.Monitor("former"), "another farm's": linktest.NewAuthority(t).Monitor("monitor"),
	} {
		if ask(credentials, pull.Status) == nil {
			t.Errorf("%s is answered", who)
		}
	}
}
