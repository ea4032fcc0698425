package agent

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"time"

	"honeyfarm/internal/bystander"
	"honeyfarm/internal/code"
	"honeyfarm/internal/config"
	"honeyfarm/internal/decoy"
	"honeyfarm/internal/event"
	"honeyfarm/internal/recording"
	"honeyfarm/internal/relay"
	"honeyfarm/internal/session"
	"honeyfarm/internal/source"
	"honeyfarm/internal/wire"
)

const (
	// maxClones bounds the connections of the server's uid, each of which costs a few descriptors.
	maxClones = 8192
	// stepWait is how long a clone may take over one step. It refuses by itself well before.
	stepWait = 2 * time.Second
	// maxAgain bounds the events that one connection can cause.
	maxAgain = 100
)

// The agent's own reasons for the plain patch. Their text is the reason's name in events.
var (
	errNotArmed = errors.New("not-armed")
	errNoSource = errors.New("no-source-address")
)

// reasonFor names an error for REFUSE.
func reasonFor(err error) string {
	switch {
	case errors.Is(err, decoy.ErrEmpty):
		return "pool-empty"
	case errors.Is(err, decoy.ErrFull):
		return "pool-full"
	case errors.Is(err, code.ErrNotCode):
		report("a traveller cannot leave", err)
		return code.ErrNotCode.Error()
	case wire.ValidReason(err.Error()):
		return err.Error()
	}
	report("a diversion failed", err)
	return "agent-error"
}

// diversion is one attack on a web node, from HELLO until its connection closes.
type diversion struct {
	*Agent
	settings *config.Config
	clone    wire.Conn
	attack   wire.Attack
	arrived  time.Time
	guard    *bystander.Guard
	session  *session.Session
	agains   int
	selfTest bool
}

// answerClone takes one attack through to its end. Nothing that the peer sends is trusted.
func (a *Agent) answerClone(conn *net.UnixConn) {
	d := &diversion{Agent: a, settings: a.config.Load(), clone: wire.Conn{UnixConn: conn}}
	hello, err := d.clone.Expect(wire.Hello, time.Now().Add(stepWait))
	if err != nil {
		report("a server sent no HELLO", err)
		return
	}
	defer hello.Discard()
	d.arrived = time.Now()
	if d.attack, err = hello.Attack(); err == nil && (hello.File == nil || d.attack.Reason != "") {
		err = errors.New("HELLO lacks the client's socket, or has a reason")
	}
	var stream relay.Stream
	if err == nil {
		if stream, err = d.place(); err != nil && !d.selfTest {
			a.unplaced.add(d.attack)
		}
	}
	if d.session != nil {
		defer d.session.Leave()
	}
	if err != nil {
		// The clone gives the plain patch, and reports that itself.
		d.clone.Send(wire.New(wire.Refuse, wire.Text(wire.TagReason, reasonFor(err))))
		return
	}
	d.carry(hello.File, stream)
}

func (d *diversion) source() netip.Prefix { return source.Of(d.attack.Source.Addr()) }

// place gets the clone into a decoy, and returns the stream to it.
func (d *diversion) place() (stream relay.Stream, err error) {
	cve, listed := d.settings.CVEs[d.attack.CVE]
	if !listed || cve.Observe {
		return nil, errNotArmed
	}
	if !d.attack.Source.IsValid() {
		return nil, errNoSource
	}
	if err := d.askVerifier(); err != nil {
		return nil, err
	}
	if d.selfTest {
		cve.Timeout.Duration = min(cve.Timeout.Duration, selfTestTime)
	}
	if d.guard, err = bystander.Admit(d.attack, d.settings.Proxies()); err != nil {
		return nil, err
	}
	placement := cve.Placement
	if d.attack.Executes {
		placement = cve.ExecutePlacement
	}
	// A source with a decoy on a decoy host finds its files there, whatever it tries next.
	if placement == config.Remote || d.fleet.Holds(d.source()) {
		return d.placeRemotely(cve.Timeout.Duration)
	}
	return d.placeLocally(cve.Timeout.Duration)
}

