package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"honeyfarm/internal/code"
	"honeyfarm/internal/config"
	"honeyfarm/internal/criu"
	"honeyfarm/internal/event"
	"honeyfarm/internal/link"
	"honeyfarm/internal/relay"
	"honeyfarm/internal/session"
	"honeyfarm/internal/source"
	"honeyfarm/internal/wire"
)

var errRestoreFailed = errors.New("restore-failed")

// host restores a traveller into its source's decoy, and relays between it and the web node.
func (h *arrivals) host(conn *link.Conn, offer link.Offer) error {
	attack, limits := offer.Attack, h.config.Load().Limits
	if !attack.Source.IsValid() || !wire.ValidID(attack.ID) || !wire.ValidCVE(attack.CVE) || len(offer.Code) > code.MaxFiles {
		return fmt.Errorf("%s made an offer that names no attack", conn.Peer)
	}
	if offer.SelfTest {
		h.log.NoteSelfTest(attack.Source.Addr())
	}
	select {
	case h.berths <- struct{}{}:
	default:
		return errBusy
	}
	vacate := sync.OnceFunc(func() { <-h.berths })
	defer vacate()
	conn.SetDeadline(time.Now().Add(config.MaxWait))
	key := session.Key{Source: source.Of(attack.Source.Addr()), Placement: config.Remote}
	s, err := h.sessions.Join(key, "", min(offer.Timeout, config.MaxTimeout), limits)
	if err != nil {
		return err
	}
	defer s.Leave()
	defer context.AfterFunc(s.Context(), func() { conn.Close() })()
	files := make([]code.File, len(offer.Code))
	for i, mapping := range offer.Code {
		files[i] = mapping.File
	}
	if err := conn.Send(link.KindAccept, link.Accept{Session: s.ID, Remaining: time.Until(s.Deadline), Missing: h.missing(files)}); err != nil {
		return err
	}

	// The web node is still dumping, so these steps cost no time.
	berth, err := h.restorer.Berth(s.Decoy.Admit)
	if err != nil {
		return err
	}
	defer berth.Close()
	s.Named.Do(func() { report("a decoy was not named", s.Decoy.SetHostname(offer.Hostname)) })
	clone, err := h.restore(conn, berth, offer.Code)
	if err != nil {
		return err
	}
	resident, err := enter(s.Decoy, clone, true, nil, time.Now().Add(stepWait))
	if err != nil {
		return err
	}
	vacate()
	conn.SetDeadline(time.Time{})
	if err := conn.SendBytes(link.KindDone, nil); err != nil {
		resident.entered.Discard()
		return errors.Join(err, resident.Close())
	}
	resident.attend(attack.Script, 0, func(again wire.Message) error { return conn.SendBytes(link.KindAgain, again.Encode()) })

	e := event.OfAttack(attack)
	e.Event.ID, e.Event.Kind, e.Event.Action, e.Event.Reason = event.NewID(), "event", event.Hosted, ""
	e.Honeyfarm.Attack, e.Honeyfarm.WebNode = attack.ID, conn.Peer
	s.Emit(e)
	h.count(attack)
	relay.Relay{Client: conn, Clone: reporting{resident}, Idle: limits.Idle.Duration}.Run(s.Context())
	return nil
}

func (h *arrivals) restore(conn *link.Conn, berth *criu.Berth, mappings []code.Mapping) (wire.Conn, error) {
	images, err := h.memory.NewImages()
	if err != nil {
		return wire.Conn{}, err
	}
	defer time.AfterFunc(settleDelay, images.Discard)
	if err := h.receive(conn, images); err != nil {
		return wire.Conn{}, err
	}
	hashes := map[string]string{}
	for _, mapping := range mappings {
		if h.cache.Has(mapping.Hash) {
			hashes[mapping.Key] = mapping.Hash
		}
	}
	clone, err := berth.Restore(images, hashes)
	if err != nil {
		report("a traveller was not restored", fmt.Errorf("from %s: %w", conn.Peer, err))
		return wire.Conn{}, errRestoreFailed
	}
	return clone, nil
}

// reporting passes on all of a clone's AGAIN messages before the end of its answers,
// after which the web node reads no more.
type reporting struct{ *resident }

func (r reporting) Read(into []byte) (int, error) {
	size, err := r.resident.Read(into)
	if errors.Is(err, io.EOF) {
		r.hearOut()
	}
	return size, err
}
