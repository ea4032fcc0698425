package link

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"testing"

	"honeyfarm/internal/wire"
)

type tape struct {
	net.Conn
	buffer *bytes.Buffer
}

func (t tape) Read(data []byte) (int, error)  { return t.buffer.Read(data) }
func (t tape) Write(data []byte) (int, error) { return t.buffer.Write(data) }

// loop reads what it writes, after these bytes.
func loop(data []byte) (*Conn, *bytes.Buffer) {
	buffer := bytes.NewBuffer(data)
	socket := &corked{Conn: tape{buffer: buffer}}
	return &Conn{stream: socket, socket: socket}, buffer
}

func TestRandomStreamsArriveWholeAndACutOneIsNoEnd(t *testing.T) {
	random := rand.NewChaCha8([32]byte{5})
	sizes := rand.New(random)
	for range 40 {
		conn, buffer := loop(nil)
		var want []byte
		pieces, agains := sizes.IntN(5), 0
		for range pieces {
			piece := make([]byte, sizes.IntN(3*maxFrame))
			random.Read(piece)
			want = append(want, piece...)
			conn.Write(piece)
			conn.SendBytes(KindAgain, wire.New(wire.Again).Encode())
		}
		conn.CloseWrite()
		cut, _ := loop(buffer.Bytes()[:sizes.IntN(buffer.Len())])
		conn.Again = func(wire.Message) error { agains++; return nil }
		if got, err := io.ReadAll(conn); !bytes.Equal(got, want) || err != nil || agains != pieces {
			t.Fatalf("%d of %d bytes, %d of %d messages: %v", len(got), len(want), agains, pieces, err)
		}
		cut.Again = conn.Again
		if got, err := io.ReadAll(cut); err == nil || !bytes.HasPrefix(want, got) {
			t.Fatal("a cut stream ended well")
		}
	}
}

func TestAPeerCannotNameAnySizeOrReason(t *testing.T) {
	conn, _ := loop([]byte{byte(KindAccept), 255, 255, 255, 255})
	if _, _, err := conn.Next(); err == nil || errors.Is(err, io.EOF) {
		t.Error(err)
	}
	conn, _ = loop(nil)
	conn.SendBytes(KindDecline, []byte("pool-empty"))
	if err := conn.Expect(KindAccept, nil); err != Declined("pool-empty") {
		t.Error(err)
	}
	// With one of the last three, a decoy host could make the attack's event vanish.
	for _, reason := range []string{"\x1b[2J", wire.Observed, wire.Honeytoken, wire.SignatureMatched} {
		conn.SendBytes(KindDecline, []byte(reason))
		if err := conn.Expect(KindAccept, nil); err == nil || errors.As(err, new(Declined)) {
			t.Error(err)
		}
	}
}

func FuzzFrames(f *testing.F) {
	conn, seed := loop(nil)
	conn.Send(KindAccept, Accept{Session: "a"})
	conn.Write([]byte("data"))
	conn.SendBytes(KindAgain, wire.New(wire.Again).Encode())
	conn.CloseWrite()
	f.Add(seed.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		conn, _ := loop(data)
		conn.Again = func(wire.Message) error { return nil }
		conn.Expect(KindAccept, new(Accept))
		if got, _ := io.ReadAll(conn); len(got) > len(data) {
			t.Fatal("it reads more than was sent")
		}
	})
}
