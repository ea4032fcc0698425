package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Conn is a SOCK_SEQPACKET connection to a clone.
type Conn struct{ *net.UnixConn }

// Packet is a received message and what the kernel attached to it.
type Packet struct {
	Message
	// PID is the sender, once PassCredentials has been called.
	PID int
	// File is the descriptor that came with the message, or nil. The receiver closes it.
	File *os.File
}

// Discard closes the packet's descriptor, if it has one.
func (p Packet) Discard() {
	if p.File != nil {
		p.File.Close()
	}
}

var buffers = sync.Pool{New: func() any { return new([MaxSize]byte) }}

// Pair makes two connected Unix sockets: ours, and a blocking one to hand to a clone.
func Pair(socketType int) (*net.UnixConn, *os.File, error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, socketType|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, fmt.Errorf("make a socket pair: %w", err)
	}
	near, far := os.NewFile(uintptr(fds[0]), "near"), os.NewFile(uintptr(fds[1]), "far")
	defer near.Close()
	conn, err := net.FileConn(near)
	if err != nil {
		far.Close()
		return nil, nil, fmt.Errorf("make a socket pair: %w", err)
	}
	return conn.(*net.UnixConn), far, nil
}

// NewConn makes a connection whose packets name their sender, and the end for a traveller.
func NewConn() (Conn, *os.File, error) {
	near, far, err := Pair(unix.SOCK_SEQPACKET)
	if err != nil {
		return Conn{}, nil, err
	}
	conn := Conn{near}
	if err := conn.PassCredentials(); err != nil {
		return Conn{}, nil, errors.Join(err, near.Close(), far.Close())
	}
	return conn, far, nil
}

// PassCredentials makes later packets name their sender.
func (c Conn) PassCredentials() error {
	raw, err := c.SyscallConn()
	if err != nil {
		return err
	}
	controlErr := raw.Control(func(fd uintptr) {
		err = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_PASSCRED, 1)
	})
	return errors.Join(controlErr, err)
}

// Send sends a message with these descriptors, which stay open.
func (c Conn) Send(message Message, files ...*os.File) error {
	var rights []byte
	if len(files) > 0 {
		fds := make([]int, len(files))
		for i, file := range files {
			fds[i] = int(file.Fd())
		}
		rights = unix.UnixRights(fds...)
	}
	_, _, err := c.WriteMsgUnix(message.Encode(), rights, nil)
	return err
}

// Receive waits for the next message. It returns io.EOF once the peer has gone.
func (c Conn) Receive() (Packet, error) {
	raw, err := c.SyscallConn()
	if err != nil {
		return Packet{}, err
	}
	var (
		data                []byte
		size, oobSize, flag int
	)
	oob := make([]byte, unix.CmsgSpace(unix.SizeofUcred)+unix.CmsgSpace(4))
	// The buffer is held only during the call, so a quiet clone costs no memory.
	waitErr := raw.Read(func(fd uintptr) bool {
		buffer := buffers.Get().(*[MaxSize]byte)
		defer buffers.Put(buffer)
		size, oobSize, flag, _, err = unix.Recvmsg(int(fd), buffer[:], oob, unix.MSG_CMSG_CLOEXEC|unix.MSG_DONTWAIT)
		if err == nil {
			data = bytes.Clone(buffer[:size])
		}
		return err != syscall.EAGAIN
	})
	if waitErr != nil {
		return Packet{}, waitErr
	}
	if err != nil {
		return Packet{}, os.NewSyscallError("recvmsg", err)
	}
	packet := attachments(oob[:oobSize])
	switch {
	case size == 0:
		err = io.EOF
	case flag&unix.MSG_TRUNC != 0:
		err = fmt.Errorf("the message is longer than %d bytes", MaxSize)
	default:
		packet.Message, err = Decode(data)
	}
	if err != nil {
		packet.Discard()
		return Packet{}, err
	}
	return packet, nil
}

// attachments keeps the sender's pid and the first descriptor, and closes any other.
func attachments(oob []byte) (packet Packet) {
	messages, _ := unix.ParseSocketControlMessage(oob)
	for i := range messages {
		if credentials, err := unix.ParseUnixCredentials(&messages[i]); err == nil {
			packet.PID = int(credentials.Pid)
		}
		fds, _ := unix.ParseUnixRights(&messages[i])
		for _, fd := range fds {
			if packet.File == nil {
				packet.File = os.NewFile(uintptr(fd), "received")
			} else {
				unix.Close(fd)
			}
		}
	}
	return packet
}

// Expect waits until the deadline for a message of this kind. Giving up is atomic: the peer's
// send either fails or is returned here, so both sides agree on whether the step took place.
func (c Conn) Expect(kind Kind, deadline time.Time) (Packet, error) {
	c.SetReadDeadline(deadline)
	packet, err := c.Receive()
	c.SetReadDeadline(time.Time{})
	if errors.Is(err, os.ErrDeadlineExceeded) {
		c.CloseRead()
		if late, lateErr := c.Receive(); lateErr == nil {
			packet, err = late, nil
		}
	}
	if err != nil {
		return Packet{}, fmt.Errorf("wait for %v: %w", kind, err)
	}
	if packet.Kind != kind {
		packet.Discard()
		return Packet{}, fmt.Errorf("got %v in place of %v", packet.Kind, kind)
	}
	return packet, nil
}
