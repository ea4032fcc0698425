package monitor

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"honeyfarm/internal/call"
	"honeyfarm/internal/pull"
	"honeyfarm/internal/store"
	"honeyfarm/internal/text"
)

const (
	dialWait    = 3 * time.Second
	statusEvery = 2 * time.Second
	retryAfter  = 500 * time.Millisecond
	shortAnswer = 256 << 10
)

// waits are how long the calls may take that are not done within half a minute.
var waits = map[string]time.Duration{
	pull.Status: 5 * time.Second, pull.End: 5 * time.Second, pull.Events: 2 * pull.Wait, pull.Changes: 2 * pull.Wait,
	pull.SelfTest: 3 * time.Minute, pull.Erase: 2 * time.Minute,
}

// collector does all of the monitor's work with one node. It believes nothing that the node says about sizes or names.
type collector struct {
	Node
	hub    *Hub
	client call.Client
	// arrived hears that events were stored, after which there may be recordings to fetch.
	arrived chan struct{}
	// behind says that many events wait. They go before recordings, since alerts come of them.
	behind atomic.Bool

	// storing is held while a run of events is stored. Runs fetched before the last erasure are fetched again.
	storing  sync.Mutex
	erasures int

	mu     sync.Mutex
	state  store.NodeState
	faults map[string]string // by job
}

func newCollector(h *Hub, node Node, known []store.Node) *collector {
	c := &collector{Node: node, hub: h, arrived: make(chan struct{}, 1), faults: map[string]string{}}
	for _, old := range known {
		if old.Name == node.Name {
			c.state = old.NodeState
		}
	}
	c.state.Name, c.state.Kind, c.state.Address = node.Name, node.Kind, node.Address
	c.client = call.NewClient(c.dial)
	return c
}

func (c *collector) dial(ctx context.Context) (net.Conn, error) {
	config, err := c.hub.Credentials.ToNode(c.Name, string(c.Kind), c.Address)
	if err != nil {
		return nil, err
	}
	conn, err := (&tls.Dialer{NetDialer: &net.Dialer{Timeout: dialWait}, Config: config}).DialContext(ctx, "tcp", c.Address)
	if err == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.state.CertificateEnd = conn.(*tls.Conn).ConnectionState().PeerCertificates[0].NotAfter
	}
	return conn, err
}

func (c *collector) call(ctx context.Context, name string, in, out any, limit int64) error {
	wait, listed := waits[name]
	if !listed {
		wait = 30 * time.Second
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	err := c.client.Do(ctx, name, in, out, limit)
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%s does not answer", c.Address)
	}
	return err
}

// update changes and stores the node's state.
func (c *collector) update(change func(*store.NodeState)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(&c.state)
	// If this cannot be written, neither can events, and that is reported.
	c.hub.Store.SetNode(c.state)
}

// run keeps a session with the node. Its jobs start afresh whenever the node stops answering.
func (c *collector) run(ctx context.Context) {
	defer c.client.Close()
	for ; ctx.Err() == nil; pause(ctx, retryAfter) {
		if !c.readStatus(ctx) {
			continue
		}
		jobs := map[string]func(context.Context) error{"events": c.collectEvents, "recordings": c.collectRecordings}
		if c.Kind == store.WebNode {
			jobs["learned rules"], jobs["self-test"] = c.shareLearned, c.testOnSchedule
		}
		up, cancel := context.WithCancel(ctx)
		var running sync.WaitGroup
		for name, job := range jobs {
			running.Go(func() {
				for ; up.Err() == nil; pause(up, retryAfter) {
					err := job(up)
					for err == errStale {
						err = job(up)
					}
					if up.Err() == nil {
						c.note(name, err)
					}
				}
			})
		}
		for n := 1; n == 1 || c.readStatus(ctx); n++ {
			// Only a new connection shows a renewed certificate.
			if pause(ctx, statusEvery); n%15 == 0 {
				c.client.Close()
			}
		}
		cancel()
		running.Wait()
		c.client.Close()
	}
}

// note keeps a job's last fault, or forgets it for nil.
func (c *collector) note(job string, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if delete(c.faults, job); err != nil {
		c.faults[job] = job + ": " + err.Error()
	}
}

func (c *collector) readStatus(ctx context.Context) bool {
	var status json.RawMessage
	err := c.call(ctx, pull.Status, nil, &status, shortAnswer)
	if ctx.Err() != nil {
		return false
	} else if err == nil && !plainObject(status) {
		err = errors.New("the node's status is no plain object")
	}
	c.update(func(state *store.NodeState) {
		if state.Up && err != nil {
			slog.Warn("a node does not answer", "node", c.Name, "error", text.Clip(err.Error(), 256))
		}
		if state.Up, state.Error = err == nil, ""; err != nil {
			state.Error = text.Clip(err.Error(), 512)
			clear(c.faults)
			return
		}
		state.Seen, state.Status = time.Now().UTC(), status
		for _, fault := range c.faults {
			state.Error = max(state.Error, text.Clip(fault, 512))
		}
	})
	return err == nil
}

// plainObject refuses JSON so deeply nested that nothing which holds it could be read again.
func plainObject(value json.RawMessage) bool {
	const room = 100
	return value[0] == '{' && json.Valid([]byte(strings.Repeat("[", room)+string(value)+strings.Repeat("]", room)))
}

// rest follows work that began at start. A decoy host gets at most a fifth of the monitor's time for each job.
func (c *collector) rest(ctx context.Context, start time.Time) {
	if c.Kind == store.DecoyHost {
		pause(ctx, min(4*time.Since(start), 5*time.Second)+20*time.Millisecond)
	}
}
