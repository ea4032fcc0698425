package config

import (
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"honeyfarm/internal/source"
)

// Duration is written as seconds or with a unit: 300, 5m, 75ms, 7d.
type Duration struct{ time.Duration }

// UnmarshalText reads a duration.
func (d *Duration) UnmarshalText(text []byte) (err error) {
	value := strings.ToLower(strings.Join(strings.Fields(string(text)), ""))
	if _, err := strconv.ParseFloat(value, 64); err == nil {
		value += "s"
	} else if days, err := strconv.ParseFloat(strings.TrimSuffix(value, "d"), 64); err == nil {
		value = fmt.Sprintf("%fh", days*24)
	}
	if d.Duration, err = time.ParseDuration(value); err != nil {
		return fmt.Errorf("%q is no duration: write seconds, or a value such as 90s or 5m", text)
	}
	return nil
}

// Size is written as bytes or with a unit: 16MiB, 1 GB.
type Size int64

// UnmarshalText reads a size.
func (s *Size) UnmarshalText(text []byte) error {
	size, err := humanize.ParseBytes(strings.TrimSpace(string(text)))
	if err != nil || size > 1<<50 {
		return fmt.Errorf("%q is no size: write bytes, or a value such as 16MiB", text)
	}
	*s = Size(size)
	return nil
}

// Network is written as an address or a prefix.
type Network struct{ netip.Prefix }

// UnmarshalText reads a network. One in `::ffff:` form becomes IPv4, as clients' addresses do.
func (n *Network) UnmarshalText(text []byte) error {
	if address, err := source.Parse(string(text)); err == nil {
		n.Prefix = netip.PrefixFrom(address, address.BitLen())
		return nil
	}
	prefix, err := netip.ParsePrefix(strings.TrimSpace(string(text)))
	if err != nil {
		return fmt.Errorf("%q is no network: write an address, or a prefix such as 192.0.2.0/24", text)
	}
	if prefix.Addr().Is4In6() && prefix.Bits() >= 96 {
		prefix = netip.PrefixFrom(prefix.Addr().Unmap(), prefix.Bits()-96)
	}
	n.Prefix = prefix.Masked()
	return nil
}

func prefixes(networks []Network) []netip.Prefix {
	list := make([]netip.Prefix, len(networks))
	for i, network := range networks {
		list[i] = network.Prefix
	}
	return list
}

// Placement says where a decoy runs.
type Placement string

// The two placements.
const (
	Local  Placement = "local"
	Remote Placement = "remote"
)

// UnmarshalText reads a placement.
func (p *Placement) UnmarshalText(text []byte) error {
	*p = Placement(strings.ToLower(strings.TrimSpace(string(text))))
	if *p != Local && *p != Remote {
		return fmt.Errorf("%q is no placement: write local or remote", text)
	}
	return nil
}
