// Package fleet is a web node's view of its decoy hosts: which are well, and which one a source belongs to.
package fleet

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"net/netip"
	"slices"
	"sync"

	"honeyfarm/internal/code"
	"honeyfarm/internal/config"
	"honeyfarm/internal/link"
)

// Fleet holds a web node's decoy hosts.
type Fleet struct {
	credentials link.Credentials
	index       *code.Index

	mu    sync.Mutex
	hosts []*Host
}

// New makes an empty fleet, which takes the code for its hosts from index.
func New(credentials link.Credentials, index *code.Index) *Fleet {
	return &Fleet{credentials: credentials, index: index}
}

// Configure starts watching these hosts and stops watching others. Diverted connections go on.
func (f *Fleet) Configure(wanted []config.DecoyHost) {
	f.mu.Lock()
	defer f.mu.Unlock()
	var hosts []*Host
	for _, host := range f.hosts {
		if slices.Contains(wanted, host.DecoyHost) {
			hosts = append(hosts, host)
		} else {
			host.stop()
		}
	}
	for _, settings := range wanted {
		if !slices.ContainsFunc(hosts, func(host *Host) bool { return host.DecoyHost == settings }) {
			host := &Host{DecoyHost: settings, fleet: f, trouble: "not reached yet"}
			host.ctx, host.stop = context.WithCancel(context.Background())
			hosts = append(hosts, host)
			go host.watch()
		}
	}
	slices.SortFunc(hosts, func(a, b *Host) int { return cmp.Compare(a.Name, b.Name) })
	f.hosts = hosts
}

// Hosts returns the hosts by name. The slice is not the caller's to change.
func (f *Fleet) Hosts() []*Host {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.hosts
}

// Holds reports whether a host that is well has a session for this source.
func (f *Fleet) Holds(source netip.Prefix) bool {
	return slices.ContainsFunc(f.Hosts(), func(host *Host) bool { return host.standing(source) == holding })
}

// Rank returns the hosts in the order in which to try them for a source: one that has its session, then
// those that are well, then the rest. Rendezvous hashing orders each group, so all web nodes agree, and
// a host that comes or goes moves only its own share of sources.
func (f *Fleet) Rank(source netip.Prefix) []*Host {
	type entry struct {
		standing standing
		weight   [sha256.Size]byte
	}
	hosts := slices.Clone(f.Hosts())
	entries := make(map[*Host]entry, len(hosts))
	for _, host := range hosts {
		entries[host] = entry{host.standing(source), sha256.Sum256([]byte(source.String() + " " + host.Name))}
	}
	slices.SortFunc(hosts, func(a, b *Host) int {
		x, y := entries[a], entries[b]
		return cmp.Or(cmp.Compare(x.standing, y.standing), bytes.Compare(x.weight[:], y.weight[:]))
	})
	return hosts
}
