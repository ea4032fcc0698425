// Package source decides which client addresses count as one attacker.
package source

import (
	"net/netip"
	"strings"
)

// Parse reads an address as a server writes it. A `::ffff:` address comes back as IPv4.
func Parse(address string) (netip.Addr, error) {
	parsed, err := netip.ParseAddr(strings.Trim(address, "[] "))
	return parsed.WithZone("").Unmap(), err
}

// Of returns the source that an address belongs to: itself for IPv4, its /64 for IPv6.
func Of(address netip.Addr) netip.Prefix {
	address = address.WithZone("").Unmap()
	return netip.PrefixFrom(address, min(address.BitLen(), 64)).Masked()
}

// String writes a source, leaving the length off a single address.
func String(source netip.Prefix) string {
	if source.IsSingleIP() {
		return source.Addr().String()
	}
	return source.String()
}

// Widen returns the smallest network that holds this one and divides no source.
func Widen(network netip.Prefix) netip.Prefix {
	return netip.PrefixFrom(network.Addr(), min(network.Bits(), 64)).Masked()
}
