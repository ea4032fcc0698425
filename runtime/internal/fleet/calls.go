package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"time"

	"honeyfarm/internal/code"
	"honeyfarm/internal/config"
	"honeyfarm/internal/event"
	"honeyfarm/internal/link"
	"honeyfarm/internal/wire"
)

const (
	primeWait = 2 * time.Minute
	// primePause keeps a host that cannot store code from being sent it over and over.
	primePause = 10 * time.Second
	showWait   = 5 * time.Second
	// maxShown and maxShownEvents bound what a host may say about one session.
	maxShown       = 32 << 20
	maxShownEvents = 50_000
)

// Prime sends this code, in the background, to each host that is not known to have it.
func (f *Fleet) Prime(files []code.File) {
	for _, h := range f.Hosts() {
		h.mu.Lock()
		if h.trouble == "" && !h.priming && len(files) > 0 && !slices.Equal(h.primed, files) {
			h.priming, h.primed = true, nil
			go h.primeOnce(files)
		}
		h.mu.Unlock()
	}
}

func (h *Host) primeOnce(files []code.File) {
	if err := h.prime(files); err != nil {
		slog.Warn("a decoy host did not take the servers' code", "host", h.Name, "error", err)
		files = nil
		time.Sleep(primePause)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.priming, h.primed = false, files
}

func (h *Host) prime(files []code.File) error {
	conn, accept, err := h.open(time.Now().Add(silence), link.KindPrime, files)
	if err != nil {
		return err
	}
	defer conn.Close()
	conn.SetDeadline(time.Now().Add(primeWait))
	if err := errors.Join(h.supply(conn, files, accept.Missing), conn.SendBytes(link.KindDone, nil)); err != nil {
		return err
	}
	return conn.Expect(link.KindDone, nil)
}

// Visit is an offer that a decoy host has accepted.
type Visit struct {
	*link.Conn
	// Session and Remaining are checked and bounded.
	Session   string
	Remaining time.Duration

	host    *Host
	offered []code.File
	missing []string
}

// Offer asks the host for a place for a traveller.
func (h *Host) Offer(deadline time.Time, offer link.Offer) (*Visit, error) {
	conn, accept, err := h.open(deadline, link.KindOffer, offer)
	if err == nil && !wire.ValidID(accept.Session) {
		conn.Close()
		err = fmt.Errorf("it names the session %.40q", accept.Session)
	}
	if err != nil {
		if !errors.As(err, new(link.Declined)) {
			h.suspect(err)
		}
		return nil, err
	}
	visit := &Visit{Conn: conn, Session: accept.Session, Remaining: min(accept.Remaining, config.MaxTimeout), host: h, missing: accept.Missing}
	for _, mapping := range offer.Code {
		visit.offered = append(visit.offered, mapping.File)
	}
	if len(accept.Missing) > 0 {
		// It has lost some, and this visit may not last long enough to make up for that.
		h.mu.Lock()
		h.primed = nil
		h.mu.Unlock()
	}
	return visit, nil
}

// SupplyCode sends the code that the host lacks.
func (v *Visit) SupplyCode() error { return v.host.supply(v.Conn, v.offered, v.missing) }

// AttachImage sends one of the traveller's images.
func (v *Visit) AttachImage(name string, content *io.SectionReader) error {
	return v.Attach(link.KindImage, name, content)
}

// observed are the actions that only a decoy host can know of. It is believed about no others.
var observed = []string{event.CommandRun, event.NameLookedUp, event.ConnectionAttempted, event.FileLeft, event.LimitReached}

// Observations fetches what a decoy host saw a session do.
func Observations(ctx context.Context, credentials link.Credentials, host config.DecoyHost, session string) ([]*event.Event, error) {
	ctx, cancel := context.WithTimeout(ctx, showWait)
	defer cancel()
	conn, err := credentials.Dial(ctx, host.Name, host.Address)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	conn.SetDeadline(time.Now().Add(showWait))
	if err := conn.Send(link.KindShow, session); err != nil {
		return nil, err
	}
	if err := conn.Expect(link.KindAccept, nil); err != nil {
		return nil, err
	}
	var events []*event.Event
	stream := json.NewDecoder(io.LimitReader(conn, maxShown))
	for range maxShownEvents {
		e := new(event.Event)
		if err := stream.Decode(e); errors.Is(err, io.EOF) {
			return events, nil
		} else if err != nil {
			return events, err
		}
		if slices.Contains(observed, e.Event.Action) {
			e.Host.Name, e.Honeyfarm.Session = host.Name, session
			events = append(events, e)
		}
	}
	return events, fmt.Errorf("it sent more than %d events", maxShownEvents)
}
