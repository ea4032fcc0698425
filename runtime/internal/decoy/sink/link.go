package sink

import (
	"context"
	"os"
	"sync"
)

// maxConversations bounds the connections of one decoy that are open at once.
const maxConversations = 16

// A Link is one decoy's attachment to the sink.
type Link struct {
	report func(Attempt)
	detach func()
	turns  chan struct{}
	closed context.Context
	cancel context.CancelFunc

	mu   sync.Mutex // orders begin and Close
	busy sync.WaitGroup
}

// Attach gives a decoy's network namespace an eth0 that leads to the sink. The slot, unique
// among attached decoys, decides its addresses. Calls to report may be concurrent.
func (s *Sink) Attach(slot int, namespace *os.File, report func(Attempt)) (*Link, error) {
	if err := s.wire(slot, namespace); err != nil {
		return nil, err
	}
	l := &Link{report: report, turns: make(chan struct{}, maxConversations)}
	l.closed, l.cancel = context.WithCancel(context.Background())
	for _, f := range s.families() {
		s.links.Store(f.address(slot), l)
	}
	l.detach = func() {
		for _, f := range s.families() {
			s.links.Delete(f.address(slot))
		}
	}
	return l, nil
}

// begin says whether the link, which may be nil, is open. If so, the caller must call l.busy.Done.
func (l *Link) begin() bool {
	if l == nil {
		return false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed.Err() != nil {
		return false
	}
	l.busy.Add(1)
	return true
}

// Close ends the decoy's conversations, and returns when the last has been reported.
func (l *Link) Close() {
	l.detach()
	l.mu.Lock()
	l.cancel()
	l.mu.Unlock()
	l.busy.Wait()
}
