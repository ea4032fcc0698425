// Package relay carries bytes between a client and its clone, so that the decoy never holds the real socket.
package relay

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"
)

// linger is how long a client may go on sending after the last answer. Closing on unread bytes
// would reset the connection, and could take that answer with it.
const linger = 2 * time.Second

// Stream is a connection whose two directions end separately.
type Stream interface {
	io.ReadWriteCloser
	CloseWrite() error
}

// Filter sees the bytes of one direction and returns those that go on. An error ends that direction after them.
type Filter func(data []byte) ([]byte, error)

// Relay joins two streams. It holds one buffer each way, so a slow reader slows its writer down.
type Relay struct {
	Client, Clone     Stream
	Inbound, Outbound Filter
	// Idle ends a connection on which no byte moves for so long.
	Idle time.Duration
}

var buffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// Run relays until both directions have ended or ctx does, and closes both streams.
func (r Relay) Run(ctx context.Context) {
	hangUp := func() {
		r.Client.Close()
		r.Clone.Close()
	}
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()
	idle := time.AfterFunc(r.Idle, hangUp)
	defer idle.Stop()
	moved := func() { idle.Reset(r.Idle) }

	inboundDone := make(chan struct{})
	go func() {
		defer close(inboundDone)
		readErr := pump(r.Clone, r.Client, r.Inbound, moved)
		r.Clone.CloseWrite()
		if readErr == nil {
			_, readErr = io.Copy(io.Discard, r.Client)
		}
		if readErr != nil && !errors.Is(readErr, io.EOF) {
			hangUp()
		}
	}()
	pump(r.Client, r.Clone, r.Outbound, moved)
	r.Client.CloseWrite()
	defer time.AfterFunc(linger, hangUp).Stop()
	<-inboundDone
}

// pump copies until reading fails, and returns that error, or until the filter or the write does, and returns nil.
func pump(to io.Writer, from io.Reader, filter Filter, moved func()) error {
	buffer := buffers.Get().(*[32 << 10]byte)
	defer buffers.Put(buffer)
	for {
		size, readErr := from.Read(buffer[:])
		data := buffer[:size]
		var stop error
		if size > 0 && filter != nil {
			data, stop = filter(data)
		}
		if len(data) > 0 {
			if _, err := to.Write(data); err != nil {
				return nil
			}
			moved()
		}
		if stop != nil || readErr != nil {
			return readErr
		}
	}
}
