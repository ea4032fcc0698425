package relay

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"syscall"
	"testing"
	"time"

	"honeyfarm/internal/wire"
)

func pair(t *testing.T) (near, far *net.UnixConn) {
	near, file, err := wire.Pair(syscall.SOCK_STREAM)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	conn, _ := net.FileConn(file)
	conn.SetDeadline(time.Now().Add(20 * time.Second))
	t.Cleanup(func() { conn.Close() })
	return near, conn.(*net.UnixConn)
}

func start(ctx context.Context, t *testing.T, relay Relay) (client, clone *net.UnixConn, wait func()) {
	relay.Client, client = pair(t)
	relay.Clone, clone = pair(t)
	done := make(chan struct{})
	go func() { relay.Run(ctx); close(done) }()
	return client, clone, func() {
		select {
		case <-done:
		case <-time.After(20 * time.Second):
			t.Fatal("the relay goes on")
		}
	}
}

func expect(t *testing.T, from io.Reader, want string) {
	t.Helper()
	if got, err := io.ReadAll(from); string(got) != want || err != nil {
		t.Fatalf("got %.50q, %v", got, err)
	}
}

func TestAnAnswerFollowsAHalfClose(t *testing.T) {
	client, clone, wait := start(t.Context(), t, Relay{Idle: time.Hour})
	client.Write([]byte("request"))
	client.CloseWrite()
	expect(t, clone, "request")
	answer := bytes.Repeat([]byte("answer"), 1<<20)
	go func() { clone.Write(answer); clone.Close() }()
	expect(t, client, string(answer))
	wait()
}

func TestAClientThatDoesNotReadHoldsTheCloneBackAndIsDropped(t *testing.T) {
	_, clone, wait := start(t.Context(), t, Relay{Idle: 100 * time.Millisecond})
	if written, err := clone.Write(make([]byte, 64<<20)); written > 4<<20 || err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("the relay took %d bytes: %v", written, err)
	}
	wait()
}

func TestAFilterStopsRequestsButNotTheAnswerOwed(t *testing.T) {
	client, clone, wait := start(t.Context(), t, Relay{Idle: time.Hour, Inbound: func(data []byte) ([]byte, error) {
		return data[:3], errors.New("no more")
	}})
	client.Write([]byte("own, other's"))
	expect(t, clone, "own")
	client.Write([]byte("more"))
	clone.Write([]byte("answer"))
	clone.Close()
	expect(t, client, "answer")
	client.Close()
	wait()
}

func TestTheSessionsEndClosesBothSides(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	client, clone, wait := start(ctx, t, Relay{Idle: time.Hour})
	cancel()
	expect(t, client, "")
	expect(t, clone, "")
	wait()
}
