package wire

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"strings"
	"testing"
	"time"
)

func hello(extra ...Field) Message {
	return New(Hello, append(extra, Text(TagID, "0123456789abcdef"), Text(TagCVE, "CVE-2021-41773"))...)
}

func TestEncodingIsAsDocumented(t *testing.T) {
	want := "\x01\x05" + "\x15\x08\x00\x00\x00\x21\x00\x00\x00\x00\x00\x00\x00" + "\x03\x02\x00\x00\x00no"
	if got := New(Enter, Number(TagUID, 33), Text(TagReason, "no")).Encode(); string(got) != want {
		t.Errorf("got %q", got)
	}
	if Released != 12 || TagFD != 24 || TagMultiplexed != 26 {
		t.Error("the numbers have moved")
	}
}

func TestRandomMessagesRoundTripAndCutOnesNeverInventData(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		message := New(Kind(random.UintN(256)))
		for range random.IntN(8) {
			message.Fields = append(message.Fields, Text(Tag(random.UintN(256)), strings.Repeat("x", random.IntN(40))))
		}
		encoded := message.Encode()
		for cut := range len(encoded) + 1 {
			decoded, err := Decode(encoded[:cut])
			if err == nil && !bytes.Equal(decoded.Encode(), encoded[:cut]) || err != nil && cut == len(encoded) {
				t.Fatalf("%q cut at %d: %v, %v", encoded, cut, decoded, err)
			}
		}
	}
}

func TestDecodeRefuses(t *testing.T) {
	for name, data := range map[string][]byte{
		"version":  {2, 3},
		"length":   {1, 3, 1, 255, 255, 255, 255},
		"size":     New(Hello, Field{TagHead, make([]byte, MaxSize)}).Encode(),
		"too many": New(Hello, make([]Field, maxFields+1)...).Encode(),
	} {
		if _, err := Decode(data); err == nil {
			t.Error(name, "was accepted")
		}
	}
}

func TestAttackIsCheckedAndBounded(t *testing.T) {
	attack, err := hello(Text(TagSourceIP, "::ffff:192.0.2.1"), Number(TagSourcePort, 7), Text(TagURL, strings.Repeat("a", 9000))).Attack()
	if err != nil || attack.Source.String() != "192.0.2.1:7" || len(attack.URL) != maxText {
		t.Errorf("got %v from %v with a URL of %d bytes", err, attack.Source, len(attack.URL))
	}
	for _, bad := range []Field{Text(TagID, "../../etc/passwd"), Text(TagID, "0123456789abcdef\n"), Text(TagCVE, "x"), Text(TagReason, "\x1b[2J")} {
		if _, err := hello(bad).Attack(); err == nil {
			t.Errorf("%q was accepted", bad.Value)
		}
	}
}

func pair(t *testing.T) (agent, clone Conn) {
	agent, far, err := NewConn()
	if err != nil {
		t.Fatal(err)
	}
	defer far.Close()
	conn, err := net.FileConn(far)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { agent.Close(); conn.Close() })
	return agent, Conn{conn.(*net.UnixConn)}
}

func TestSurplusDescriptorsAreClosed(t *testing.T) {
	agent, clone := pair(t)
	reader, writer, _ := os.Pipe()
	defer reader.Close()
	clone.Send(hello(), writer, writer, writer, writer)
	writer.Close()
	packet, err := agent.Receive()
	if err != nil || packet.PID != os.Getpid() || packet.File == nil {
		t.Fatal(packet, err)
	}
	packet.Discard()
	reader.SetReadDeadline(time.Now().Add(5 * time.Second))
	if _, err := reader.Read(make([]byte, 1)); err != io.EOF {
		t.Error("a copy is still open:", err)
	}
}

func TestBothSidesAgreeOnATimeout(t *testing.T) {
	agent, clone := pair(t)
	if _, err := agent.Expect(Entered, time.Now()); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatal(err)
	}
	if clone.Send(New(Entered)) == nil {
		t.Error("the clone could still commit after the agent gave up")
	}
	agent, clone = pair(t)
	clone.Send(New(Entered))
	if _, err := agent.Expect(Entered, time.Now().Add(-time.Second)); err != nil {
		t.Error("a message that was sent is lost:", err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(hello(Text(TagSourceIP, "::1"), Number(TagTime, 1)).Encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		message, err := Decode(data)
		if err != nil {
			return
		}
		if !bytes.Equal(message.Encode(), data) {
			t.Fatal("it encodes differently")
		}
		if attack, err := message.Attack(); err == nil && (len(attack.ID) != 16 || len(attack.URL) > maxText) {
			t.Fatal("an unbounded attack")
		}
	})
}
