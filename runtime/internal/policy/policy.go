// Package policy is what workers need to know: which checks and banners apply to whom, and how often they may fork.
package policy

import (
	"encoding/binary"
	"fmt"
	"net/netip"

	"honeyfarm/internal/wire"
)

// maxSize is the most that a worker reads.
const maxSize = 64 << 10

// Scope limits a rule. It takes in a request if each list that has items has one that matches.
type Scope struct {
	Hosts []string `yaml:"hosts" json:"hosts,omitempty"`
	Ports []uint16 `yaml:"ports" json:"ports,omitempty"`
	Paths []string `yaml:"paths" json:"paths,omitempty"`
}

// Rule arms or observes a CVE, or else shows a banner.
type Rule struct {
	CVE     string `json:"cve,omitempty"`
	Observe bool   `json:"observe,omitempty"`
	Banner  string `json:"banner,omitempty"`
	Scope
}

// Policy is the content of the policy file.
type Policy struct {
	Rules []Rule
	// TokenMark opens the honeytokens that workers look for. It may be empty.
	TokenMark string
	// Exempt are the sources to which no rule applies.
	Exempt                                               []netip.Prefix
	WaitMS, NodeRate, NodeBurst, SourceRate, SourceBurst uint64
	// NewRate and NewBurst ration the sources that have no session. A rate of 0 does not.
	NewRate, NewBurst uint64
}

// CVEs returns the ids that are only observed, or else those that are armed.
func (p Policy) CVEs(observed bool) []string {
	ids := []string{}
	for _, rule := range p.Rules {
		if rule.CVE != "" && rule.Observe == observed {
			ids = append(ids, rule.CVE)
		}
	}
	return ids
}

// Encode returns the file's content, unless workers could not read all of it.
func (p Policy) Encode() ([]byte, error) {
	message := wire.New(wire.Policy,
		wire.Number(wire.TagWaitMS, p.WaitMS),
		wire.Number(wire.TagNodeRate, p.NodeRate), wire.Number(wire.TagNodeBurst, p.NodeBurst),
		wire.Number(wire.TagNewRate, p.NewRate), wire.Number(wire.TagNewBurst, p.NewBurst),
		wire.Number(wire.TagSourceRate, p.SourceRate), wire.Number(wire.TagSourceBurst, p.SourceBurst))
	if p.TokenMark != "" {
		message.Fields = append(message.Fields, wire.Text(wire.TagTokenMark, p.TokenMark))
	}
	for _, rule := range p.Rules {
		message.Fields = append(message.Fields, wire.Field{Tag: wire.TagRule, Value: rule.encode()})
	}
	for _, network := range p.Exempt {
		address, bits := network.Addr().As16(), network.Bits()+128-network.Addr().BitLen()
		message.Fields = append(message.Fields, wire.Field{Tag: wire.TagExempt, Value: append(address[:], byte(bits))})
	}
	data := message.Encode()
	if _, err := Decode(data); err != nil || len(data) > maxSize {
		return nil, fmt.Errorf("%d rules and %d exempt sources do not fit a policy of 64 KiB and 1,000 items: "+
			"list fewer hosts by writing *.example.org, and fewer sources by writing networks", len(p.Rules), len(p.Exempt))
	}
	return data, nil
}

func (r Rule) encode() []byte {
	fields := []wire.Field{wire.Text(wire.TagCVE, r.CVE)}
	if r.CVE == "" {
		fields[0] = wire.Text(wire.TagBanner, r.Banner)
	}
	if r.Observe {
		fields = append(fields, wire.Number(wire.TagObserve, 1))
	}
	for _, host := range r.Hosts {
		fields = append(fields, wire.Text(wire.TagHost, host))
	}
	for _, port := range r.Ports {
		fields = append(fields, wire.Number(wire.TagDestinationPort, uint64(port)))
	}
	for _, path := range r.Paths {
		fields = append(fields, wire.Text(wire.TagPath, path))
	}
	return wire.New(wire.Scope, fields...).Encode()
}

// Decode reads a policy file's content.
func Decode(data []byte) (Policy, error) {
	message, err := wire.Decode(data)
	if err != nil {
		return Policy{}, err
	}
	p := Policy{
		WaitMS: message.Number(wire.TagWaitMS), TokenMark: message.Text(wire.TagTokenMark),
		NodeRate: message.Number(wire.TagNodeRate), NodeBurst: message.Number(wire.TagNodeBurst),
		NewRate: message.Number(wire.TagNewRate), NewBurst: message.Number(wire.TagNewBurst),
		SourceRate: message.Number(wire.TagSourceRate), SourceBurst: message.Number(wire.TagSourceBurst),
	}
	for _, field := range message.Fields {
		switch {
		case field.Tag == wire.TagRule:
			rule, err := decodeRule(field.Value)
			if err != nil {
				return Policy{}, err
			}
			p.Rules = append(p.Rules, rule)
		case field.Tag == wire.TagExempt && len(field.Value) == 17:
			address := netip.AddrFrom16([16]byte(field.Value)).Unmap()
			p.Exempt = append(p.Exempt, netip.PrefixFrom(address, int(field.Value[16])-128+address.BitLen()))
		}
	}
	return p, nil
}

func decodeRule(data []byte) (Rule, error) {
	message, err := wire.Decode(data)
	rule := Rule{CVE: message.Text(wire.TagCVE), Observe: message.Number(wire.TagObserve) == 1, Banner: message.Text(wire.TagBanner)}
	for _, field := range message.Fields {
		switch {
		case field.Tag == wire.TagHost:
			rule.Hosts = append(rule.Hosts, string(field.Value))
		case field.Tag == wire.TagDestinationPort && len(field.Value) == 8:
			rule.Ports = append(rule.Ports, binary.LittleEndian.Uint16(field.Value))
		case field.Tag == wire.TagPath:
			rule.Paths = append(rule.Paths, string(field.Value))
		}
	}
	return rule, err
}
