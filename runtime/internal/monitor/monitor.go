// Package monitor is the daemon that collects what the farm's agents saw, and shares what they learn.
package monitor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"honeyfarm/internal/call"
	"honeyfarm/internal/learned"
	"honeyfarm/internal/link"
	"honeyfarm/internal/rundir"
	"honeyfarm/internal/severity"
	"honeyfarm/internal/store"
)

const expireEvery = 10 * time.Minute

// Hub is what the monitor's parts share.
type Hub struct {
	Paths       Paths
	Settings    Settings
	Rules       severity.Rules
	Store       *store.Store
	Learned     *learned.Set
	Credentials link.Credentials

	commands   *http.ServeMux
	collectors []*collector
	// turns bounds the runs of events that are in memory at once.
	turns chan struct{}
}

// Part sets up something that runs in the monitor, before collection starts. What it returns runs until its
// context ends; an error before that stops the monitor.
type Part func(*Hub) (run func(context.Context) error, err error)

// ErrNotHere says that this machine is no monitor.
var ErrNotHere = errors.New("this machine is no monitor: run this on the host in the group monitors")

// IsHere reports whether this machine is set up as a monitor.
func IsHere(paths Paths) bool {
	_, err := os.Stat(filepath.Join(paths.Config, "monitor.yml"))
	return !errors.Is(err, fs.ErrNotExist)
}

// OpenStore opens the monitor's store for a command, whether or not the monitor runs.
func OpenStore(paths Paths) (*store.Store, error) {
	if _, err := os.Stat(paths.store()); errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNotHere
	}
	s, err := store.Open(paths.store())
	if settings, fault := LoadSettings(filepath.Join(paths.Config, "monitor.yml")); err == nil && fault == nil {
		s.Limits = settings.limits()
	}
	return s, err
}

// Run serves until ctx ends. It calls ready once all parts are set up.
func Run(ctx context.Context, paths Paths, parts []Part, ready func(*Hub)) error {
	settings, err := LoadSettings(filepath.Join(paths.Config, "monitor.yml"))
	if err != nil {
		return err
	}
	h := &Hub{Paths: paths, Settings: settings, Rules: settings.Rules(), Credentials: link.Credentials(paths.PKI), commands: http.NewServeMux()}
	h.turns = make(chan struct{}, 2)
	if err := errors.Join(os.MkdirAll(paths.State, 0o700), os.MkdirAll(paths.Run, 0o700), os.MkdirAll(paths.Log, 0o750)); err != nil {
		return err
	}
	lock, err := os.Open(paths.State)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		return fmt.Errorf("another monitor is running; stop it first: %w", err)
	}
	if h.Store, err = store.Open(paths.store()); err != nil {
		return err
	}
	defer h.Store.Close()
	h.Store.Rate, h.Store.Limits = h.Rules.Of, settings.limits()
	if h.Learned, err = learned.Open(filepath.Join(paths.State, "learned"), ""); err != nil {
		return err
	}
	defer h.Learned.Flush()
	if err := h.addCollectors(ctx); err != nil {
		return err
	}
	h.handleCommands()
	return h.serve(ctx, parts, ready)
}

func (h *Hub) addCollectors(ctx context.Context) error {
	known, err := h.Store.Nodes(ctx)
	var names []string
	for _, node := range h.Settings.Nodes {
		c := newCollector(h, node, known)
		c.update(func(*store.NodeState) {})
		h.collectors, names = append(h.collectors, c), append(names, node.Name)
	}
	warn("the list of nodes is out of date", h.Store.KeepNodes(names))
	return err
}

func (h *Hub) serve(outer context.Context, parts []Part, ready func(*Hub)) error {
	var runs []func(context.Context) error
	for _, part := range parts {
		run, err := part(h)
		if err != nil {
			return err
		} else if run != nil {
			runs = append(runs, run)
		}
	}
	listener, err := rundir.Listen("unix", h.Paths.socket(), 0o600, -1)
	if err != nil {
		return err
	}
	defer call.Serve(listener, h.commands).Close()

	ctx, stop := context.WithCancelCause(outer)
	defer stop(nil)
	var running sync.WaitGroup
	for _, run := range runs {
		running.Go(func() {
			if err := run(ctx); err != nil {
				stop(err)
			}
		})
	}
	for _, c := range h.collectors {
		running.Go(func() { c.run(ctx) })
	}
	ready(h)
	for ctx.Err() == nil {
		warn("old events stay", h.Store.Expire(time.Now()))
		pause(ctx, expireEvery)
	}
	if running.Wait(); outer.Err() != nil {
		return nil
	}
	return context.Cause(ctx)
}

func pause(ctx context.Context, length time.Duration) {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
}

func warn(message string, err error) {
	if err != nil {
		slog.Warn(message, "error", err)
	}
}
