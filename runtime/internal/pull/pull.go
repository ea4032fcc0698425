// Package pull names the calls that the monitor makes to an agent, and their arguments. An agent makes none.
package pull

import (
	"net/netip"
	"time"

	"honeyfarm/internal/learned"
)

// The calls, with what each takes and gives.
const (
	Status   = "status"    // nothing; agent.Status
	Events   = "events"    // a cursor; an encoded event.Run, after up to Wait
	News     = "news"      // []Place; a byte for each, 1 if it has news
	Excerpt  = "excerpt"   // Place; recording.Excerpt
	File     = "file"      // FileName; its bytes
	End      = "end"       // a session's id; whether it was live
	Erase    = "erase"     // Erasure; nothing
	SelfTest = "self-test" // nothing; Outcome
	Changes  = "changes"   // learned.Mark; learned.Update, after up to Wait
	Merge    = "merge"     // []learned.Entry; nothing
)

// The calls that the command makes to an agent or the monitor, beside End, Erase and SelfTest.
const (
	Learned = "learned" // a kind; []learned.Item
	Decide  = "decide"  // Decision; whether it was a change
)

// Wait is how long an agent keeps a call waiting for something new.
const Wait = 10 * time.Second

// Place is an offset in a session's recording.
type Place struct {
	Session string `json:"session"`
	Offset  int64  `json:"offset"`
}

// FileName names a file that a session left.
type FileName struct {
	Session string `json:"session"`
	Hash    string `json:"hash"`
}

// Erasure asks that all of a network's data go, but for some sessions.
type Erasure struct {
	Network netip.Prefix `json:"network"`
	Keep    []string     `json:"keep,omitempty"`
	Who     string       `json:"who,omitempty"`
}

// Outcome is that of a self-test. Nothing is tested where no armed CVE has a probe.
type Outcome struct {
	Tested bool   `json:"tested"`
	Error  string `json:"error,omitempty"`
}

// Decision is an operator's on a learned rule.
type Decision struct {
	Kind  string        `json:"kind"`
	ID    string        `json:"id"`
	State learned.State `json:"state"`
	Who   string        `json:"who,omitempty"`
}
