// Package indicator lists what attackers showed of themselves, for tools that block or hunt.
package indicator

import (
	"cmp"
	"maps"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"honeyfarm/internal/event"
	"honeyfarm/internal/mask"
	"honeyfarm/internal/recording"
	"honeyfarm/internal/severity"
	"honeyfarm/internal/source"
	"honeyfarm/internal/wire"
)

// Kind is what an indicator's value is.
type Kind string

// The kinds. Only Source is a fact that a web node saw. An attacker chooses the others, and may name the innocent.
const (
	Source      Kind = "source"
	File        Kind = "file"
	URL         Kind = "url"
	Domain      Kind = "domain"
	Destination Kind = "destination"
)

// Kinds lists them all.
var Kinds = []Kind{Source, File, URL, Domain, Destination}

// Max is the most indicators, and the most sessions, in one export.
const Max = 500_000

// Indicator is one value, and when it was seen.
type Indicator struct {
	Kind        Kind
	Value       string
	First, Last time.Time
	Count       int
	CVEs        []string
}

// Confidence is on STIX's scale of 0 to 100.
func (i Indicator) Confidence() int {
	return map[Kind]int{Source: 85, File: 50, URL: 50, Domain: 30, Destination: 30}[i.Kind]
}

type key struct {
	kind  Kind
	value string
}

// collector finds the indicators in events. It takes all attacks first, and then what was done in decoys.
type collector struct {
	rules severity.Rules
	found map[key]*Indicator
	// vouched has a CVE for each session that an attacker began with a request of their own.
	vouched map[string]string
}

var (
	domainName = regexp.MustCompile(`^([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.){1,10}[a-z]([a-z0-9-]{0,61}[a-z0-9])$`)
	urlText    = regexp.MustCompile(`^https?://[A-Za-z0-9._~:/?@!$&'()*+,;=%-]{1,1000}$`)
	// localEndings are those of names that mean something else in each network.
	localEndings = []string{".arpa", ".internal", ".local", ".localdomain", ".localhost", ".lan", ".home", ".corp"}
)

// newCollector makes a collector that leaves the operator's own networks out.
func newCollector(rules severity.Rules) *collector {
	return &collector{rules: rules, found: map[key]*Indicator{}, vouched: map[string]string{}}
}

// attack takes a `diverted` event. Only for the first attack on a connection, and only if it was diverted,
// has the agent judged whether the request may be someone else's.
func (c *collector) attack(e *event.Event) {
	address, err := source.Parse(e.Source.IP)
	if err != nil || e.Event.Action != event.Diverted || e.Honeyfarm.Attack != "" || !wire.ValidCVE(e.Vulnerability.ID) ||
		e.Honeyfarm.SomeoneElses || e.Honeyfarm.SelfTest || event.SelfTestSources.Contains(address) {
		return
	}
	if session := e.Honeyfarm.Session; session != "" {
		c.vouched[session] = cmp.Or(c.vouched[session], e.Vulnerability.ID)
	}
	if !c.rules.IsInternal(e.Source.IP) {
		c.note(Source, source.String(source.Of(address)), e.Vulnerability.ID, e.Timestamp)
	}
}

// deed takes an event from inside a decoy.
func (c *collector) deed(e *event.Event) {
	cve, vouched := c.vouched[e.Honeyfarm.Session]
	if !vouched {
		return
	}
	switch e.Event.Action {
	case event.FileLeft:
		if e.File.Size > 0 && recording.ValidHash(e.File.Hash.SHA256) {
			c.note(File, e.File.Hash.SHA256, cve, e.Timestamp)
		}
	case event.ConnectionAttempted, event.NameLookedUp:
		// With a name, the address is one that the decoy's own resolver made up.
		host := strings.TrimSuffix(strings.ToLower(cmp.Or(e.Destination.Domain, e.Destination.IP)), ".")
		if kind := c.kindOf(host); kind != "" {
			c.note(kind, host, cve, e.Timestamp)
		}
		link := e.URL.Original
		if parsed, err := url.Parse(link); err == nil && urlText.MatchString(link) && parsed.User == nil &&
			c.kindOf(strings.ToLower(parsed.Hostname())) != "" && mask.Text(link) == link {
			c.note(URL, link, cve, e.Timestamp)
		}
	}
}

// kindOf returns "" for a host that is not on the internet.
func (c *collector) kindOf(host string) Kind {
	if address, err := netip.ParseAddr(host); err == nil {
		if address.IsGlobalUnicast() && !address.IsPrivate() && !address.Is4In6() && address.Zone() == "" && !c.rules.IsInternal(host) {
			return Destination
		}
		return ""
	}
	if len(host) > 253 || !domainName.MatchString(host) || slices.ContainsFunc(localEndings, func(end string) bool { return strings.HasSuffix(host, end) }) {
		return ""
	}
	return Domain
}

func (c *collector) note(kind Kind, value, cve string, at time.Time) {
	found := c.found[key{kind, value}]
	if found == nil {
		found = &Indicator{Kind: kind, Value: value, First: at, Last: at}
		c.found[key{kind, value}] = found
	}
	if found.Count++; at.Before(found.First) {
		found.First = at
	} else if at.After(found.Last) {
		found.Last = at
	}
	if place, known := slices.BinarySearch(found.CVEs, cve); !known {
		found.CVEs = slices.Insert(found.CVEs, place, cve)
	}
}

// list returns the indicators of these kinds, in order of kind and value.
func (c *collector) list(kinds []Kind) []*Indicator {
	all := slices.SortedFunc(maps.Values(c.found), func(a, b *Indicator) int {
		return cmp.Or(slices.Index(Kinds, a.Kind)-slices.Index(Kinds, b.Kind), cmp.Compare(a.Value, b.Value))
	})
	return slices.DeleteFunc(all, func(i *Indicator) bool { return !slices.Contains(kinds, i.Kind) })
}
