package session

import (
	"net/netip"
	"os"
	"testing"
	"time"

	"honeyfarm/internal/config"
	"honeyfarm/internal/decoy"
	"honeyfarm/internal/event"
	"honeyfarm/internal/recording"
)

type idleDecoy struct{ Decoy }

func (idleDecoy) Session() string                      { return event.NewID() }
func (idleDecoy) Observe(func(decoy.Observation))      {}
func (idleDecoy) Done() <-chan struct{}                { return nil }
func (idleDecoy) Destroy(string) ([]decoy.File, error) { return nil, nil }

func newTable(t *testing.T) (join func(decoyHost, id string, timeout time.Duration) (*Session, error), dir string) {
	dir = t.TempDir()
	log, _ := event.OpenLog(t.TempDir(), "node", 1<<20)
	store, _, _ := recording.Open(dir, 1<<20, 1<<30)
	table := NewTable(log, store, func() (Decoy, error) { return idleDecoy{}, nil })
	t.Cleanup(func() { table.Close(); log.Flush() })
	return func(decoyHost, id string, timeout time.Duration) (*Session, error) {
		key := Key{netip.MustParsePrefix("192.0.2.1/32"), config.Remote, decoyHost}
		return table.Join(key, id, timeout, config.Default().Limits)
	}, dir
}

func TestAnAttackAtTheLastMomentGetsANewSession(t *testing.T) {
	join, _ := newTable(t)
	ending, _ := join("", "", lastCall-time.Millisecond)
	defer ending.Leave()
	next, _ := join("", "", time.Hour)
	defer next.Leave()
	if next == ending || ending.Context().Err() == nil {
		t.Error("it joined the session that was about to end")
	}
}

func TestADecoyHostsIDCanBeUsedAgainAtOnceAfterAFailedDiversion(t *testing.T) {
	join, dir := newTable(t)
	id := event.NewID()
	for range 100 {
		s, err := join("decoy-1", id, time.Hour)
		if err != nil {
			t.Fatal(err)
		}
		s.Leave()
	}
	if stored, _ := os.ReadDir(dir); len(stored) > 0 {
		t.Error(stored)
	}
}

func TestANewIDFromTheDecoyHostEndsTheOldSession(t *testing.T) {
	join, _ := newTable(t)
	old, _ := join("decoy-1", event.NewID(), time.Hour)
	defer old.Leave()
	if _, err := join("decoy-2", old.ID, time.Hour); err == nil {
		t.Error("another host may write into the session")
	}
	next, _ := join("decoy-1", event.NewID(), time.Hour)
	defer next.Leave()
	if old.Context().Err() == nil || next.Context().Err() != nil {
		t.Error("the old session goes on")
	}
}
