// Package session keeps each source with its decoy until the timeout.
package session

import (
	"context"
	"errors"
	"net/netip"
	"os"
	"sync"
	"time"

	"honeyfarm/internal/config"
	"honeyfarm/internal/decoy"
	"honeyfarm/internal/event"
	"honeyfarm/internal/recording"
	"honeyfarm/internal/source"
)

// The reasons for which a connection cannot join a session. Their text is the reason's name in events.
var (
	ErrTooManySessions    = errors.New("too-many-sessions")
	ErrTooManyConnections = errors.New("too-many-connections")
	ErrStopping           = errors.New("agent-stopping")
)

// lastCall is how close to its timeout a session gives way to a new one, since it could not answer an attack in time.
const lastCall = 250 * time.Millisecond

// Decoy is what a session needs of a *decoy.Decoy.
type Decoy interface {
	Session() string
	Namespaces() []*os.File
	Observe(func(decoy.Observation))
	SetHostname(string) error
	Admit(pid int) error
	Settle(pid int, listener *os.File) error
	Provide(script string) error
	Done() <-chan struct{}
	Destroy(keepDir string) ([]decoy.File, error)
}

// Key names a live session. DecoyHost is empty where the decoy is on this machine.
type Key struct {
	Source    netip.Prefix
	Placement config.Placement
	DecoyHost string
}

// Table holds a node's live sessions.
type Table struct {
	// Changed, if set, hears when a session starts or ends. It is called under the table's lock.
	Changed func(key Key, live bool)

	log   *event.Log
	store *recording.Store
	take  func() (Decoy, error)

	mu      sync.Mutex
	live    map[Key]*Session
	counts  map[config.Placement]int
	closed  bool
	running sync.WaitGroup
}

// NewTable makes a table whose sessions get their decoys from take.
func NewTable(log *event.Log, store *recording.Store, take func() (Decoy, error)) *Table {
	return &Table{log: log, store: store, take: take, live: map[Key]*Session{}, counts: map[config.Placement]int{}}
}

// Join adds a connection to the key's session, which it starts if there is none. The caller must Leave.
// A decoy host names its sessions itself; id is that name, and is otherwise empty.
func (t *Table) Join(key Key, id string, timeout time.Duration, limits config.Limits) (*Session, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return nil, ErrStopping
	}
	s := t.live[key]
	if s != nil && id != "" && s.ID != id {
		t.remove(s, "decoy-host-ended-it")
		s = nil
	} else if s != nil && id == "" && time.Until(s.Deadline) < lastCall {
		t.remove(s, "timeout")
		s = nil
	}
	if s == nil {
		// Each placement has its own count, so that a decoy host cannot crowd out local sessions.
		if t.counts[key.Placement] >= limits.Sessions {
			return nil, ErrTooManySessions
		}
		var err error
		if s, err = t.start(key, id, timeout); err != nil {
			return nil, err
		}
	}
	if s.connections >= limits.Connections {
		return nil, ErrTooManyConnections
	}
	s.connections++
	s.attended.Add(1)
	return s, nil
}

func (t *Table) start(key Key, id string, timeout time.Duration) (*Session, error) {
	now := time.Now()
	s := &Session{Key: key, ID: id, Deadline: now.Add(timeout), table: t, started: now}
	var err error
	if key.DecoyHost == "" {
		if s.Decoy, err = t.take(); err != nil {
			return nil, err
		}
		s.ID = s.Decoy.Session()
	}
	s.recorder, err = t.store.Begin(recording.Summary{
		ID: s.ID, Source: source.String(key.Source), Placement: string(key.Placement), DecoyHost: key.DecoyHost,
		Started: now.UTC(), Deadline: s.Deadline.UTC(),
	})
	if err != nil {
		t.running.Go(func() { s.destroy("") })
		return nil, err
	}
	if s.Decoy != nil {
		s.Decoy.Observe(func(observation decoy.Observation) { s.Emit(observed(observation)) })
	}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	t.live[key] = s
	t.counts[key.Placement]++
	if t.Changed != nil {
		t.Changed(key, true)
	}
	t.running.Go(s.run)
	return s, nil
}

// remove ends a session, if it has not ended yet. The caller holds the lock.
func (t *Table) remove(s *Session, reason string) {
	if t.live[s.Key] != s {
		return
	}
	delete(t.live, s.Key)
	t.counts[s.Placement]--
	s.endReason = reason
	s.cancel()
	if t.Changed != nil {
		t.Changed(s.Key, false)
	}
}

// Len counts the live sessions.
func (t *Table) Len() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.live)
}

// EndAll ends every session. Their decoys go a moment later.
func (t *Table) EndAll(reason string) { t.End(reason, func(*Session) bool { return true }) }

// End ends the live sessions that match, and returns their ids.
func (t *Table) End(reason string, match func(*Session) bool) (ids []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, s := range t.live {
		if match(s) {
			t.remove(s, reason)
			ids = append(ids, s.ID)
		}
	}
	return ids
}

// Close ends every session, and waits until their decoys are gone and their recordings written.
func (t *Table) Close() {
	t.mu.Lock()
	t.closed = true
	t.mu.Unlock()
	t.EndAll("agent-stopped")
	t.running.Wait()
}

// Finish closes the recording of a session that a killed agent left open.
func (t *Table) Finish(recorder *recording.Recorder) {
	summary := recorder.Summary()
	s := &Session{ID: summary.ID, table: t, recorder: recorder, endReason: "agent-died"}
	s.Placement, s.DecoyHost = config.Placement(summary.Placement), summary.DecoyHost
	var network config.Network
	if network.UnmarshalText([]byte(summary.Source)) == nil {
		s.Source = network.Prefix
	}
	s.finish(0)
}