func (d *diversion) placeLocally(timeout time.Duration) (_ relay.Stream, err error) {
	key := session.Key{Source: d.source(), Placement: config.Local}
	if d.session, err = d.sessions.Join(key, "", timeout, d.settings.Limits); err != nil {
		if d.settings.Decoy.PoolSize > 0 && (errors.Is(err, decoy.ErrEmpty) || errors.Is(err, decoy.ErrFull)) {
			report("workers were not told that the pool is empty", d.sources.FoundNone(d.settings.Policy()))
		}
		return nil, err
	}
	if err := d.clone.PassCredentials(); err != nil {
		return nil, err
	}
	resident, err := enter(d.session.Decoy, d.clone, d.settings.ExecutesLocally(d.attack), d.guard.Request, time.Now().Add(stepWait))
	if err != nil {
		return nil, err
	}
	d.begin()
	delay := settleDelay
	if d.attack.Executes {
		delay = 0
	}
	resident.attend(d.attack.Script, delay, d.again)
	return resident, nil
}

// begin notes that the attack is diverted: from here on the clone cannot give the plain patch.
func (d *diversion) begin() {
	d.count(d.attack)
	if !d.selfTest {
		d.latency.add(d.session.Placement, time.Since(d.arrived))
	}
	e := event.OfAttack(d.attack)
	e.Honeyfarm.SomeoneElses = d.guard.SomeoneElses
	e.Honeyfarm.AnomalyScore = d.learner.Diverted(d.attack, !d.guard.SomeoneElses && !d.selfTest)
	d.session.Emit(e)
	d.session.Record(d.attack.ID, recording.In, d.guard.Request)
}

// carry relays and records until the connection or the session ends.
func (d *diversion) carry(socket *os.File, clone relay.Stream) {
	conn, err := net.FileConn(socket)
	socket.Close()
	if err != nil {
		report("a client's socket is unusable", err)
		clone.Close()
		return
	}
	var passed []byte
	relay.Relay{
		Client: halfCloser{conn}, Clone: d.guard.Answers(clone), Idle: d.settings.Limits.Idle.Duration,
		Inbound: func(data []byte) (_ []byte, err error) {
			passed, err = d.guard.Pass(passed[:0], data)
			d.session.Record(d.attack.ID, recording.In, passed)
			if err != nil {
				e := event.New(event.ConnectionCut)
				e.Event.Reason, e.Honeyfarm.Attack = err.Error(), d.attack.ID
				d.session.Emit(e)
			}
			return passed, err
		},
		Outbound: func(data []byte) ([]byte, error) {
			d.session.Record(d.attack.ID, recording.Out, data)
			return data, nil
		},
	}.Run(d.session.Context())
}

// again logs a later attack on this connection. The clone may be on a decoy host, so it is believed
// only about the request itself.
func (d *diversion) again(message wire.Message) error {
	attack, err := message.Attack()
	if err != nil {
		return err
	}
	if _, armed := d.settings.CVEs[attack.CVE]; !armed {
		return fmt.Errorf("a clone reports %s, which is not armed", attack.CVE)
	}
	if d.agains++; d.agains > maxAgain {
		return fmt.Errorf("a connection brought more than %d attacks", maxAgain)
	}
	if attack.Reason != "" {
		// A true clone has no other.
		attack.Reason = "execution-not-local"
	}
	attack.ID, attack.Time = event.NewID(), time.Time{}
	attack.Source, attack.DestinationPort = d.attack.Source, d.attack.DestinationPort
	attack.TLS, attack.Multiplexed = d.attack.TLS, d.attack.Multiplexed
	e := event.OfAttack(attack)
	e.Honeyfarm.Attack = d.attack.ID
	d.count(attack)
	d.session.Emit(e)
	return nil
}

// halfCloser lets any socket that a server hands over be relayed.
type halfCloser struct{ net.Conn }

func (c halfCloser) CloseWrite() error {
	if stream, ok := c.Conn.(relay.Stream); ok {
		return stream.CloseWrite()
	}
	return c.Close()
}
