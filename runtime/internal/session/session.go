package session

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"honeyfarm/internal/event"
	"honeyfarm/internal/recording"
)

// Session is one source's stay in one decoy, as this node sees it.
type Session struct {
	Key
	ID       string
	Deadline time.Time
	// Decoy is nil on a web node whose clones go to a decoy host.
	Decoy Decoy
	// Named guards the naming of the decoy after the first web node that used it.
	Named sync.Once

	table    *Table
	recorder *recording.Recorder
	started  time.Time
	ctx      context.Context
	cancel   func()
	attended sync.WaitGroup
	// client is the address of the first attack that entered the decoy.
	client atomic.Pointer[string]

	// Guarded by the table's lock.
	connections int
	endReason   string
}

// Context ends when the session does.
func (s *Session) Context() context.Context { return s.ctx }

// Leave undoes Join. A session that no clone ever entered ends with its last connection.
func (s *Session) Leave() {
	s.table.mu.Lock()
	if s.connections--; s.connections == 0 && s.client.Load() == nil {
		s.table.remove(s, "unused")
		s.recorder.Abandon()
	}
	s.table.mu.Unlock()
	s.attended.Done()
}

// Emit writes an event of this session to the log and to the recording.
func (s *Session) Emit(e *event.Event) {
	if action := e.Event.Action; action == event.Diverted || action == event.Hosted {
		s.client.CompareAndSwap(nil, &e.Source.IP)
	}
	if client := s.client.Load(); e.Source.IP == "" && client != nil {
		e.Source.IP = *client
	} else if e.Source.IP == "" {
		e.Source.IP = s.Source.Addr().String()
	}
	e.Honeyfarm.Session, e.Honeyfarm.Placement, e.Honeyfarm.DecoyHost = s.ID, string(s.Placement), s.DecoyHost
	s.table.log.Add(e)
	s.recorder.Event(e)
}

// Record adds a connection's bytes to the recording.
func (s *Session) Record(connection, direction string, data []byte) {
	s.recorder.Traffic(connection, direction, data)
}

// run waits for the session's end, and clears up after it.
func (s *Session) run() {
	var died <-chan struct{}
	if s.Decoy != nil {
		died = s.Decoy.Done()
	}
	reason := "timeout"
	select {
	case <-time.After(time.Until(s.Deadline)):
	case <-died:
		reason = "decoy-died"
	case <-s.ctx.Done():
	}
	s.table.mu.Lock()
	s.table.remove(s, reason)
	s.table.mu.Unlock()
	duration := time.Since(s.started)

	// Connections use the decoy's descriptors until they leave.
	s.attended.Wait()
	if s.client.Load() == nil {
		s.destroy("")
		return
	}
	s.recorder.KeepFiles(s.destroy)
	s.finish(duration)
}

func (s *Session) destroy(keepDir string) {
	if s.Decoy == nil {
		return
	}
	files, err := s.Decoy.Destroy(keepDir)
	if err != nil {
		slog.Error("a decoy was not cleanly destroyed", "session", s.ID, "error", err)
	}
	for _, file := range files {
		if keepDir != "" {
			s.Emit(left(file))
		}
	}
}

func (s *Session) finish(duration time.Duration) {
	e := event.New(event.SessionEnded)
	e.Event.Reason, e.Event.Duration = s.endReason, duration
	if cves := s.recorder.Summary().CVEs; len(cves) > 0 {
		e.Vulnerability.ID = cves[0]
	}
	s.Emit(e)
	s.recorder.End(s.endReason)
}
