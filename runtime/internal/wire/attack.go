package wire

import (
	"fmt"
	"net/netip"
	"regexp"
	"time"

	"honeyfarm/internal/source"
	"honeyfarm/internal/text"
)

// maxText is the length to which a client's own words are cut.
const maxText = 2 << 10

// Observed is the reason for the plain patch where a CVE is only observed.
const Observed = "observed"

// IsRefusal reports whether a reason makes a `refused` event. The others are for workers alone to give.
func IsRefusal(reason string) bool {
	return ValidReason(reason) && reason != Observed && reason != Honeytoken && !(Attack{Reason: reason}).OfSignature()
}

// Honeytoken is the reason in a record of a request that may hold one. Such a record has no CVE.
const Honeytoken = "honeytoken"

var (
	// ValidID matches the id of an event or a session.
	ValidID = regexp.MustCompile(`^[0-9a-f]{16}$`).MatchString
	// ValidCVE matches a CVE's id in its usual spelling.
	ValidCVE = regexp.MustCompile(`^CVE-[0-9]{4}-[0-9]{4,12}$`).MatchString
	// ValidReason matches the name of a reason for the plain patch.
	ValidReason = regexp.MustCompile(`^[a-z][a-z0-9-]{0,39}$`).MatchString
)

// Attack is a request that tripped an armed check, as HELLO, AGAIN or REFUSAL reports it.
type Attack struct {
	ID, CVE, Reason string
	Time            time.Time
	// Source is invalid for a client without an IP address, such as one on a Unix socket.
	Source                       netip.AddrPort
	DestinationPort              uint16
	Host, Method, URL, UserAgent string
	Head, Pending                []byte
	Executes, TLS, Multiplexed   bool
	Script, Token                string
}

// Attack checks and bounds what the message says about a request.
func (m Message) Attack() (Attack, error) {
	clipped := func(tag Tag) string { return text.Clip(m.Text(tag), maxText) }
	attack := Attack{
		ID: clipped(TagID), CVE: clipped(TagCVE), Reason: clipped(TagReason),
		Time:            time.Unix(0, int64(m.Number(TagTime))),
		DestinationPort: uint16(m.Number(TagDestinationPort)),
		Host:            clipped(TagHost), Method: clipped(TagMethod), URL: clipped(TagURL), UserAgent: clipped(TagUserAgent),
		Head: m.Bytes(TagHead), Pending: m.Bytes(TagPending),
		Executes: m.Number(TagExecutes) == 1,
		TLS:      m.Number(TagTLS) == 1, Multiplexed: m.Number(TagMultiplexed) == 1,
		Script: clipped(TagScript), Token: clipped(TagToken),
	}
	switch {
	case !ValidID(attack.ID):
		return Attack{}, fmt.Errorf("the id %.40q is not 16 hex digits", attack.ID)
	case !ValidCVE(attack.CVE) && (attack.Reason != Honeytoken && !attack.OfSignature() || attack.CVE != "" || m.Kind != Refusal):
		return Attack{}, fmt.Errorf("%.40q is no CVE id", attack.CVE)
	case attack.Reason != "" && !ValidReason(attack.Reason):
		return Attack{}, fmt.Errorf("%.40q is no reason", attack.Reason)
	}
	if address, err := source.Parse(clipped(TagSourceIP)); err == nil {
		attack.Source = netip.AddrPortFrom(address, uint16(m.Number(TagSourcePort)))
	}
	return attack, nil
}
