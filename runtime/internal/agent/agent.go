// Package agent is the daemon that answers clones, on web nodes and on decoy hosts.
package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"honeyfarm/internal/call"
	"honeyfarm/internal/config"
	"honeyfarm/internal/criu"
	"honeyfarm/internal/decoy"
	"honeyfarm/internal/event"
	"honeyfarm/internal/heap"
	"honeyfarm/internal/lag"
	"honeyfarm/internal/learned"
	"honeyfarm/internal/learning"
	"honeyfarm/internal/link"
	"honeyfarm/internal/recording"
	"honeyfarm/internal/rundir"
	"honeyfarm/internal/session"
)

// Pool is the supply of warm decoys.
type Pool interface {
	Take() (session.Decoy, error)
	Reconfigure(decoy.Config) error
	Stats() decoy.Stats
	Close() error
}

type lxcPool struct{ *decoy.Pool }

func (p lxcPool) Take() (session.Decoy, error) {
	taken, err := p.Pool.Take()
	if err != nil {
		return nil, err
	}
	return taken, nil
}

// LXC opens the real pool.
func LXC(settings decoy.Config) (Pool, error) {
	pool, err := decoy.NewPool(settings, slog.Default())
	return lxcPool{pool}, err
}

// Agent is one node's daemon.
type Agent struct {
	paths                config.Paths
	started              time.Time
	serverUID, serverGID int
	config               atomic.Pointer[config.Config]
	reloading            sync.Mutex

	run      rundir.Dir
	log      *event.Log
	store    *recording.Store
	pool     Pool
	sessions *session.Table
	sources  *rundir.Sources
	counts   counts
	unplaced *unplaced
	learned  *learned.Set
	learner  *learning.Learner
	heap     *heap.Guard
	calls    calls
	latency  stopwatch
	lag      atomic.Pointer[lag.Report]

	departures
	credentials link.Credentials
	memory      *criu.Memory
	watchers    *watchers
	arrivals    *arrivals // guarded by reloading; nil unless this is a decoy host
	criuChecked sync.Once
	criuFault   atomic.Value // a string
}

// Run serves until ctx ends, and then ends every session. It calls ready once clones can be answered.
func Run(ctx context.Context, paths config.Paths, openPool func(decoy.Config) (Pool, error), ready func(*Agent)) error {
	settings, err := load(paths)
	if err != nil {
		return err
	}
	a := &Agent{paths: paths, started: time.Now(), credentials: link.Credentials(paths.PKI), watchers: newWatchers(), unplaced: newUnplaced()}
	a.config.Store(settings)
	uid, gid, err := lookUp(settings.Decoy.Owner)
	if err != nil {
		return err
	}
	a.serverUID, a.serverGID = uid, gid
	if a.run, err = rundir.Open(paths.Run, gid); err != nil {
		return err
	}
	// A second agent would take the first one's decoys for leftovers.
	lock, err := lockAgainstOthers(paths.Run)
	if err != nil {
		return err
	}
	defer lock.Close()

	if a.log, err = event.OpenLog(paths.Log, settings.NodeName, int64(settings.Limits.EventLog)); err != nil {
		return err
	}
	if err := a.log.Recover(paths.Run); err != nil {
		return err
	}
	defer a.log.Flush()
	if a.learned, err = learned.Open(filepath.Join(filepath.Dir(paths.Sessions), "learned"), settings.NodeName); err != nil {
		return err
	}
	defer a.learned.Flush()
	store, unfinished, err := recording.Open(paths.Sessions, int64(settings.Limits.SessionRecording), int64(settings.Limits.Recordings))
	if err != nil {
		return err
	}
	a.store = store
	if a.pool, err = openPool(settings.Decoy); err != nil {
		return err
	}
	defer func() { report("decoys are left over", a.pool.Close()) }()
	a.sessions = session.NewTable(a.log, a.store, a.pool.Take)
	if a.sources, err = a.run.Sources(); err != nil {
		return err
	}
	defer a.sources.Close()
	a.sessions.Changed = func(key session.Key, live bool) {
		report("workers were not told of a session", a.sources.Note(key.Source, live))
		a.watchers.changed(key, live)
	}
	defer a.sessions.Close()
	for _, recorder := range unfinished {
		a.sessions.Finish(recorder)
	}
	return a.serve(ctx, settings, ready)
}

