package agent

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"time"

	"honeyfarm/internal/config"
	"honeyfarm/internal/event"
	"honeyfarm/internal/pull"
)

const (
	// answerWait is how long a server may take over a probe, and eventWait how long its event may then take.
	answerWait = 3 * time.Second
	eventWait  = 500 * time.Millisecond
	// probeTries keeps a busy moment from failing a self-test.
	probeTries = 3
)

var errNoTrip = errors.New("no probe tripped a check: see that the server is the honey-patched one, " +
	"or suit the probes to this site with verify_host or verify_requests")

// door is one way to reach the node's server.
type door struct {
	port       uint16
	tls, proxy bool
}

// testSelf makes the server divert once with a probe that runs no program, and once with one that does.
// A probe may not suit the site, so the first of each sort that trips a check decides.
func (a *Agent) testSelf(ctx context.Context, _ any) (pull.Outcome, error) {
	a.calls.testing.Lock()
	defer a.calls.testing.Unlock()
	settings := a.config.Load()
	probes := slices.DeleteFunc(slices.Clone(settings.SelfTest.Probes), func(p config.Probe) bool {
		cve, listed := settings.CVEs[p.CVE]
		return !listed || cve.Observe || p.Executes && cve.ExecutePlacement == config.Remote && len(settings.DecoyHosts) == 0
	})
	if len(probes) == 0 {
		return pull.Outcome{}, nil
	}
	if err := a.probeAll(ctx, settings.SelfTest, probes); err != nil {
		return pull.Outcome{Tested: true, Error: err.Error()}, ctx.Err()
	}
	return pull.Outcome{Tested: true}, nil
}

func (a *Agent) probeAll(ctx context.Context, settings config.SelfTest, probes []config.Probe) error {
	open := false
	for _, d := range []door{{port: settings.HTTPPort}, {port: settings.HTTPSPort, tls: true}} {
		if !d.find() {
			continue
		}
		open = true
		decided := map[bool]bool{}
		for _, probe := range probes {
			if decided[probe.Executes] {
				continue
			}
			err := a.probe(ctx, d, probe)
			for try := 1; try < probeTries && err != nil && err != errNoTrip && ctx.Err() == nil; try++ {
				time.Sleep(time.Second)
				err = a.probe(ctx, d, probe)
			}
			if err == nil {
				decided[probe.Executes] = true
			} else if err != errNoTrip {
				return fmt.Errorf("%s: %w", probe.CVE, err)
			}
		}
		if len(decided) > 0 {
			return nil
		}
	}
	if !open {
		return fmt.Errorf("the web server does not answer on 127.0.0.1, port %d or %d", settings.HTTPPort, settings.HTTPSPort)
	}
	return errNoTrip
}

// find reports whether the server answers here, and notes whether it wants the PROXY protocol.
func (d *door) find() bool {
	for _, d.proxy = range []bool{false, true} {
		if status, _ := d.send(ownAddress(), []byte("GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")); status != 0 {
			return true
		}
	}
	return false
}

func ownAddress() netip.Addr {
	address := event.SelfTestSources.Addr().As4()
	address[2], address[3] = byte(rand.IntN(256)), byte(1+rand.IntN(254))
	return netip.AddrFrom4(address)
}

// send returns the answer's status, or 0 if there is none.
func (d door) send(from netip.Addr, request []byte) (int, error) {
	dialer := net.Dialer{Timeout: answerWait, LocalAddr: &net.TCPAddr{IP: from.AsSlice()}}
	conn, err := dialer.Dial("tcp", fmt.Sprint("127.0.0.1:", d.port))
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	conn.SetDeadline(time.Now().Add(answerWait))
	if d.proxy {
		fmt.Fprintf(conn, "PROXY TCP4 %s 127.0.0.1 %d %d\r\n", from, conn.LocalAddr().(*net.TCPAddr).Port, d.port)
	}
	var stream io.ReadWriter = conn
	if d.tls {
		// The peer is this node's own server, and the probe is no secret.
		stream = tls.Client(conn, &tls.Config{InsecureSkipVerify: true})
	}
	stream.Write(request)
	response, err := http.ReadResponse(bufio.NewReader(stream), nil)
	if err != nil {
		return 0, nil
	}
	io.CopyN(io.Discard, response.Body, 64<<10)
	return response.StatusCode, nil
}

// probe sends one, and judges it by its answer and by the event log, which is what the monitor relies on.
func (a *Agent) probe(ctx context.Context, d door, probe config.Probe) error {
	from, dropped := ownAddress(), a.log.Dropped()
	a.log.NoteSelfTest(from)
	a.calls.probes.Store(from, true)
	defer a.calls.probes.Delete(from)
	cursor, err := event.End(a.paths.Log)
	if err != nil {
		return err
	}
	var request []byte
	for _, character := range probe.Request {
		request = append(request, byte(character))
	}
	status, err := d.send(from, request)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, eventWait)
	defer cancel()
	for ctx.Err() == nil {
		run, err := a.log.Await(ctx, cursor)
		if err != nil {
			return err
		}
		cursor = run.Cursor
		for line := range bytes.Lines(run.Lines) {
			var e event.Event
			switch {
			case !bytes.Contains(line, []byte(from.String())) || json.Unmarshal(line, &e) != nil || e.Source.IP != from.String():
			case e.Event.Action == event.Refused:
				return fmt.Errorf("the probe got the plain patch (%s)", e.Event.Reason)
			case e.Event.Action == event.Diverted && probe.Status != 0 && status != probe.Status:
				return fmt.Errorf("the decoy answered with status %d, not %d", status, probe.Status)
			case e.Event.Action == event.Diverted:
				return nil
			}
		}
	}
	if a.log.Dropped() > dropped {
		return errors.New("events cannot be written: is the disk full?")
	}
	return errNoTrip
}
