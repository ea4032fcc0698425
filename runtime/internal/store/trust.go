package store

import (
	"regexp"
	"slices"
	"time"

	"honeyfarm/internal/event"
	"honeyfarm/internal/source"
	"honeyfarm/internal/wire"
)

// Kind is a kind of machine, as its certificate names it.
type Kind string

// The kinds.
const (
	WebNode   Kind = "web-node"
	DecoyHost Kind = "decoy-host"
	Monitor   Kind = "monitor"
)

// decoyActions are all that a decoy host may report.
var decoyActions = []string{
	event.Hosted, event.CommandRun, event.NameLookedUp, event.ConnectionAttempted, event.LimitReached, event.FileLeft, event.SessionEnded,
}

// word matches what may become an index key or a metric's label.
var word = regexp.MustCompile(`^[A-Za-z0-9._:-]{0,64}$`)

// admit makes an event speak for its sender alone, and reports whether the sender may say it at all.
func admit(e *event.Event, node string, kind Kind, now time.Time) bool {
	e.Host.Name = node
	if e.Timestamp.After(now) || e.Timestamp.Unix() <= 0 {
		e.Timestamp = now
	}
	e.Timestamp = e.Timestamp.UTC()
	if e.Source.IP != "" {
		address, err := source.Parse(e.Source.IP)
		if err != nil {
			return false
		}
		e.Source.IP = address.String()
	}
	own := &e.Honeyfarm
	if kind == DecoyHost {
		if !slices.Contains(decoyActions, e.Event.Action) || own.Session == "" {
			return false
		}
		e.Event.Kind, own.Placement, own.DecoyHost = "event", "remote", ""
	}
	return own.Version == event.Version && wire.ValidID(e.Event.ID) && (own.Session == "" || wire.ValidID(own.Session)) &&
		e.Event.Action != "" && word.MatchString(e.Event.Action) && word.MatchString(e.Vulnerability.ID)
}