func (a *Agent) serve(ctx context.Context, settings *config.Config, ready func(*Agent)) error {
	a.memory = criu.NewMemory()
	a.departures = newDepartures(a.credentials, criu.NewDumper(a.memory, a.serverUID, a.serverGID))
	defer func() {
		a.reloading.Lock()
		defer a.reloading.Unlock()
		a.listenOn("", settings.Limits)
		a.fleet.Configure(nil)
		a.dumper.Close()
	}()
	clones, err := a.run.Listen()
	if err != nil {
		return err
	}
	defer clones.Close()
	control, err := rundir.Listen("unix", callsPath(a.paths), 0o600, -1)
	if err != nil {
		return err
	}
	defer control.Close()
	a.prepareCalls()
	defer func() { a.calls.cancel() }()
	workers, err := a.run.ListenToWorkers()
	if err != nil {
		return err
	}
	defer workers.Close()
	a.learner = a.newLearner()
	overflows, err := a.openHeapGuard()
	if err != nil {
		return err
	}
	defer overflows.Close()
	if err := a.apply(settings); err != nil {
		return err
	}
	var learning sync.WaitGroup
	defer learning.Wait()
	learning.Go(func() { a.learner.Run(ctx, workers) })
	go accept(clones, maxClones, func(conn net.Conn) { a.answerClone(conn.(*net.UnixConn)) })
	defer call.Serve(control, a.commands()).Close()
	go a.prepareDepartures(ctx)
	go a.watchLag(ctx)
	go a.serveHeapGuard(ctx, overflows)
	ready(a)
	a.collectRefusals(ctx)
	return nil
}

// Reload takes up changed settings and leaves sessions alone. Settings with a fault change nothing.
func (a *Agent) Reload() error {
	a.reloading.Lock()
	defer a.reloading.Unlock()
	settings, err := load(a.paths)
	if err != nil {
		return err
	}
	if settings.Decoy.Owner != a.config.Load().Decoy.Owner {
		return errors.New("decoy.owner has changed: restart honeyfarm-agent")
	}
	if err := a.pool.Reconfigure(settings.Decoy); err != nil {
		return err
	}
	return a.apply(settings)
}

func (a *Agent) apply(settings *config.Config) error {
	limits := settings.Limits
	if err := a.listenOn(settings.Listen, limits); err != nil {
		return err
	}
	a.listenForMonitor(settings.Monitor.Listen)
	a.learned.Rename(settings.NodeName)
	a.fleet.Configure(settings.DecoyHosts)
	a.log.Configure(settings.NodeName, int64(limits.EventLog))
	a.store.SetLimits(int64(limits.SessionRecording), int64(limits.Recordings))
	report("the heap guard keeps its old settings", a.heap.Configure(settings.HeapGuard, settings.NodeName, settings.Decoy.Owner))
	a.config.Store(settings)
	if err := a.learner.Configure(settings.NodeName, settings.Signatures); err != nil {
		return err
	}
	return a.run.SetPolicy(settings.Policy())
}

// checkCRIU runs once, on a node that needs CRIU. A fault is shown, but stops nothing: dumps may still work.
func (a *Agent) checkCRIU(ctx context.Context) {
	a.criuChecked.Do(func() {
		ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
		defer cancel()
		if err := criu.Check(ctx); err != nil {
			report("CRIU may not work here", err)
			a.criuFault.Store(err.Error())
		}
	})
}

// accept serves a listener until it is closed. A connection past the limit is closed at once.
func accept(listener net.Listener, limit int, serve func(net.Conn)) {
	slots := make(chan struct{}, limit)
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			report("a connection was not accepted", err)
			time.Sleep(50 * time.Millisecond)
			continue
		}
		select {
		case slots <- struct{}{}:
			go func() {
				defer func() { <-slots }()
				defer conn.Close()
				serve(conn)
			}()
		default:
			conn.Close()
		}
	}
}

func lookUp(name string) (uid, gid int, err error) {
	account, err := user.Lookup(name)
	if err != nil {
		return 0, 0, fmt.Errorf("look up decoy.owner: %w", err)
	}
	uid, uidErr := strconv.Atoi(account.Uid)
	gid, gidErr := strconv.Atoi(account.Gid)
	return uid, gid, errors.Join(uidErr, gidErr)
}

func lockAgainstOthers(dir string) (*os.File, error) {
	lock, err := os.OpenFile(filepath.Join(dir, "lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		lock.Close()
		return nil, fmt.Errorf("another agent is running; stop it first: %w", err)
	}
	return lock, nil
}

// lastReport holds when each message was last logged: attackers choose how often some faults occur.
var lastReport sync.Map

// report logs an error, if there is one, at most once a second for each message.
func report(message string, err error) {
	if err == nil {
		return
	}
	now := time.Now().Unix()
	if previous, _ := lastReport.Swap(message, now); previous != now {
		slog.Warn(message, "error", err)
	}
}
