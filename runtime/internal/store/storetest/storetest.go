// Package storetest fills stores for tests.
package storetest

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"honeyfarm/internal/event"
	"honeyfarm/internal/recording"
	"honeyfarm/internal/store"
)

// New opens an empty store that goes with the test.
func New(t testing.TB) *store.Store {
	s, err := store.Open(filepath.Join(t.TempDir(), "monitor.db"))
	must(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func must(t testing.TB, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

func kindOf(node string) store.Kind {
	if strings.Contains(node, "decoy") {
		return store.DecoyHost
	}
	return store.WebNode
}

// Add stores events of a node, which is a decoy host if its name holds "decoy".
func Add(t testing.TB, s *store.Store, node string, events ...*event.Event) {
	t.Helper()
	batch := store.Batch{Node: node, Kind: kindOf(node)}
	batch.Add(events...)
	must(t, s.Ingest(batch))
}

// Record adds traffic and compressed files to a session of which the node has reported an event.
func Record(t testing.TB, s *store.Store, node, session string, traffic []recording.Entry, files map[string][]byte) {
	t.Helper()
	pending, err := s.Pending(context.Background(), node, store.Pending{}, -1)
	must(t, err)
	for _, p := range pending {
		if p.Session == session {
			piece := store.Piece{Pending: p, Summary: recording.Summary{ID: session}, Traffic: traffic, Files: files, Next: p.Offset + 1}
			must(t, s.AddPieces(node, kindOf(node), []store.Piece{piece}))
			return
		}
	}
	t.Fatalf("%s has no session %s", node, session)
}

// Event makes an event of a local session, or of none if session is empty.
func Event(action, ip, session string) *event.Event {
	e := event.New(action)
	e.Source.IP, e.Honeyfarm.Session = ip, session
	switch action {
	case event.Diverted, event.Refused, event.Observed:
		e.Event.Kind, e.Vulnerability.ID = "alert", "CVE-2021-41773"
	case event.HoneytokenUsed:
		e.Event.Kind = "alert"
		return e
	}
	if session != "" {
		e.Honeyfarm.Placement = "local"
	}
	return e
}
