package keys

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	idleMax      = 64
	probeEvery   = 200 * time.Millisecond
	askNextAfter = 500 * time.Millisecond
	// A host that only restarts, to take a new node or certificate, must cost no handshake.
	restartTakes = time.Second
)

type keyHost struct {
	name, address string
	config        *tls.Config
	idle          chan net.Conn
	down          atomic.Bool
}

// Hosts signs through key hosts, each given as NAME=ADDRESS:PORT, in order of preference.
//
// A server's worker waits for the answer. So a host that has failed gets no request until a probe finds it back.
func Hosts(ctx context.Context, credentials Credentials, given []string) (Signer, error) {
	var hosts []*keyHost
	for _, each := range given {
		name, address, _ := strings.Cut(each, "=")
		if _, _, err := net.SplitHostPort(address); err != nil {
			return nil, fmt.Errorf("write the key host %q as NAME=ADDRESS:PORT", each)
		}
		hosts = append(hosts, &keyHost{name: name, address: address, config: credentials.config(name), idle: make(chan net.Conn, idleMax)})
	}
	return func(request []byte) ([]byte, error) { return firstSignature(ctx, hosts, request) }, nil
}

// firstSignature turns to the next host when one refuses, fails or is slow.
func firstSignature(ctx context.Context, hosts []*keyHost, request []byte) ([]byte, error) {
	// Calls may outlive this one, and with it the caller's buffer.
	request = append([]byte(nil), request...)
	deadline := time.Now().Add(patience)
	answers := make(chan []byte, len(hosts))
	var refusal []byte
	for waiting := 0; len(hosts) > 0 || waiting > 0; {
		var slow <-chan time.Time
		if len(hosts) > 0 {
			host := hosts[0]
			if hosts = hosts[1:]; host.down.Load() {
				continue
			}
			waiting++
			slow = time.After(askNextAfter)
			go func() { answers <- host.answer(ctx, request, deadline) }()
		}
		select {
		case <-slow:
		case answer := <-answers:
			if waiting--; answer != nil && answer[0] == signed {
				return answer, nil
			} else if answer != nil {
				refusal = answer
			}
		}
	}
	if refusal == nil {
		return nil, errors.New("no key host answers")
	}
	return refusal, nil
}

// answer returns nil if the host has failed.
func (h *keyHost) answer(ctx context.Context, request []byte, deadline time.Time) []byte {
	answer, err := h.ask(ctx, request, deadline)
	if err != nil && h.down.CompareAndSwap(false, true) {
		slog.Error("a key host does not answer", "host", h.name, "error", err)
		go h.awaitReturn(ctx)
	}
	return answer
}

func (h *keyHost) awaitReturn(ctx context.Context) {
	for ctx.Err() == nil {
		// A working service calls this malformed. The host answers `failed` for one that is not there.
		if answer, err := h.ask(ctx, []byte{0}, time.Now().Add(patience)); err == nil && answer[0] != failed {
			slog.Info("a key host is back", "host", h.name)
			h.down.Store(false)
			return
		}
		time.Sleep(probeEvery)
	}
}

func (h *keyHost) ask(ctx context.Context, request []byte, deadline time.Time) ([]byte, error) {
	// Idle connections are dead once the host has restarted.
	for len(h.idle) > 0 && time.Now().Before(deadline) {
		select {
		case conn := <-h.idle:
			if answer, err := h.exchange(conn, request, deadline); err == nil {
				return answer, nil
			}
		default:
		}
	}
	dialer := tls.Dialer{NetDialer: &net.Dialer{Deadline: deadline}, Config: h.config}
	conn, err := dialer.DialContext(ctx, "tcp", h.address)
	for time.Until(deadline) > patience-restartTakes && errors.Is(err, syscall.ECONNREFUSED) {
		time.Sleep(20 * time.Millisecond)
		conn, err = dialer.DialContext(ctx, "tcp", h.address)
	}
	if err != nil {
		return nil, err
	}
	return h.exchange(conn, request, deadline)
}

func (h *keyHost) exchange(conn net.Conn, request []byte, deadline time.Time) (answer []byte, err error) {
	conn.SetDeadline(deadline)
	if err = writeFrame(conn, request); err == nil {
		answer, err = readFrame(conn)
	}
	if err != nil {
		conn.(*tls.Conn).NetConn().Close()
		return nil, err
	}
	select {
	case h.idle <- conn:
	default:
		conn.Close()
	}
	return answer, nil
}
