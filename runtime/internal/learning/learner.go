// Package learning is a web node's loop from a confirmed attack to a filter: see docs/signatures.md.
package learning

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"honeyfarm/internal/config"
	"honeyfarm/internal/event"
	"honeyfarm/internal/learned"
	"honeyfarm/internal/signature"
	"honeyfarm/internal/understudy"
	"honeyfarm/internal/wire"
)

// A Stage is a freshly started server, and a decoy in which its clones take one client's request and changes of it.
type Stage interface {
	// Replay returns the fault that a request causes, or nil.
	Replay(context.Context, signature.Request) (*Fault, error)
	// Clear replaces the decoy, so that no two clients' requests meet in one.
	Clear()
	Close()
}

// Node is what a Learner needs of the agent.
type Node struct {
	Rules *learned.Set
	// Folder holds the model of ordinary traffic.
	Folder    string
	Compiler  string
	SetFilter func([]byte) error
	Emit      func(*event.Event)
	Report    func(message string, err error)
	OpenStage func(ctx context.Context, program string, door understudy.Door) (Stage, error)
}

type settings struct {
	config.Signatures
	node string
}

// Learner is one node's loop.
type Learner struct {
	Node
	settings atomic.Pointer[settings]
	traffic  *traffic
	scorer   scorer
	// jobs is the slow work on attacks, which is done one at a time.
	jobs chan func(context.Context)
	// stale says that the filter may have to change.
	stale      chan struct{}
	publishing sync.Mutex
	// published is the filter that workers have. The off switch may remove it, so new settings clear this.
	published []byte

	// These belong to the goroutine that reads from workers.
	suspects map[uint64][]suspect
	// These belong to the goroutine that does jobs.
	replays     ration
	unexplained map[string]suspect
	cleaning    sync.WaitGroup
	// This belongs to the goroutine that keeps the filter.
	offered map[string]learned.State

	mu          sync.Mutex
	faultEvents ration
	matchEvents ration
	outlines    ration
	vetoes      map[string]bool
	// observing are the signatures that ordinary requests can still meet.
	observing []signature.Rule
}

// New returns a learner that is off.
func New(node Node) *Learner {
	l := &Learner{
		Node: node, jobs: make(chan func(context.Context), 16), stale: make(chan struct{}, 1),
		suspects: map[uint64][]suspect{}, unexplained: map[string]suspect{}, vetoes: map[string]bool{},
		offered:     map[string]learned.State{},
		replays:     ration{every: 10 * time.Second, burst: 30},
		faultEvents: ration{every: time.Second, burst: 100},
		matchEvents: ration{every: 100 * time.Millisecond, burst: 100},
		outlines:    ration{every: time.Second, burst: 50},
	}
	l.settings.Store(&settings{Signatures: config.Signatures{Mode: config.SignaturesOff}})
	var err error
	l.traffic, err = openTraffic(node.Folder)
	l.Report("the model of ordinary traffic starts anew", err)
	// What was decided before this start stands.
	for _, r := range l.rules() {
		l.vetoes[signature.ID(r.Terms)] = r.item.Hits[ordinaryHits] > 0
	}
	return l
}

// Configure takes up new settings. Once it has returned, a node that is off has no filter.
func (l *Learner) Configure(node string, given config.Signatures) error {
	l.publishing.Lock()
	defer l.publishing.Unlock()
	l.settings.Store(&settings{given, node})
	l.published = nil
	l.refresh()
	if l.isOff() {
		return l.SetFilter(nil)
	}
	return nil
}

func (l *Learner) isOff() bool { return l.settings.Load().Mode == config.SignaturesOff }

func (l *Learner) refresh() {
	select {
	case l.stale <- struct{}{}:
	default:
	}
}

// Run works until ctx ends. It closes the socket.
func (l *Learner) Run(ctx context.Context, workers *net.UnixConn) {
	defer context.AfterFunc(ctx, func() { workers.Close() })()
	var all sync.WaitGroup
	all.Go(func() { l.listen(workers) })
	all.Go(func() { l.Rules.Watch(ctx, signature.Kind, func([]learned.Item) { l.refresh() }) })
	all.Go(func() { l.keepFilter(ctx) })
	all.Go(func() { l.train(ctx) })
	all.Go(func() { l.followModels(ctx) })
	for ctx.Err() == nil {
		select {
		case job := <-l.jobs:
			job(ctx)
		case <-ctx.Done():
		}
	}
	all.Wait()
	l.cleaning.Wait()
}

// queue drops a job if too many wait: attackers choose how many there are.
func (l *Learner) queue(job func(context.Context)) {
	select {
	case l.jobs <- job:
	default:
	}
}

// A suspect is a request that a worker has seen.
type suspect struct {
	signature.Request
	source netip.AddrPort
	door   understudy.Door
	score  float64
}

func suspectOf(message wire.Message) (suspect, bool) {
	address, ok := netip.AddrFromSlice(message.Bytes(wire.TagAddress))
	s := suspect{
		Request: signature.Parse(message.Bytes(wire.TagHead), message.Bytes(wire.TagPending)),
		source:  netip.AddrPortFrom(address.Unmap(), uint16(message.Number(wire.TagSourcePort))),
		door:    understudy.Door{Port: uint16(message.Number(wire.TagDestinationPort)), TLS: message.Number(wire.TagTLS) == 1},
	}
	return s, ok && len(s.Request) >= 2 && s.Request[0].Name == signature.Method && s.Request[1].Name == signature.Path
}

// listen believes nothing but the shape of a message: any process of the server's user can send one.
func (l *Learner) listen(workers *net.UnixConn) {
	buffer := make([]byte, wire.MaxSize)
	for {
		size, err := workers.Read(buffer)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if message, bad := wire.Decode(buffer[:max(size, 0)]); bad == nil && !l.isOff() {
			l.hear(message)
		}
	}
}

func (l *Learner) hear(message wire.Message) {
	const maxProcesses, maxSuspects = 64, 16
	process := message.Number(wire.TagProcess)
	seen, ok := suspectOf(message)
	switch {
	case message.Kind == wire.Sample && ok:
		l.traffic.hold(seen)
	case message.Kind == wire.Suspect && ok && len(l.suspects[process]) < maxSuspects:
		if len(l.suspects) >= maxProcesses {
			clear(l.suspects)
		}
		l.suspects[process] = append(l.suspects[process], seen)
	case message.Kind == wire.Fault:
		l.faulted(FaultOf(message), l.suspects[process])
		delete(l.suspects, process)
	}
}

// describe makes an event about a request, with no credential in it.
func (s suspect) describe(action string) *event.Event {
	blanked := s.WithoutSecrets()
	e := event.OfAttack(wire.Attack{
		ID: event.NewID(), Source: s.source, DestinationPort: s.door.Port, TLS: s.door.TLS, Method: clip(s.Value(signature.Method)),
		Host: clip(s.Value("host")), URL: clip(blanked.Target()), UserAgent: clip(s.Value("user-agent")),
	})
	e.Event.Action, e.Honeyfarm.AnomalyScore = action, s.score
	return e
}

// A ration allows one thing every so often, and so many at once.
type ration struct {
	every time.Duration
	burst int
	// spent is the time until which the ration has been drawn on.
	spent time.Time
}

func (r *ration) take() bool {
	now := time.Now()
	if r.spent.Before(now) {
		r.spent = now
	}
	if r.spent.Sub(now) >= time.Duration(r.burst)*r.every {
		return false
	}
	r.spent = r.spent.Add(r.every)
	return true
}

func (l *Learner) allows(r *ration) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return r.take()
}
