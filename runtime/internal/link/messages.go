// Package link is the protocol in which web nodes call decoy hosts. docs/decoy-hosts.md describes it.
//
// A connection serves one call. Whatever the decoy host sends is untrusted.
package link

import (
	"net/netip"
	"time"

	"honeyfarm/internal/code"
	"honeyfarm/internal/wire"
)

// Kind says what a frame holds.
type Kind byte

// The kinds of frame. The first four open a call.
const (
	KindWatch Kind = iota + 1 // answered by KindBeat for as long as the connection lasts
	KindPrime                 // []code.File; answered by KindAccept, then KindCode frames and KindDone go each way
	KindOffer                 // Offer; answered by KindAccept, then KindCode, KindImage and KindDone, then the relay
	KindShow                  // a session's id; answered by its timeline as a stream

	KindBeat    // Beat
	KindAccept  // Accept
	KindDecline // a reason, in place of any answer
	KindCode    // Attachment, followed by its content
	KindImage   // Attachment, followed by its content
	KindDone    // from the decoy host: the code is stored, or the traveller is in its decoy
	KindData    // bytes of a stream
	KindEnd     // the stream's sender has finished
	KindAgain   // an AGAIN message, as the clone sent it
)

// BeatEvery is the longest that a healthy decoy host leaves a watch silent.
const BeatEvery = 500 * time.Millisecond

// Beat says which sources have gained or lost a session since the last one.
type Beat struct {
	Live []netip.Prefix `json:"live,omitempty"`
	Gone []netip.Prefix `json:"gone,omitempty"`
}

// Offer asks for a place for a traveller. Its attack lacks the head and the body, which follow in the relay.
type Offer struct {
	Attack   wire.Attack    `json:"attack"`
	Hostname string         `json:"hostname"`
	Timeout  time.Duration  `json:"timeout"`
	Code     []code.Mapping `json:"code"`
	// SelfTest marks an attack of verify.yml.
	SelfTest bool `json:"self_test,omitempty"`
}

// Accept names the code that the decoy host lacks and, for an offer, the source's session.
type Accept struct {
	Session   string        `json:"session,omitempty"`
	Remaining time.Duration `json:"remaining,omitempty"`
	Missing   []string      `json:"missing,omitempty"`
}

// Attachment announces a file.
type Attachment struct {
	Name string `json:"name"`
	Size int64  `json:"size"`
}

// Declined is a decoy host's refusal. Its text is a reason's name in events.
type Declined string

func (d Declined) Error() string { return string(d) }
