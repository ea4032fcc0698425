package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"runtime"
	"slices"
	"time"

	"honeyfarm/internal/code"
	"honeyfarm/internal/config"
	"honeyfarm/internal/criu"
	"honeyfarm/internal/link"
	"honeyfarm/internal/recording"
)

const (
	// maxCalls leaves room for the watches and warm connections of a few thousand web nodes.
	maxCalls      = 32768
	handshakeWait = 5 * time.Second
	// callWait leaves time for priming over a slow line.
	callWait = 2 * time.Minute
	// maxImages is more than one traveller has.
	maxImages = 32
)

// arrivals is what a decoy host needs in order to take clones from web nodes.
type arrivals struct {
	*Agent
	address  string
	listener net.Listener
	ctx      context.Context
	cancel   func()
	cache    *code.Cache
	restorer *criu.Restorer
	// berths bounds the restores that all web nodes together have under way.
	berths chan struct{}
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
	h := &arrivals{Agent: a, address: address, berths: make(chan struct{}, 4*runtime.NumCPU())}
	if _, err := a.credentials.Expiry(); err != nil {
		return nil, err
	}
	if h.cache, err = code.OpenCache(a.paths.Code, int64(limits.CodeCache)); err != nil {
		return nil, err
	}
	a.checkCRIU(context.Background())
	if h.restorer, err = criu.NewRestorer(a.serverUID, a.serverGID, a.paths.Code); err != nil {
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
		if !h.cache.Has(file.Hash) && !slices.Contains(hashes, file.Hash) {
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
