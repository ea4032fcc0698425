package monitor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"slices"
	"sync"
	"syscall"

	"honeyfarm/internal/call"
	"honeyfarm/internal/learned"
	"honeyfarm/internal/pull"
	"honeyfarm/internal/source"
	"honeyfarm/internal/store"
)

// ErrDown says that no monitor is running.
var ErrDown = errors.New("the monitor is not running: start it with `systemctl start honeyfarm-monitor`")

// ListNodes is the command for the nodes' present state.
const ListNodes = "nodes"

// Ending asks the monitor to end a session.
type Ending struct{ Session, Who string }

// Handle answers one of root's commands.
func Handle[In, Out any](h *Hub, name string, answer func(context.Context, In) (Out, error)) {
	call.Handle(h.commands, name, answer)
}

// Call sends a command to this machine's monitor.
func Call(paths Paths, name string, in, out any) error {
	client := call.Unix(paths.socket())
	defer client.Close()
	err := client.Do(context.Background(), name, in, out, 64<<20)
	if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ECONNREFUSED) {
		return err
	} else if !IsHere(paths) {
		return ErrNotHere
	}
	return ErrDown
}

func (h *Hub) handleCommands() {
	Handle(h, pull.End, func(ctx context.Context, e Ending) (any, error) { return nil, h.End(ctx, e.Session, e.Who) })
	Handle(h, pull.Erase, func(ctx context.Context, e pull.Erasure) (store.Erased, error) { return h.Erase(ctx, e.Network, e.Who) })
	Handle(h, ListNodes, func(ctx context.Context, _ any) ([]store.Node, error) { return h.Store.Nodes(ctx) })
	Handle(h, pull.Learned, func(_ context.Context, kind string) ([]learned.Item, error) { return h.Learned.Items(kind), nil })
	Handle(h, pull.Decide, func(_ context.Context, d pull.Decision) (bool, error) { return h.decide(d) })
	Handle(h, pull.SelfTest, func(ctx context.Context, _ any) (any, error) {
		return nil, h.each(func(c *collector) error {
			if c.Kind != store.WebNode {
				return nil
			}
			return c.testOnce(ctx)
		})
	})
}

// each does something on all nodes at once.
func (h *Hub) each(do func(*collector) error) error {
	faults := make([]error, len(h.collectors))
	var running sync.WaitGroup
	for i, c := range h.collectors {
		running.Go(func() {
			if err := do(c); err != nil {
				faults[i] = fmt.Errorf("%s: %w", c.Name, err)
			}
		})
	}
	running.Wait()
	return errors.Join(faults...)
}

// End ends a live session on every node that has a part in it. Its source gets a new decoy with its next attack.
func (h *Hub) End(ctx context.Context, id, who string) error {
	session, err := h.Store.Session(ctx, id)
	if err != nil {
		return err
	} else if !session.Live() {
		return fmt.Errorf("session %s has already ended", session.ID)
	}
	warn("the audit log is incomplete", h.Store.Audit(who, "end", session.ID))
	return h.each(func(c *collector) error {
		if !slices.Contains(session.Nodes, c.Name) && session.DecoyHost != c.Name {
			return nil
		}
		return c.call(ctx, pull.End, session.ID, nil, shortAnswer)
	})
}

// Erase removes a network's events and recordings from every node and from the store, but for sessions on hold.
// If a node cannot be reached, the rest is erased all the same.
func (h *Hub) Erase(ctx context.Context, network netip.Prefix, who string) (store.Erased, error) {
	network = source.Widen(network)
	erasure := pull.Erasure{Network: network}
	for filter := (store.Filter{Source: network, Held: true, SelfTests: true}); ; {
		held, err := h.Store.Sessions(ctx, filter)
		if err != nil {
			return store.Erased{}, err
		}
		for _, session := range held.Items {
			erasure.Keep = append(erasure.Keep, session.ID)
		}
		if filter.Before = held.Next; held.Next == 0 {
			break
		}
	}
	missed := h.each(func(c *collector) error {
		defer c.dropFetched()
		return c.call(ctx, pull.Erase, erasure, nil, shortAnswer)
	})
	erased, err := h.Store.Erase(network, who)
	if err == nil && missed != nil {
		err = fmt.Errorf("the monitor's copy is erased, but not that of every node: run this again when they answer\n%w", missed)
	}
	return erased, err
}

// Decide approves, pins or revokes a learned rule on every web node.
func (h *Hub) Decide(kind, id string, state learned.State, who string) error {
	_, err := h.decide(pull.Decision{Kind: kind, ID: id, State: state, Who: who})
	return err
}

func (h *Hub) decide(d pull.Decision) (bool, error) {
	changed, err := h.Learned.Decide(d.Kind, d.ID, d.State)
	if changed {
		h.Learned.Flush()
		warn("the audit log is incomplete", h.Store.Audit(d.Who, "rule", fmt.Sprint(d.Kind, " ", d.ID, " ", d.State)))
	}
	return changed, err
}
