package agent

import (
	"context"
	"maps"
	"net/netip"
	"sync"
	"time"

	"honeyfarm/internal/config"
	"honeyfarm/internal/link"
	"honeyfarm/internal/session"
)

// watchers tells web nodes which sources have a session on this decoy host, so that any of them finds it.
type watchers struct {
	mu   sync.Mutex
	live map[netip.Prefix]bool
	all  map[*watcher]bool
}

type watcher struct {
	news map[netip.Prefix]bool // guarded by the lock of watchers
	wake chan struct{}
}

func newWatchers() *watchers {
	return &watchers{live: map[netip.Prefix]bool{}, all: map[*watcher]bool{}}
}

func (ws *watchers) changed(key session.Key, live bool) {
	if key.Placement != config.Remote || key.DecoyHost != "" {
		return
	}
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if ws.live[key.Source] = true; !live {
		delete(ws.live, key.Source)
	}
	for w := range ws.all {
		w.news[key.Source] = live
		select {
		case w.wake <- struct{}{}:
		default:
		}
	}
}

// serve sends beats until the web node stops taking them, or ctx ends.
func (ws *watchers) serve(ctx context.Context, conn *link.Conn) {
	ws.mu.Lock()
	w := &watcher{maps.Clone(ws.live), make(chan struct{}, 1)}
	ws.all[w] = true
	ws.mu.Unlock()
	defer func() {
		ws.mu.Lock()
		defer ws.mu.Unlock()
		delete(ws.all, w)
	}()
	for ctx.Err() == nil {
		conn.SetDeadline(time.Now().Add(stepWait))
		if conn.Send(link.KindBeat, ws.beat(w)) != nil {
			return
		}
		select {
		case <-w.wake:
		case <-time.After(link.BeatEvery):
		case <-ctx.Done():
		}
	}
}

func (ws *watchers) beat(w *watcher) (beat link.Beat) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for source, live := range w.news {
		if live {
			beat.Live = append(beat.Live, source)
		} else {
			beat.Gone = append(beat.Gone, source)
		}
	}
	clear(w.news)
	return beat
}
