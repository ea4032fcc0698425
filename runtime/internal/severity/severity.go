// Package severity says how much an event, and so its session, should worry a defender.
package severity

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"honeyfarm/internal/event"
	"honeyfarm/internal/source"
)

// Level rises with the worry. A session has the highest level of its events. The numbers are stored.
type Level int

// The levels. docs/alerts.md describes them.
const (
	Info Level = iota
	Low
	Medium
	High
	Critical
)

var names = []string{"info", "low", "medium", "high", "critical"}

func (l Level) String() string { return names[min(max(l, Info), Critical)] }

// MarshalText writes a level's name.
func (l Level) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// UnmarshalText reads a level's name.
func (l *Level) UnmarshalText(text []byte) error {
	found := slices.Index(names, strings.ToLower(strings.TrimSpace(string(text))))
	if found < 0 {
		return fmt.Errorf("%q is no severity: write one of %s", text, strings.Join(names, ", "))
	}
	*l = Level(found)
	return nil
}

// Rules holds what the operator says about the farm's surroundings.
type Rules struct {
	// Internal lists the operator's own networks. Nil means every address that the internet does not route.
	Internal []netip.Prefix
}

// IsInternal reports whether an address is in the operator's own networks.
func (r Rules) IsInternal(ip string) bool {
	address, err := source.Parse(ip)
	if err != nil {
		return false
	}
	if r.Internal == nil {
		return address.IsPrivate() || address.IsLoopback() || address.IsLinkLocalUnicast()
	}
	return slices.ContainsFunc(r.Internal, func(network netip.Prefix) bool { return network.Contains(address) })
}

// Of gives an event's level. Only what a web node saw can be above Medium: attackers run code on decoy hosts.
func (r Rules) Of(e *event.Event) Level {
	if e.Honeyfarm.SelfTest {
		return Info
	}
	switch e.Event.Action {
	case event.HoneytokenUsed:
		return Critical
	case event.WorkerFaulted:
		return High
	case event.HeapOverflow:
		return High
	case event.SignatureLearned:
		return Medium
	case event.Diverted, event.Refused, event.Observed, event.SignatureBlocked, event.SignatureMatched:
		if r.IsInternal(e.Source.IP) {
			return High
		}
		return Low
	case event.CommandRun, event.FileLeft, event.ConnectionAttempted, event.NameLookedUp, event.LimitReached:
		return Medium
	}
	return Info
}
