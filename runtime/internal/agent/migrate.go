package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
	"time"

	"honeyfarm/internal/code"
	"honeyfarm/internal/config"
	"honeyfarm/internal/criu"
	"honeyfarm/internal/fleet"
	"honeyfarm/internal/link"
	"honeyfarm/internal/relay"
	"honeyfarm/internal/session"
	"honeyfarm/internal/wire"
)

const censusEvery = time.Second

// The reasons for which a remote diversion fails. Their text is the reason's name in events.
var (
	errNoDecoyHost     = errors.New("no-decoy-host")
	errBusy            = errors.New("busy")
	errDumpFailed      = errors.New("dump-failed")
	errHostUnreachable = errors.New("decoy-host-unreachable")
)

// departures is what a web node needs in order to send clones to decoy hosts.
type departures struct {
	index  *code.Index
	fleet  *fleet.Fleet
	dumper *criu.Dumper
	// turns rations migrations. Attacks cannot take every core from the servers, and in a burst
	// some arrive in time where otherwise all would be late.
	turns chan struct{}
}

func newDepartures(credentials link.Credentials, dumper *criu.Dumper) departures {
	index := &code.Index{}
	return departures{index, fleet.New(credentials, index), dumper, make(chan struct{}, max(2, runtime.NumCPU()/2))}
}

