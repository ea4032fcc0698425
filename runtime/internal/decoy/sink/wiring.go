package sink

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"

	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netns"
	"golang.org/x/sys/unix"
)

// Resolver is the name server for a decoy's resolv.conf. Any other address answers too.
const Resolver = "10.0.0.2"

// everyAddressTable is the routing table in which every address is local.
const everyAddressTable = 100

// A family is how IPv4 or IPv6 is laid out.
type family struct {
	number     int
	everything netip.Prefix
	gateway    netip.Addr
	address    func(slot int) netip.Addr
}

func (s *Sink) families() []family {
	all := []family{{
		unix.AF_INET, netip.MustParsePrefix("0.0.0.0/0"), netip.MustParseAddr("10.0.0.1"),
		func(slot int) netip.Addr {
			return netip.AddrFrom4([4]byte{10, 0, byte(1 + slot/200), byte(20 + slot%200)})
		},
	}, {
		unix.AF_INET6, netip.MustParsePrefix("::/0"), netip.MustParseAddr("fe80::1"),
		func(slot int) netip.Addr { return netip.MustParseAddr(fmt.Sprintf("fd20:5c1:e4a:1::%x", 20+slot)) },
	}}
	if !s.ipv6 {
		return all[:1]
	}
	return all
}

func ipNet(p netip.Prefix) *net.IPNet {
	return &net.IPNet{IP: p.Addr().AsSlice(), Mask: net.CIDRMask(p.Bits(), p.Addr().BitLen())}
}

func single(a netip.Addr) *net.IPNet { return ipNet(netip.PrefixFrom(a, a.BitLen())) }

// claimEveryAddress delivers locally whatever arrives, even for another decoy's address.
// Only the sink's own answers are routed to decoys.
func (s *Sink) claimEveryAddress() error {
	lo, err := s.routes.LinkByName("lo")
	if err != nil {
		return err
	}
	if err := s.routes.LinkSetUp(lo); err != nil {
		return err
	}
	addresses, err := s.routes.AddrList(lo, unix.AF_INET6)
	if err != nil {
		return err
	}
	s.ipv6 = slices.ContainsFunc(addresses, func(a netlink.Addr) bool { return a.IP.Equal(net.IPv6loopback) })
	for _, f := range s.families() {
		answers, arrivals := netlink.NewRule(), netlink.NewRule()
		answers.Family, answers.Priority, answers.Table, answers.IifName = f.number, 10, unix.RT_TABLE_MAIN, "lo"
		arrivals.Family, arrivals.Priority, arrivals.Table, arrivals.IifName = f.number, 20, everyAddressTable, "lo"
		arrivals.Invert = true
		if err := errors.Join(s.routes.RuleAdd(answers), s.routes.RuleAdd(arrivals), s.routes.RouteAdd(&netlink.Route{
			LinkIndex: lo.Attrs().Index, Dst: ipNet(f.everything), Table: everyAddressTable, Type: unix.RTN_LOCAL, Scope: netlink.SCOPE_HOST,
		})); err != nil {
			return err
		}
	}
	return nil
}

// wire joins a decoy's namespace to the sink's with a veth pair, which goes when that namespace does.
//
// The decoy gets single addresses, as on some clouds, and both ends permanent neighbours:
// the kernel's neighbour table is the whole host's, and a scan of a subnet would fill it.
func (s *Sink) wire(slot int, namespace *os.File) error {
	inside, err := netlink.NewHandleAt(netns.NsHandle(namespace.Fd()), unix.NETLINK_ROUTE)
	if err != nil {
		return err
	}
	defer inside.Close()
	outer := &netlink.Veth{
		LinkAttrs: netlink.LinkAttrs{Name: fmt.Sprintf("slot%d", slot), HardwareAddr: randomMAC(), TxQLen: -1, NumTxQueues: 1, NumRxQueues: 1},
		PeerName:  "eth0", PeerHardwareAddr: randomMAC(), PeerNamespace: netlink.NsFd(namespace.Fd()), PeerTxQLen: -1,
	}
	if err := s.routes.LinkAdd(outer); err != nil {
		return fmt.Errorf("add a veth pair: %w", err)
	}
	eth0, err := inside.LinkByName("eth0")
	if err != nil {
		return err
	}
	if err := errors.Join(s.routes.LinkSetUp(outer), inside.LinkSetUp(eth0)); err != nil {
		return err
	}
	for _, f := range s.families() {
		address, in := f.address(slot), eth0.Attrs().Index
		if err := errors.Join(
			inside.AddrAdd(eth0, &netlink.Addr{IPNet: single(address), Flags: unix.IFA_F_NODAD}),
			inside.RouteAdd(&netlink.Route{LinkIndex: in, Dst: single(f.gateway), Scope: netlink.SCOPE_LINK}),
			inside.RouteAdd(&netlink.Route{LinkIndex: in, Dst: ipNet(f.everything), Gw: f.gateway.AsSlice()}),
			inside.NeighSet(neighbour(in, f.gateway, outer.HardwareAddr)),
			s.routes.RouteAdd(&netlink.Route{LinkIndex: outer.Index, Dst: single(address), Scope: netlink.SCOPE_LINK}),
			s.routes.NeighSet(neighbour(outer.Index, address, outer.PeerHardwareAddr)),
		); err != nil {
			return fmt.Errorf("route %s: %w", address, err)
		}
	}
	return nil
}

func neighbour(link int, address netip.Addr, mac net.HardwareAddr) *netlink.Neigh {
	return &netlink.Neigh{LinkIndex: link, IP: address.AsSlice(), HardwareAddr: mac, State: netlink.NUD_PERMANENT}
}

// randomMAC looks like the address of a virtual machine.
func randomMAC() net.HardwareAddr {
	mac := net.HardwareAddr{0x52, 0x54, 0, 0, 0, 0}
	rand.Read(mac[3:])
	return mac
}
