// Package wire speaks the protocol between a web server and the agent, which PROTOCOL.md describes.
package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
)

// Version is the first byte of every message.
const Version = 1

// MaxSize is the greatest length of an encoded message.
const MaxSize = 128 << 10

// maxFields keeps a message of empty fields from costing more memory than its length.
const maxFields = 1024

// Kind says what a message is for.
type Kind byte

// The kinds of message.
const (
	Policy Kind = iota + 1
	Refusal
	Hello
	Refuse
	Enter
	Entered
	Settled
	Again
	Migrate
	Ready
	Taken
	Released
	Scope
)

func (k Kind) String() string {
	names := strings.Fields("POLICY REFUSAL HELLO REFUSE ENTER ENTERED SETTLED AGAIN MIGRATE READY TAKEN RELEASED")
	if k < Policy || k > Released {
		return fmt.Sprint("message ", byte(k))
	}
	return names[k-Policy]
}

// Tag names a field.
type Tag byte

// The tags of fields.
const (
	TagID Tag = iota + 1
	TagCVE
	TagReason
	TagTime
	TagSourceIP
	TagSourcePort
	TagDestinationPort
	TagHost
	TagMethod
	TagURL
	TagUserAgent
	TagHead
	TagPending
	TagExecutes
	TagScript
	TagWaitMS
	TagNodeRate
	TagNodeBurst
	TagSourceRate
	TagSourceBurst
	TagUID
	TagGID
	TagFilter
	TagFD
	TagTLS
	TagMultiplexed
	TagRule
	TagObserve
	TagPath
	TagBanner
	TagExempt
	TagTokenMark
	TagToken
	_ // CALL, which the agent never sees
	TagNewRate
	TagNewBurst
)

// Field is one tagged value.
type Field struct {
	Tag   Tag
	Value []byte
}

// Text makes a field that holds a string.
func Text(tag Tag, value string) Field { return Field{tag, []byte(value)} }

// Number makes a field that holds a number.
func Number(tag Tag, value uint64) Field {
	return Field{tag, binary.LittleEndian.AppendUint64(nil, value)}
}

// Message is a kind and its fields, in the order sent.
type Message struct {
	Kind   Kind
	Fields []Field
}

// New makes a message.
func New(kind Kind, fields ...Field) Message { return Message{kind, fields} }

// Bytes returns the first field with this tag, or nil.
func (m Message) Bytes(tag Tag) []byte {
	for _, field := range m.Fields {
		if field.Tag == tag {
			return field.Value
		}
	}
	return nil
}

// Text returns the first field with this tag, or "".
func (m Message) Text(tag Tag) string { return string(m.Bytes(tag)) }

// Number returns the first field with this tag, or 0 if that is absent or no number.
func (m Message) Number(tag Tag) uint64 {
	if value := m.Bytes(tag); len(value) == 8 {
		return binary.LittleEndian.Uint64(value)
	}
	return 0
}

// Encode returns the message as it is sent.
func (m Message) Encode() []byte {
	size := 2
	for _, field := range m.Fields {
		size += 5 + len(field.Value)
	}
	out := append(make([]byte, 0, size), Version, byte(m.Kind))
	for _, field := range m.Fields {
		out = append(out, byte(field.Tag))
		out = binary.LittleEndian.AppendUint32(out, uint32(len(field.Value)))
		out = append(out, field.Value...)
	}
	return out
}

// Decode parses one message. Its fields point into data.
func Decode(data []byte) (Message, error) {
	if len(data) < 2 || len(data) > MaxSize {
		return Message{}, fmt.Errorf("a message of %d bytes is not between 2 and %d", len(data), MaxSize)
	}
	if data[0] != Version {
		return Message{}, fmt.Errorf("the message has version %d, not %d: upgrade libhoneyfarm0 and honeyfarm together", data[0], Version)
	}
	message := Message{Kind: Kind(data[1])}
	for rest := data[2:]; len(rest) > 0; {
		if len(rest) < 5 {
			return Message{}, errors.New("the message ends inside a field's header")
		}
		end := 5 + int(binary.LittleEndian.Uint32(rest[1:]))
		if end > len(rest) {
			return Message{}, fmt.Errorf("field %d runs past the end of the message", rest[0])
		}
		if len(message.Fields) == maxFields {
			return Message{}, fmt.Errorf("the message has more than %d fields", maxFields)
		}
		message.Fields = append(message.Fields, Field{Tag(rest[0]), rest[5:end:end]})
		rest = rest[end:]
	}
	return message, nil
}
