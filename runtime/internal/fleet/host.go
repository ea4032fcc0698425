package fleet

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"slices"
	"sync"
	"time"

	"honeyfarm/internal/code"
	"honeyfarm/internal/config"
	"honeyfarm/internal/link"
	"honeyfarm/internal/text"
)

const (
	// silence is how long a host may miss its beats before it counts as down.
	silence    = 4 * link.BeatEvery
	retryEvery = 500 * time.Millisecond
	// warmConnections wait, their handshakes done, for the next diversions.
	warmConnections = 4
	// maxSources is more than a decoy host can have decoys.
	maxSources = 4096
)

type standing int

const (
	holding standing = iota
	well
	unwell
)

// Host is one decoy host.
type Host struct {
	config.DecoyHost
	fleet *Fleet
	ctx   context.Context
	stop  func()

	mu      sync.Mutex
	trouble string // empty while the host is well
	sources map[netip.Prefix]bool
	warm    []*link.Conn
	filling bool
	primed  []code.File
	priming bool
}

// Status is what is known of a decoy host.
type Status struct {
	Name    string `json:"name"`
	Address string `json:"address"`
	Up      bool   `json:"up"`
	// Primed says that the host has the code of this node's servers.
	Primed   bool   `json:"primed"`
	Sessions int    `json:"sessions"`
	Error    string `json:"error,omitempty"`
}

// Status describes the host.
func (h *Host) Status() Status {
	h.mu.Lock()
	defer h.mu.Unlock()
	return Status{h.Name, h.Address, h.trouble == "", len(h.primed) > 0, len(h.sources), h.trouble}
}

func (h *Host) standing(source netip.Prefix) standing {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case h.trouble != "":
		return unwell
	case h.sources[source]:
		return holding
	}
	return well
}

// suspect puts the host last in every ranking, until its next beat.
func (h *Host) suspect(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.trouble = text.Clip(err.Error(), 500)
}

// watch follows the host's beats until the host leaves the fleet.
func (h *Host) watch() {
	for reported := false; h.ctx.Err() == nil; {
		heard, err := h.listen()
		h.suspect(err)
		h.mu.Lock()
		for _, conn := range h.warm {
			conn.Close()
		}
		h.sources, h.warm, h.primed = nil, nil, nil
		h.mu.Unlock()
		if (heard || !reported) && h.ctx.Err() == nil {
			slog.Warn("a decoy host is down", "host", h.Name, "error", err)
			reported = true
		}
		select {
		case <-time.After(retryEvery):
		case <-h.ctx.Done():
		}
	}
}

func (h *Host) listen() (heard bool, err error) {
	conn, err := h.dial()
	if err != nil {
		return false, err
	}
	defer conn.Close()
	defer context.AfterFunc(h.ctx, func() { conn.Close() })()
	if err := conn.SendBytes(link.KindWatch, nil); err != nil {
		return false, err
	}
	for ; ; heard = true {
		conn.SetDeadline(time.Now().Add(silence))
		var beat link.Beat
		if err := conn.Expect(link.KindBeat, &beat); err != nil {
			return heard, fmt.Errorf("watch it: %w", err)
		}
		if err := h.hear(beat); err != nil {
			return heard, err
		}
		if len(beat.Live) == 0 {
			// A beat that names a new source comes in the middle of a diversion.
			go h.fill()
		}
		// A host that floods its watch is slowed down, and costs this node next to nothing.
		time.Sleep(time.Millisecond * time.Duration(1+(len(beat.Live)+len(beat.Gone))/16))
	}
}

func (h *Host) hear(beat link.Beat) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.sources == nil {
		h.sources = map[netip.Prefix]bool{}
	}
	for _, source := range beat.Gone {
		delete(h.sources, source)
	}
	for _, source := range beat.Live {
		if h.sources[source] = true; len(h.sources) > maxSources {
			return fmt.Errorf("it claims more than %d sessions", maxSources)
		}
	}
	h.trouble = ""
	return nil
}

func (h *Host) dial() (*link.Conn, error) {
	ctx, cancel := context.WithTimeout(h.ctx, silence)
	defer cancel()
	return h.fleet.credentials.Dial(ctx, h.Name, h.Address)
}

// fill tops up the warm connections.
func (h *Host) fill() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.filling {
		return
	}
	h.filling = true
	defer func() { h.filling = false }()
	for len(h.warm) < warmConnections && h.sources != nil {
		h.mu.Unlock()
		conn, err := h.dial()
		h.mu.Lock()
		if err != nil {
			return
		}
		if h.sources == nil {
			conn.Close()
			return
		}
		h.warm = append(h.warm, conn)
	}
}

// open starts a call, and returns the host's first answer. It tries a warm connection before a new one.
func (h *Host) open(deadline time.Time, kind link.Kind, request any) (*link.Conn, link.Accept, error) {
	var conn *link.Conn
	h.mu.Lock()
	if len(h.warm) > 0 {
		conn, h.warm = h.warm[0], h.warm[1:]
	}
	h.mu.Unlock()
	for {
		var (
			accept link.Accept
			err    error
		)
		fresh := conn == nil
		if fresh {
			ctx, cancel := context.WithDeadline(h.ctx, deadline)
			conn, err = h.fleet.credentials.Dial(ctx, h.Name, h.Address)
			if cancel(); err != nil {
				return nil, accept, err
			}
		}
		conn.SetDeadline(deadline)
		if err = conn.Send(kind, request); err == nil {
			err = conn.Expect(link.KindAccept, &accept)
		}
		if err == nil {
			return conn, accept, nil
		}
		conn.Close()
		if conn = nil; fresh || errors.As(err, new(link.Declined)) || time.Now().After(deadline) {
			return nil, accept, err
		}
	}
}

// supply sends the files that the host asks for, each once, and only from among those offered.
func (h *Host) supply(conn *link.Conn, offered []code.File, missing []string) error {
	for _, file := range offered {
		if !slices.Contains(missing, file.Hash) {
			continue
		}
		content, err := h.fleet.index.Open(file.Hash)
		if err == nil {
			err = conn.Attach(link.KindCode, file.Hash, content)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
