// Package keys carries signing requests to a key service: from a web node to its key hosts, and from OpenSSH.
// It never sees a private key. runtime/keys/protocol.h has the messages.
package keys

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"time"
)

const (
	version     = 1
	claimSize   = 1 + 32 + 32
	handleSize  = claimSize + 32
	digestSize  = 30
	requestMax  = claimSize + 1 + digestSize + 32768
	answerMax   = 1 + 2048
	handleLabel = "HONEYFARM KEY HANDLE"
	// patience is less than the provider's, so that a server hears why there is no signature.
	patience = 2500 * time.Millisecond
)

// An answer's first byte.
const (
	signed      = 0
	failed      = 3
	unreachable = 4
)

// Signer answers one request.
type Signer func(request []byte) (answer []byte, err error)

// Service is the key service that listens on this socket.
func Service(socket string, listener uint32) Signer {
	ask := func(request []byte, deadline time.Time) ([]byte, error) {
		conn, err := net.DialUnix("unixpacket", nil, &net.UnixAddr{Name: socket})
		if err != nil {
			return nil, err
		}
		defer conn.Close()
		if uid, err := peerOf(conn); err != nil || uid != listener {
			return nil, errors.New("a stranger listens on " + socket)
		}
		conn.SetDeadline(deadline)
		if _, err := conn.Write(request); err != nil {
			return nil, err
		}
		answer := make([]byte, answerMax)
		size, err := conn.Read(answer)
		return answer[:size], err
	}
	return func(request []byte) ([]byte, error) {
		deadline := time.Now().Add(patience)
		answer, err := ask(request, deadline)
		if err != nil && time.Now().Before(deadline) {
			// A service that dies drops the calls that it had taken.
			return ask(request, deadline)
		}
		return answer, err
	}
}

// Between machines, each message follows its length in 16 bits.
func writeFrame(to io.Writer, message []byte) error {
	_, err := to.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(message))), message...))
	return err
}

func readFrame(from io.Reader) ([]byte, error) {
	var size uint16
	if err := binary.Read(from, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	if size == 0 || size > requestMax {
		return nil, errors.New("a message is empty or too long")
	}
	message := make([]byte, size)
	_, err := io.ReadFull(from, message)
	return message, err
}
