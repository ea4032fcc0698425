package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"slices"
	"time"

	"honeyfarm/internal/code"
	"honeyfarm/internal/config"
	"honeyfarm/internal/criu"
	"honeyfarm/internal/event"
	"honeyfarm/internal/link"
	"honeyfarm/internal/recording"
	"honeyfarm/internal/relay"
	"honeyfarm/internal/session"
	"honeyfarm/internal/source"
	"honeyfarm/internal/wire"
)

const (
	// maxCalls leaves room for the watches and warm connections of a few thousand web nodes.
	maxCalls      = 32768
	handshakeWait = 5 * time.Second
	// callWait bounds a call up to its relay. Priming over a slow line takes longest.
	callWait = 2 * time.Minute
	// maxImages is more than one traveller has.
	maxImages = 32
)

var errRestoreFailed = errors.New("restore-failed")

// arrivals is what a decoy host needs in order to take clones from web nodes.
type arrivals struct {
	*Agent
	address  string
	listener net.Listener
	ctx      context.Context
	cancel   func()
	cache    *code.Cache
	restorer *criu.Restorer
}

// listenOn makes this node a decoy host at address, or no longer one if that is empty.
func (a *Agent) listenOn(address string, limits config.Limits) error {
	old := a.arrivals
	if old != nil && old.address == address {
		old.cache.SetLimit(int64(limits.CodeCache))
		return nil
	}
	var fresh *arrivals
	if address != "" {
		var err error
		if fresh, err = a.openArrivals(address, limits); err != nil {
			return fmt.Errorf("serve as a decoy host: %w", err)
		}
	}
	if a.arrivals = fresh; old != nil {
		old.cancel()
		old.listener.Close()
		old.restorer.Close()
	}
	return nil
}

func (a *Agent) openArrivals(address string, limits config.Limits) (_ *arrivals, err error) {
	h := &arrivals{Agent: a, address: address}
	if _, err := a.credentials.Expiry(); err != nil {
		return nil, err
	}
	if h.cache, err = code.OpenCache(a.paths.Code, int64(limits.CodeCache)); err != nil {
		return nil, err
	}
	a.checkCRIU(context.Background())
	if h.restorer, err = criu.NewRestorer(a.serverUID, a.serverGID, filepath.Join(a.paths.Run, "empty")); err != nil {
		return nil, err
	}
	if h.listener, err = net.Listen("tcp", address); err != nil {
		h.restorer.Close()
		return nil, err
	}
	h.ctx, h.cancel = context.WithCancel(context.Background())
	go accept(h.listener, maxCalls, h.answerWebNode)
	return h, nil
}

func (h *arrivals) answerWebNode(socket net.Conn) {
	ctx, cancel := context.WithTimeout(h.ctx, handshakeWait)
	conn, err := h.credentials.Answer(ctx, socket)
	if cancel(); err != nil {
		report("a caller was turned away", err)
		return
	}
	// A warm connection waits here until the web node needs it.
	keepOpen := context.AfterFunc(h.ctx, func() { conn.Close() })
	kind, request, err := conn.Next()
	if keepOpen(); err != nil {
		return
	}
	conn.SetDeadline(time.Now().Add(callWait))
	switch kind {
	case link.KindWatch:
		h.watchers.serve(h.ctx, conn)
	case link.KindPrime:
		err = decodeThen(request, func(files []code.File) error { return h.prime(conn, files) })
	case link.KindOffer:
		err = decodeThen(request, func(offer link.Offer) error { return h.host(conn, offer) })
	case link.KindShow:
		err = decodeThen(request, func(id string) error { return h.show(conn, id) })
	default:
		err = fmt.Errorf("%s made the unknown call %d", conn.Peer, kind)
	}
	if err != nil {
		conn.SendBytes(link.KindDecline, []byte(reasonFor(err)))
	}
}

func decodeThen[T any](request []byte, serve func(T) error) error {
	var value T
	if err := json.Unmarshal(request, &value); err != nil {
		return err
	}
	return serve(value)
}

func (h *arrivals) prime(conn *link.Conn, files []code.File) error {
	if err := conn.Send(link.KindAccept, link.Accept{Missing: h.missing(files)}); err != nil {
		return err
	}
	if err := h.receive(conn, nil); err != nil {
		return err
	}
	return conn.SendBytes(link.KindDone, nil)
}

func (h *arrivals) missing(files []code.File) (hashes []string) {
	for _, file := range files {
		if h.cache.Path(file.Hash) == "" && !slices.Contains(hashes, file.Hash) {
			hashes = append(hashes, file.Hash)
		}
	}
	return hashes
}

// receive stores code, and images if there is a folder for them, until the web node is done.
func (h *arrivals) receive(conn *link.Conn, images *criu.Images) error {
	for range code.MaxFiles + maxImages {
		kind, header, err := conn.Next()
		if err != nil || kind == link.KindDone {
			return err
		}
		if err := decodeThen(header, func(file link.Attachment) error {
			switch {
			case kind == link.KindCode:
				return h.cache.Add(code.File{Hash: file.Name, Size: file.Size}, conn)
			case kind == link.KindImage && images != nil:
				return images.Add(file.Name, file.Size, conn)
			}
			return fmt.Errorf("%s sent frame %d among its files", conn.Peer, kind)
		}); err != nil {
			return err
		}
	}
	return fmt.Errorf("%s sent too many files", conn.Peer)
}

// host restores a traveller into its source's decoy, and relays between it and the web node.
func (h *arrivals) host(conn *link.Conn, offer link.Offer) error {
	attack, limits := offer.Attack, h.config.Load().Limits
	if !attack.Source.IsValid() || !wire.ValidID(attack.ID) || !wire.ValidCVE(attack.CVE) || len(offer.Code) > code.MaxFiles {
		return fmt.Errorf("%s made an offer that names no attack", conn.Peer)
	}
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
	conn.SetDeadline(time.Time{})
	conn.SendBytes(link.KindDone, nil)
	resident.attend(attack.Script, 0, func(again wire.Message) error { return conn.SendBytes(link.KindAgain, again.Encode()) })

	e := event.OfAttack(attack)
	e.Event.ID, e.Event.Kind, e.Event.Action, e.Event.Reason = event.NewID(), "event", event.Hosted, ""
	e.Honeyfarm.Attack, e.Honeyfarm.WebNode = attack.ID, conn.Peer
	s.Emit(e)
	h.counts.add("")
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
	paths := map[string]string{}
	for _, mapping := range mappings {
		paths[mapping.Key] = h.cache.Path(mapping.Hash)
	}
	clone, err := berth.Restore(images, paths)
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

// show sends the events of a session's recording.
func (h *arrivals) show(conn *link.Conn, id string) error {
	h.store.Flush()
	if _, err := recording.ReadSummary(h.paths.Sessions, id); errors.Is(err, recording.ErrNotFound) {
		return link.Declined("no-such-session")
	}
	entries, err := recording.ReadEntries(h.paths.Sessions, id)
	if err != nil {
		return err
	}
	err = conn.SendBytes(link.KindAccept, nil)
	for _, entry := range entries {
		if entry.Event != nil && err == nil {
			err = json.NewEncoder(conn).Encode(entry.Event)
		}
	}
	return errors.Join(err, conn.CloseWrite())
}