// prepareDepartures keeps CRIU and the decoy hosts ready for the servers that run now, until ctx ends.
func (a *Agent) prepareDepartures(ctx context.Context) {
	census := code.Census{Index: a.index}
	ticker := time.NewTicker(censusEvery)
	defer ticker.Stop()
	for {
		if settings := a.config.Load(); len(settings.DecoyHosts) > 0 {
			a.checkCRIU(ctx)
			servers, files := census.Take(a.serverUID, settings.ServerPrograms)
			a.dumper.Prepare(servers)
			a.fleet.Prime(files)
		} else {
			a.dumper.Prepare(nil)
			a.index.Forget()
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

// migration is a diversion on its way to a decoy host.
type migration struct {
	*diversion
	deadline time.Time
	offer    link.Offer
	// dumped waits for the dump, which runs while the first decoy host makes ready.
	dumped func() (*criu.Images, error)
}

// placeRemotely moves a traveller to the source's decoy host, or else to the next. It never falls back to local.
func (d *diversion) placeRemotely(timeout time.Duration) (relay.Stream, error) {
	hosts := d.fleet.Rank(d.source())
	if len(hosts) == 0 {
		return nil, errNoDecoyHost
	}
	// The agent gives up a little before the clone would, so that the event names the cause.
	wait := d.settings.Limits.RemoteWait.Duration
	m := &migration{diversion: d, deadline: d.arrived.Add(wait - wait/20)}
	ctx, cancel := context.WithDeadline(context.Background(), m.deadline)
	defer cancel()

	traveller, dismiss, err := m.summon(wait)
	if err != nil {
		return nil, err
	}
	// One that starts later than this would not arrive in time.
	select {
	case m.turns <- struct{}{}:
		defer func() { <-m.turns }()
	case <-time.After(time.Until(m.deadline) / 2):
		dismiss()
		return nil, errBusy
	}
	m.dumped = sync.OnceValues(func() (*criu.Images, error) { return m.dump(ctx, traveller) })
	go m.dumped()
	// Freeing the images can wait until the answer is out.
	defer time.AfterFunc(settleDelay, func() {
		images, err := m.dumped()
		if dismiss(); err == nil {
			images.Discard()
		}
	})
	m.offer = link.Offer{Attack: d.attack, Timeout: timeout, Code: traveller.Code, SelfTest: d.selfTest}
	m.offer.Attack.Head, m.offer.Attack.Pending = nil, nil
	m.offer.Hostname, _ = os.Hostname()

	visit, err := m.tryEach(hosts)
	if err != nil {
		return nil, err
	}
	if err := m.takeOver(); err != nil {
		visit.Close()
		return nil, err
	}
	d.begin()
	visit.Again = d.again
	visit.SetDeadline(time.Now().Add(stepWait))
	visit.Write(d.guard.Request)
	visit.SetDeadline(time.Time{})
	return visit, nil
}

// summon has the clone fork a traveller. The function that it returns ends the traveller, if CRIU has not.
func (m *migration) summon(wait time.Duration) (traveller criu.Traveller, dismiss func(), err error) {
	conn, far, err := wire.NewConn()
	if err != nil {
		return traveller, nil, err
	}
	socket, err := far.Stat()
	if err == nil {
		err = m.clone.Send(wire.New(wire.Migrate, wire.Number(wire.TagWaitMS, uint64(wait.Milliseconds()))), far)
	}
	far.Close()
	var ready wire.Packet
	if err == nil {
		ready, err = conn.Expect(wire.Ready, m.deadline)
		ready.Discard()
	}
	if err == nil && ready.PID <= 0 {
		err = errors.New("READY names no process")
	}
	if err != nil {
		conn.Close()
		return traveller, nil, fmt.Errorf("get a traveller: %w", err)
	}
	process, _ := os.FindProcess(ready.PID)
	dismiss = func() {
		process.Kill()
		process.Release()
		conn.Close()
	}
	traveller = criu.Traveller{PID: ready.PID, Socket: socket.Sys().(*syscall.Stat_t).Ino}
	if traveller.Code, err = m.index.Mapped(ready.PID); err != nil {
		dismiss()
	}
	return traveller, dismiss, err
}

func (m *migration) dump(ctx context.Context, traveller criu.Traveller) (*criu.Images, error) {
	images, err := m.dumper.Dump(ctx, traveller)
	if err != nil {
		if !errors.Is(err, context.Canceled) {
			report("a traveller was not dumped", err)
		}
		return nil, errDumpFailed
	}
	if dir := m.settings.KeepImages; dir != "" {
		report("images were not kept", images.CopyTo(filepath.Join(dir, m.attack.ID)))
	}
	return images, nil
}

// tryEach returns the first host's visit that gets the traveller into a decoy, or else the first host's reason.
func (m *migration) tryEach(hosts []*fleet.Host) (*fleet.Visit, error) {
	var reason error
	for i, host := range hosts {
		// A hung host may cost half of the time that is left, unless it is the last hope.
		answerBy := m.deadline
		if i < len(hosts)-1 {
			answerBy = time.Now().Add(time.Until(m.deadline) / 2)
		}
		visit, err := m.try(host, answerBy)
		if err == nil {
			return visit, nil
		}
		if m.session != nil {
			m.session.Leave()
			m.session = nil
		}
		// Another host would not help, or would give the source a second decoy.
		if err == errDumpFailed || err.Error() == session.ErrTooManyConnections.Error() {
			return nil, err
		}
		if !wire.ValidReason(err.Error()) {
			report("a decoy host failed", fmt.Errorf("%s: %w", host.Name, err))
			err = errHostUnreachable
		}
		if reason == nil {
			reason = err
		}
		if time.Now().After(m.deadline) {
			break
		}
	}
	return nil, reason
}

func (m *migration) try(host *fleet.Host, answerBy time.Time) (*fleet.Visit, error) {
	visit, err := host.Offer(answerBy, m.offer)
	if err != nil {
		return nil, err
	}
	key := session.Key{Source: m.source(), Placement: config.Remote, DecoyHost: host.Name}
	if m.session, err = m.sessions.Join(key, visit.Session, visit.Remaining, m.settings.Limits); err == nil {
		err = m.send(visit)
	}
	if err != nil {
		visit.Close()
		return nil, err
	}
	return visit, nil
}

func (m *migration) send(visit *fleet.Visit) error {
	visit.SetDeadline(m.deadline)
	if err := visit.SupplyCode(); err != nil {
		return err
	}
	images, err := m.dumped()
	if err != nil {
		return err
	}
	if err := images.Each(visit.AttachImage); err != nil {
		return err
	}
	if err := visit.SendBytes(link.KindDone, nil); err != nil {
		return err
	}
	return visit.Expect(link.KindDone, nil)
}

// takeOver gets the client's socket from the clone that stayed.
func (m *migration) takeOver() error {
	if err := m.clone.Send(wire.New(wire.Taken)); err != nil {
		return fmt.Errorf("send TAKEN: %w", err)
	}
	released, err := m.clone.Expect(wire.Released, time.Now().Add(stepWait))
	released.Discard()
	return err
}
