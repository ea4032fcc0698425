package agent

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"honeyfarm/internal/decoy"
	"honeyfarm/internal/session"
	"honeyfarm/internal/wire"
)

// settleDelay lets a clone that starts no program answer first. Moving it into the decoy's cgroups
// takes milliseconds and holds up every fork on the node; most clones have gone by then.
const settleDelay = 5 * time.Millisecond

// resident is a clone inside a decoy. Reading and writing go to its stand-in for the client's socket.
type resident struct {
	*net.UnixConn
	control  wire.Conn
	decoy    session.Decoy
	executes bool
	entered  wire.Packet
	attended sync.WaitGroup
}

// enter sends a clone or a restored traveller into a decoy, with request waiting for it there.
func enter(into session.Decoy, clone wire.Conn, executes bool, request []byte, deadline time.Time) (_ *resident, err error) {
	near, standIn, err := wire.Pair(unix.SOCK_STREAM)
	if err != nil {
		return nil, err
	}
	defer standIn.Close()
	defer func() {
		if err != nil {
			near.Close()
		}
	}()
	message := wire.New(wire.Enter, wire.Number(wire.TagUID, decoy.UID), wire.Number(wire.TagGID, decoy.GID),
		wire.Field{Tag: wire.TagFilter, Value: decoy.Filter(executes)})
	if executes {
		message.Fields = append(message.Fields, wire.Number(wire.TagExecutes, 1))
	}
	if err := clone.Send(message, append([]*os.File{standIn}, into.Namespaces()...)...); err != nil {
		return nil, fmt.Errorf("send ENTER: %w", err)
	}
	// The socket's buffer takes a whole message. If the write fails, the clone has gone, and Expect says so.
	near.SetWriteDeadline(deadline)
	near.Write(request)
	near.SetWriteDeadline(time.Time{})
	entered, err := clone.Expect(wire.Entered, deadline)
	if err != nil {
		return nil, err
	}
	return &resident{UnixConn: near, control: clone, decoy: into, executes: executes, entered: entered}, nil
}

// attend settles the clone after a delay and answers its messages, in the background until Close.
// A clone that cannot be settled, or whose report again rejects, loses its connection.
func (r *resident) attend(script string, delay time.Duration, again func(wire.Message) error) {
	r.attended.Go(func() {
		if err := r.converse(script, delay, again); err != nil {
			report("a clone was cut off", err)
			r.UnixConn.Close()
			r.control.Close()
		}
	})
}

func (r *resident) converse(script string, delay time.Duration, again func(wire.Message) error) error {
	if r.executes && r.entered.File == nil {
		return errors.New("ENTERED lacks the seccomp listener, so commands would go unrecorded")
	}
	time.Sleep(delay)
	if err := r.decoy.Settle(r.entered.PID, r.entered.File); err != nil {
		return fmt.Errorf("settle the clone: %w", err)
	}
	r.provide(script)
	for {
		packet, err := r.control.Receive()
		if errors.Is(err, unix.ECONNRESET) {
			continue // the clone left SETTLED unread; what it sent before is still queued
		} else if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		packet.Discard()
		if packet.Kind != wire.Again {
			return fmt.Errorf("got %v in place of AGAIN", packet.Kind)
		}
		if err := again(packet.Message); err != nil {
			return err
		}
		if script := packet.Text(wire.TagScript); script != "" {
			r.provide(script)
		}
	}
}

// provide puts a script in place, if the clone may run one, and tells the clone to go on.
func (r *resident) provide(script string) {
	if script != "" && r.executes {
		report("a script was not provided", r.decoy.Provide(script))
	}
	r.control.SetWriteDeadline(time.Now().Add(stepWait))
	r.control.Send(wire.New(wire.Settled))
}

// hearOut takes no more messages from the clone, and waits until those that it has sent are dealt with.
func (r *resident) hearOut() {
	r.control.CloseRead()
	r.attended.Wait()
}

// Close hangs up on the clone.
func (r *resident) Close() error {
	defer r.hearOut()
	return r.UnixConn.Close()
}
