// Package sink is the whole network as a decoy sees it. Each decoy's only
// interface leads to one network namespace that has no other way out. There
// every address is local, and this package's two sockets record and answer.
package sink

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"honeyfarm/internal/decoy/thread"
)

// An Attempt is one lookup, connection or datagram from a decoy.
type Attempt struct {
	Lookup      bool
	Protocol    string // udp, tcp or tls
	Address     netip.AddrPort
	Name        string // that was looked up, or asked for in TLS
	Method, URL string
	Data        []byte // the first bytes sent
	Truncated   bool
}

// maxData bounds what is read from one connection or datagram.
const maxData = 4096

// ruleset hands every port to the sockets on port 53. Packets are handled at the
// agent's expense, outside the decoy's CPU limit, so each decoy's are rationed.
const ruleset = `
table inet sink {
	set senders { type iface_index; flags dynamic, timeout; timeout 10s; size 65535; }
	chain inbound {
		type filter hook prerouting priority mangle; policy drop;
		fib saddr . iif oif missing drop
		update @senders { iif limit rate over 500/second burst 1000 packets } drop
		meta l4proto { tcp, udp } tproxy to :53 accept
	}
	chain onward { type filter hook forward priority filter; policy drop; }
}`

// A Sink serves all decoys of a host.
type Sink struct {
	routes  *netlink.Handle
	ipv6    bool
	tcp     *net.TCPListener
	udp     *net.UDPConn
	tls     *tls.Config
	serving sync.WaitGroup
	links   sync.Map // a decoy's netip.Addr to its *Link
}

// New makes the sink's network namespace, which lasts as long as its sockets.
func New() (*Sink, error) {
	s := &Sink{}
	var err error
	if s.tls, err = selfSigned(); err != nil {
		return nil, fmt.Errorf("make a certificate: %w", err)
	}
	if err := thread.Disposable(s.open); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.serving.Go(s.serveTCP)
	s.serving.Go(s.serveUDP)
	return s, nil
}

func (s *Sink) open() (err error) {
	if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
		return os.NewSyscallError("unshare", err)
	}
	if s.routes, err = netlink.NewHandle(unix.NETLINK_ROUTE); err != nil {
		return err
	}
	if err := s.claimEveryAddress(); err != nil {
		return fmt.Errorf("set routes: %w", err)
	}
	nft := exec.Command("/usr/sbin/nft", "-f", "-")
	nft.Stdin = strings.NewReader(ruleset)
	if out, err := nft.CombinedOutput(); err != nil {
		return fmt.Errorf("run nft: %w: %s", err, out)
	}
	config := net.ListenConfig{Control: s.makeTransparent}
	config.SetMultipathTCP(false)
	tcp, err := config.Listen(context.Background(), "tcp", ":53")
	if err != nil {
		return err
	}
	s.tcp = tcp.(*net.TCPListener)
	udp, err := config.ListenPacket(context.Background(), "udp", ":53")
	if err != nil {
		return err
	}
	s.udp = udp.(*net.UDPConn)
	return nil
}

// makeTransparent lets a socket speak for any address, and learn which one was meant.
func (s *Sink) makeTransparent(network, _ string, conn syscall.RawConn) error {
	options := [][2]int{{unix.SOL_IP, unix.IP_TRANSPARENT}, {unix.SOL_IP, unix.IP_RECVORIGDSTADDR}}
	if network == "udp6" {
		options = append(options, [2]int{unix.SOL_IPV6, unix.IPV6_RECVORIGDSTADDR})
	}
	var fault error
	err := conn.Control(func(fd uintptr) {
		for _, option := range options {
			fault = errors.Join(fault, unix.SetsockoptInt(int(fd), option[0], option[1], 1))
		}
	})
	return errors.Join(err, fault)
}

// Close stops the sink. Close its links first.
func (s *Sink) Close() error {
	var faults []error
	if s.tcp != nil {
		faults = append(faults, s.tcp.Close())
	}
	if s.udp != nil {
		faults = append(faults, s.udp.Close())
	}
	s.serving.Wait()
	if s.routes != nil {
		s.routes.Close()
	}
	return errors.Join(faults...)
}

// linkOf returns the link of the decoy with this address, or nil.
func (s *Sink) linkOf(source netip.AddrPort) *Link {
	found, _ := s.links.Load(source.Addr().Unmap())
	link, _ := found.(*Link)
	return link
}
