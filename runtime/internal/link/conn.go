package link

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"honeyfarm/internal/wire"
)

const (
	// maxFrame is the most that a peer can make its reader allocate.
	maxFrame   = 256 << 10
	headerSize = 5
)

var frames = sync.Pool{New: func() any { return new([headerSize + maxFrame]byte) }}

// Conn carries frames: a kind, a little-endian 32-bit length, and that many bytes.
// Read and Write use data frames, so it is also a stream. One goroutine may read while others write.
type Conn struct {
	// Peer is the name in the other side's certificate.
	Peer string
	// Again, if set, takes the AGAIN messages among a stream's frames. Its error ends the stream.
	Again func(wire.Message) error

	stream  io.ReadWriter
	socket  *corked
	writing sync.Mutex
	unread  int // of the current data frame
	ended   bool
}

// corked gathers the TLS records of a frame into one write.
type corked struct {
	net.Conn
	mu       sync.Mutex
	gathered *[]byte
}

var gatherings = sync.Pool{New: func() any { return new([]byte) }}

func (c *corked) Write(data []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.gathered == nil {
		return c.Conn.Write(data)
	}
	*c.gathered = append(*c.gathered, data...)
	return len(data), nil
}

func (c *corked) gather(write func() error) error {
	buffer := gatherings.Get().(*[]byte)
	defer gatherings.Put(buffer)
	c.mu.Lock()
	*buffer, c.gathered = (*buffer)[:0], buffer
	c.mu.Unlock()
	err := write()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.gathered = nil; err == nil {
		_, err = c.Conn.Write(*buffer)
	}
	return err
}

// SetDeadline bounds reads and writes.
func (c *Conn) SetDeadline(deadline time.Time) { c.socket.SetDeadline(deadline) }

// Close never waits for the peer.
func (c *Conn) Close() error { return c.socket.Close() }

// send writes a frame whose payload of this size is read from content.
func (c *Conn) send(kind Kind, size int, fill func(payload []byte) error) error {
	if size > maxFrame {
		return fmt.Errorf("a frame of %d bytes is longer than %d", size, maxFrame)
	}
	buffer := frames.Get().(*[headerSize + maxFrame]byte)
	defer frames.Put(buffer)
	frame := buffer[:headerSize+size]
	frame[0] = byte(kind)
	binary.LittleEndian.PutUint32(frame[1:], uint32(size))
	if err := fill(frame[headerSize:]); err != nil {
		return err
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	return c.socket.gather(func() error {
		_, err := c.stream.Write(frame)
		return err
	})
}

// SendBytes writes one frame.
func (c *Conn) SendBytes(kind Kind, payload []byte) error {
	return c.send(kind, len(payload), func(into []byte) error {
		copy(into, payload)
		return nil
	})
}

// Send writes one frame that holds a value as JSON.
func (c *Conn) Send(kind Kind, value any) error {
	payload, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return c.SendBytes(kind, payload)
}

// Attach sends a file.
func (c *Conn) Attach(kind Kind, name string, content *io.SectionReader) error {
	err := c.Send(kind, Attachment{name, content.Size()})
	for left := content.Size(); left > 0 && err == nil; left -= maxFrame {
		err = c.send(KindData, int(min(left, maxFrame)), func(into []byte) error {
			_, err := io.ReadFull(content, into)
			return err
		})
	}
	return err
}

func (c *Conn) header() (Kind, int, error) {
	if c.unread > 0 {
		return 0, 0, errors.New("the peer sent more data than it announced")
	}
	var header [headerSize]byte
	if _, err := io.ReadFull(c.stream, header[:]); err != nil {
		return 0, 0, err
	}
	size := binary.LittleEndian.Uint32(header[1:])
	if size > maxFrame {
		return 0, 0, fmt.Errorf("the peer sent a frame of %d bytes, which is more than %d", size, maxFrame)
	}
	return Kind(header[0]), int(size), nil
}

func (c *Conn) payload(size int) ([]byte, error) {
	payload := make([]byte, size)
	_, err := io.ReadFull(c.stream, payload)
	return payload, err
}

// Next reads one frame.
func (c *Conn) Next() (Kind, []byte, error) {
	kind, size, err := c.header()
	if err != nil {
		return 0, nil, err
	}
	payload, err := c.payload(size)
	return kind, payload, err
}

// Expect reads a frame of this kind into value, which may be nil. A refusal comes back as Declined.
func (c *Conn) Expect(kind Kind, value any) error {
	got, payload, err := c.Next()
	switch {
	case err != nil:
		return err
	case got == KindDecline && wire.IsRefusal(string(payload)):
		return Declined(payload)
	case got != kind:
		return fmt.Errorf("the peer sent frame %d in place of %d", got, kind)
	case value == nil:
		return nil
	}
	return json.Unmarshal(payload, value)
}

// Read returns io.EOF only where the peer has ended the stream, not where the connection broke.
func (c *Conn) Read(into []byte) (int, error) {
	for c.unread == 0 {
		if c.ended {
			return 0, io.EOF
		}
		if err := c.advance(); err != nil {
			return 0, unexpected(err)
		}
	}
	size, err := c.stream.Read(into[:min(len(into), c.unread)])
	c.unread -= size
	return size, unexpected(err)
}

func unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (c *Conn) advance() error {
	kind, size, err := c.header()
	switch {
	case err != nil:
		return err
	case kind == KindData && size > 0:
		c.unread = size
	case kind == KindEnd && size == 0:
		c.ended = true
	case kind == KindAgain && c.Again != nil:
		payload, err := c.payload(size)
		if err != nil {
			return err
		}
		message, err := wire.Decode(payload)
		if err != nil {
			return err
		}
		return c.Again(message)
	default:
		return fmt.Errorf("the peer sent frame %d of %d bytes within a stream", kind, size)
	}
	return nil
}

func (c *Conn) Write(data []byte) (written int, err error) {
	for written < len(data) {
		piece := data[written:min(len(data), written+maxFrame)]
		if err := c.SendBytes(KindData, piece); err != nil {
			return written, err
		}
		written += len(piece)
	}
	return written, nil
}

// CloseWrite ends the stream in this direction.
func (c *Conn) CloseWrite() error { return c.SendBytes(KindEnd, nil) }
