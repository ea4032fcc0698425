package agent

import (
	"context"
	"crypto/tls"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"net/netip"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/net/netutil"

	"honeyfarm/internal/call"
	"honeyfarm/internal/config"
	"honeyfarm/internal/event"
	"honeyfarm/internal/learned"
	"honeyfarm/internal/pull"
	"honeyfarm/internal/recording"
	"honeyfarm/internal/session"
	"honeyfarm/internal/source"
)

const maxMonitorCalls = 256

// calls is where the agent answers the monitor.
type calls struct {
	mux     *http.ServeMux
	address string
	cancel  func()
	testing sync.Mutex
	probes  sync.Map // the addresses of the agent's own probes
}

func callsPath(paths config.Paths) string { return filepath.Join(paths.Run, "calls.sock") }

// Call makes one of package pull's calls to this node's agent.
func Call(ctx context.Context, paths config.Paths, name string, in, out any) error {
	client := call.Unix(callsPath(paths))
	defer client.Close()
	err := client.Do(ctx, name, in, out, 64<<20)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
		return ErrDown
	}
	return err
}

func (a *Agent) prepareCalls() {
	mux := http.NewServeMux()
	call.Handle(mux, pull.Status, func(context.Context, any) (Status, error) { return a.status(), nil })
	call.Handle(mux, pull.Events, waiting(func(ctx context.Context, cursor string) ([]byte, error) {
		run, err := a.log.Await(ctx, cursor)
		return run.Encode(), err
	}))
	call.Handle(mux, pull.News, func(_ context.Context, places []pull.Place) ([]byte, error) {
		news := make([]byte, len(places))
		for i, place := range places {
			if a.store.HasNews(place.Session, place.Offset) {
				news[i] = 1
			}
		}
		return news, nil
	})
	call.Handle(mux, pull.Excerpt, func(_ context.Context, place pull.Place) (recording.Excerpt, error) {
		return a.store.Excerpt(place.Session, place.Offset)
	})
	call.Handle(mux, pull.File, func(_ context.Context, file pull.FileName) ([]byte, error) {
		return a.store.File(file.Session, file.Hash)
	})
	call.Handle(mux, pull.End, func(_ context.Context, id string) (bool, error) {
		return len(a.sessions.End("operator", func(s *session.Session) bool { return s.ID == id })) > 0, nil
	})
	call.Handle(mux, pull.Erase, func(ctx context.Context, erasure pull.Erasure) (any, error) { return nil, a.erase(ctx, erasure) })
	call.Handle(mux, pull.SelfTest, a.testSelf)
	call.Handle(mux, pull.Changes, waiting(func(ctx context.Context, since learned.Mark) (learned.Update, error) {
		return a.learned.Await(ctx, since, true), nil
	}))
	call.Handle(mux, pull.Merge, func(_ context.Context, entries []learned.Entry) (any, error) {
		report("a learned rule was turned down", a.learned.Merge(entries, ""))
		return nil, nil
	})
	call.Handle(mux, pull.Learned, func(_ context.Context, kind string) ([]learned.Item, error) { return a.learned.Items(kind), nil })
	call.Handle(mux, pull.Decide, func(_ context.Context, d pull.Decision) (bool, error) {
		defer a.learned.Flush()
		return a.learned.Decide(d.Kind, d.ID, d.State)
	})
	a.calls.mux, a.calls.cancel = mux, func() {}
}

func waiting[In, Out any](answer func(context.Context, In) (Out, error)) func(context.Context, In) (Out, error) {
	return func(ctx context.Context, in In) (Out, error) {
		ctx, cancel := context.WithTimeout(ctx, pull.Wait)
		defer cancel()
		return answer(ctx, in)
	}
}

// listenForMonitor keeps trying, since a node must divert even if its address is not up, or the port is taken.
func (a *Agent) listenForMonitor(address string) {
	if address == a.calls.address {
		return
	}
	a.calls.cancel()
	ctx, cancel := context.WithCancel(context.Background())
	a.calls.address, a.calls.cancel = address, cancel
	secured := &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
		return a.credentials.FromMonitor(a.config.Load().Monitor.Names)
	}}
	go func() {
		for address != "" && ctx.Err() == nil {
			listener, err := net.Listen("tcp", address)
			if err == nil {
				server := call.Serve(tls.NewListener(netutil.LimitListener(listener, maxMonitorCalls), secured), a.calls.mux)
				context.AfterFunc(ctx, func() { server.Close() })
				return
			}
			report("the monitor cannot call", err)
			time.Sleep(2 * time.Second)
		}
	}()
}

// erase ends a network's sessions, and removes their recordings and its events.
func (a *Agent) erase(ctx context.Context, erasure pull.Erasure) error {
	if !erasure.Network.IsValid() {
		return errors.New("name the address or network to erase")
	}
	goes := func(id string, from netip.Prefix) bool {
		return source.Widen(erasure.Network).Overlaps(from) && !slices.Contains(erasure.Keep, id)
	}
	parsed := func(from string) netip.Prefix {
		var network config.Network
		network.UnmarshalText([]byte(from))
		return network.Prefix
	}
	for {
		a.sessions.End("operator", func(s *session.Session) bool { return goes(s.ID, s.Source) })
		live, err := a.store.Erase(func(s recording.Summary) bool { return goes(s.ID, parsed(s.Source)) })
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		} else if live == 0 {
			return a.log.Erase(func(e *event.Event) bool { return goes(e.Honeyfarm.Session, parsed(e.Source.IP)) })
		}
		time.Sleep(50 * time.Millisecond)
	}
}
