package config

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"honeyfarm/internal/policy"
	"honeyfarm/internal/wire"
)

var (
	validHost   = regexp.MustCompile(`^((\*\.)?[-\w]+(\.[-\w]+)*|\[[0-9A-Fa-f:.]+\])$`).MatchString
	validPath   = regexp.MustCompile(`^/[!-~]*$`).MatchString
	validBanner = regexp.MustCompile(`^[!-~][ -~]{0,99}$`).MatchString
)

// CVE is where one check applies, and how it diverts.
type CVE struct {
	// Observe gives the plain patch and an event, and diverts nothing.
	Observe          bool `yaml:"observe"`
	policy.Scope     `yaml:",inline"`
	Timeout          Duration  `yaml:"timeout"`
	Placement        Placement `yaml:"placement"`
	ExecutePlacement Placement `yaml:"execute_placement"`
}

// Banner is the Server header of a persona. The first that applies to a request is shown.
type Banner struct {
	Text  string   `yaml:"text"`
	Hosts []string `yaml:"hosts"`
	Ports []uint16 `yaml:"ports"`
}

// Policy returns what workers need to know of the settings.
func (c *Config) Policy() policy.Policy {
	p := policy.Policy{
		Exempt: prefixes(c.ExemptSources), WaitMS: uint64(c.Limits.LocalWait.Milliseconds()),
		NodeRate: uint64(c.Budget.NodeRate), NodeBurst: uint64(c.Budget.NodeBurst),
		SourceRate: uint64(c.Budget.SourceRate), SourceBurst: uint64(c.Budget.SourceBurst),
		// More than the pool can start, since some go to a decoy host.
		NewRate: uint64(c.Decoy.CreateRate*3+1) / 2, NewBurst: uint64(c.Decoy.PoolSize) + uint64(c.Budget.SourceBurst),
	}
	for _, id := range slices.Sorted(maps.Keys(c.CVEs)) {
		p.Rules = append(p.Rules, policy.Rule{CVE: id, Observe: c.CVEs[id].Observe, Scope: c.CVEs[id].Scope})
	}
	if c.Decoy.TokenKey != "" && len(c.CVEs) > 0 {
		p.TokenMark = c.Decoy.TokenKey.Mark()
	}
	for _, banner := range c.Banners {
		p.Rules = append(p.Rules, policy.Rule{Banner: banner.Text, Scope: policy.Scope{Hosts: banner.Hosts, Ports: banner.Ports}})
	}
	return p
}

func (c *Config) validateRules() error {
	var faults []error
	fault := func(format string, args ...any) { faults = append(faults, fmt.Errorf(format, args...)) }
	for id := range c.CVEs {
		if !wire.ValidCVE(id) {
			fault("%q under cves is no CVE id: write one such as CVE-2021-41773", id)
		}
	}
	for _, banner := range c.Banners {
		if !validBanner(banner.Text) {
			fault("%q under banners is no banner: write up to 100 printable ASCII characters", banner.Text)
		}
	}
	p := c.Policy()
	for _, rule := range p.Rules {
		for _, host := range rule.Hosts {
			if !validHost(host) {
				fault("%q is no host: write a name without a port, such as www.example.org or *.example.org", host)
			}
		}
		for _, path := range rule.Paths {
			if !validPath(path) {
				fault("%q is no path: write the start of a URL as clients send it, such as /old/", path)
			}
		}
		if slices.Contains(rule.Ports, 0) {
			fault("0 is no port: write one from 1 to 65535")
		}
	}
	_, err := p.Encode()
	return errors.Join(append(faults, err)...)
}

// ExecutesLocally reports whether a local clone may start programs. One whose first request starts none
// can trip any other check later, so the operator must have chosen local for them all.
func (c *Config) ExecutesLocally(attack wire.Attack) bool {
	if attack.Executes {
		return c.CVEs[attack.CVE].ExecutePlacement == Local
	}
	for _, cve := range c.CVEs {
		if !cve.Observe && cve.ExecutePlacement != Local {
			return false
		}
	}
	return true
}
