package monitor

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"honeyfarm/internal/call"
	"honeyfarm/internal/event"
	"honeyfarm/internal/link"
	"honeyfarm/internal/link/linktest"
	"honeyfarm/internal/pull"
	"honeyfarm/internal/recording"
	"honeyfarm/internal/store"
	"honeyfarm/internal/store/storetest"
)

const testSize = 16 << 20

// against runs a monitor against a stand-in for the agent of the node "node".
func against(t *testing.T, kind store.Kind, credentials func(*linktest.Authority) link.Credentials, agent http.Handler) *Hub {
	authority, server := linktest.NewAuthority(t), httptest.NewUnstartedServer(agent)
	config, _ := credentials(authority).FromMonitor([]string{"monitor"})
	server.TLS = &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return config, nil }}
	server.StartTLS()
	root, _ := os.MkdirTemp("", "monitor")
	paths := PathsUnder(root)
	os.MkdirAll(paths.Config, 0o700)
	os.Symlink(string(authority.Monitor("monitor")), paths.PKI)
	os.WriteFile(filepath.Join(paths.Config, "monitor.yml"),
		fmt.Appendf(nil, "{max_size: %d, nodes: [{name: node, kind: %s, address: '%s'}]}", testSize, kind, server.Listener.Addr()), 0o600)
	ready, ended := make(chan *Hub), make(chan error, 1)
	go func() { ended <- Run(t.Context(), paths, nil, func(h *Hub) { ready <- h }) }()
	select {
	case err := <-ended:
		t.Fatal(err)
		return nil
	case h := <-ready:
		t.Cleanup(func() { <-ended; server.CloseClientConnections(); server.Close(); os.RemoveAll(root) })
		return h
	}
}

func decoyHost(a *linktest.Authority) link.Credentials { return a.DecoyHost("node") }

func await(t *testing.T, h *Hub, holds func(store.Node) bool) store.Node {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if nodes, _ := h.Store.Nodes(t.Context()); holds(nodes[0]) {
			return nodes[0]
		} else if time.Now().After(deadline) {
			t.Fatalf("the node is %+v", nodes[0])
		}
	}
}

func agentWith(events func() event.Run) *http.ServeMux {
	mux := http.NewServeMux()
	call.Handle(mux, pull.Status, func(context.Context, any) (struct{}, error) { return struct{}{}, nil })
	call.Handle(mux, pull.Events, func(context.Context, string) ([]byte, error) { return events().Encode(), nil })
	return mux
}

func linesOf(events ...*event.Event) (lines []byte) {
	for _, e := range events {
		line, _ := json.Marshal(e)
		lines = append(append(lines, line...), '\n')
	}
	return lines
}

func TestADecoyHostCannotPassForAWebNode(t *testing.T) {
	t.Parallel()
	for _, credentials := range []func(*linktest.Authority) link.Credentials{decoyHost, func(a *linktest.Authority) link.Credentials { return a.WebNode("other") }} {
		h := against(t, store.WebNode, credentials, agentWith(func() event.Run { return event.Run{Lines: linesOf(storetest.Event(event.Refused, "192.0.2.1", ""))} }))
		if node := await(t, h, func(n store.Node) bool { return n.Error != "" || n.Up }); node.Up || !strings.Contains(node.Error, "certificate") {
			t.Errorf("the node is %+v", node)
		}
	}
}

func TestARunawayDecoyHostStaysWithinItsShare(t *testing.T) {
	t.Parallel()
	var sent, strayCalls atomic.Int64
	mux := agentWith(func() event.Run {
		forged, bulky := storetest.Event(event.Diverted, "192.0.2.66", event.NewID()), storetest.Event(event.CommandRun, "192.0.2.66", event.NewID())
		forged.Host.Name, bulky.Host.Name, bulky.Honeyfarm.Payload = "web-1", "web-1", strings.Repeat("x", 200<<10)
		sent.Add(200 << 10)
		return event.Run{Lines: append(linesOf(forged, bulky), "{\n\xff\nnull\n"...), Cursor: event.NewID()}
	})
	call.Handle(mux, pull.News, func(_ context.Context, places []pull.Place) ([]byte, error) {
		return bytes.Repeat([]byte{1}, len(places)), nil
	})
	call.Handle(mux, pull.Excerpt, func(context.Context, any) (recording.Excerpt, error) {
		return recording.Excerpt{Files: []string{"../x", strings.Repeat(event.NewID(), 4)}, Next: -1}, nil
	})
	call.Handle(mux, pull.File, func(context.Context, any) ([]byte, error) { sent.Add(2 << 20); return make([]byte, 2<<20), nil })
	mux.HandleFunc("/", func(http.ResponseWriter, *http.Request) { strayCalls.Add(1) })
	h := against(t, store.DecoyHost, decoyHost, mux)
	storetest.Add(t, h.Store, "web-1", storetest.Event(event.Refused, "192.0.2.1", ""))
	node := await(t, h, func(store.Node) bool { return sent.Load() > 3*testSize/2 })
	usage, _ := h.Store.Usage(t.Context())
	page, _ := h.Store.Events(t.Context(), store.Filter{Node: "web-1"})
	if usage.Bytes > testSize/2 || len(page.Items) != 1 || page.Items[0].Event.Source.IP != "192.0.2.1" || node.Rejected < 4 {
		t.Errorf("the store takes %d bytes, web-1 has %d events, and %d were rejected", usage.Bytes, len(page.Items), node.Rejected)
	}
	if strayCalls.Load() > 0 {
		t.Error("a decoy host was asked for learned rules or a self-test, or was told of rules")
	}
}

func TestOversizedAnswersAreRefused(t *testing.T) {
	t.Parallel()
	endless := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for range 1024 {
			w.Write(bytes.Repeat([]byte("["), 64<<10))
		}
	})
	for want, agent := range map[string]http.Handler{
		"no plain object": http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"a":%s%s}`, strings.Repeat("[", 9999), strings.Repeat("]", 9999))
		}),
		"too long":                   endless,
		"more than it was asked for": agentWith(func() event.Run { return event.Run{Lines: bytes.Repeat([]byte("{}\n"), 100_000)} }),
	} {
		await(t, against(t, store.DecoyHost, decoyHost, agent), func(n store.Node) bool { return strings.Contains(n.Error, want) })
	}
}

func FuzzADecoyHostsEvents(f *testing.F) {
	const local = "aaaa000000000001"
	s := storetest.New(f)
	storetest.Add(f, s, "web-1", storetest.Event(event.Diverted, "192.0.2.1", local))
	seed := linesOf(storetest.Event(event.CommandRun, "::1", event.NewID()), storetest.Event(event.SessionEnded, "192.0.2.1", local))
	f.Add(seed)
	for _, moment := range []string{"0000-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59"} {
		f.Add(bytes.Replace(seed, []byte(`"event":`), []byte(`"@timestamp":"`+moment+`","event":`), 1))
	}
	f.Fuzz(func(t *testing.T, lines []byte) {
		event.DecodeRun(lines)
		batch, _ := parseRun(event.Run{Lines: lines}, "decoy-1", store.DecoyHost)
		if err := s.Ingest(batch); err != nil {
			t.Fatal(err)
		}
		timeline, _ := s.Timeline(t.Context(), local)
		totals, _ := s.Totals(t.Context(), store.ByNode, time.Time{}, time.Time{})
		if _, err := s.Sessions(t.Context(), store.Filter{}); err != nil || len(timeline) != 1 || fmt.Sprint(totals) != "[{web-1 1}]" {
			t.Errorf("the web node has %d entries, the totals are %v: %v", len(timeline), totals, err)
		}
	})
}
