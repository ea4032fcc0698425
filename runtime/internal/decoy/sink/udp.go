package sink

import (
	"bytes"
	"errors"
	"hash/crc32"
	"net"
	"net/netip"
	"strings"

	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/sys/unix"
)

const dnsPort = 53

func (s *Sink) serveUDP() {
	data, control := make([]byte, maxData), make([]byte, 256)
	for {
		n, controlLen, flags, source, err := s.udp.ReadMsgUDPAddrPort(data, control)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		link := s.linkOf(source)
		if err != nil || !link.begin() {
			continue
		}
		meant, fromMeant := destination(control[:controlLen])
		attempt := Attempt{Protocol: "udp", Address: meant}
		var reply []byte
		if meant.Port() == dnsPort {
			attempt.Name, reply = resolve(data[:n])
		}
		if attempt.Lookup = reply != nil; !attempt.Lookup {
			attempt.Data, attempt.Truncated = bytes.Clone(data[:n]), flags&unix.MSG_TRUNC != 0
		}
		link.report(attempt)
		if attempt.Lookup {
			_, _, _ = s.udp.WriteMsgUDPAddrPort(reply, fromMeant, source) // the decoy may be gone
		}
		link.busy.Done()
	}
}

// destination returns where a datagram was sent, and the control message that answers from there.
func destination(control []byte) (netip.AddrPort, []byte) {
	messages, _ := unix.ParseSocketControlMessage(control)
	for i := range messages {
		switch address, _ := unix.ParseOrigDstAddr(&messages[i]); a := address.(type) {
		case *unix.SockaddrInet4:
			return netip.AddrPortFrom(netip.AddrFrom4(a.Addr), uint16(a.Port)), unix.PktInfo4(&unix.Inet4Pktinfo{Spec_dst: a.Addr})
		case *unix.SockaddrInet6:
			return netip.AddrPortFrom(netip.AddrFrom16(a.Addr), uint16(a.Port)), unix.PktInfo6(&unix.Inet6Pktinfo{Addr: a.Addr})
		}
	}
	return netip.AddrPort{}, nil
}

// resolve gives every name one steady IPv4 address from a documentation range, and no other record.
// The reply is nil if query is no DNS query.
func resolve(query []byte) (name string, reply []byte) {
	var parser dnsmessage.Parser
	header, err := parser.Start(query)
	if err != nil || header.Response {
		return "", nil
	}
	question, err := parser.Question()
	if err != nil {
		return "", nil
	}
	name = strings.TrimSuffix(question.Name.String(), ".")
	answer := dnsmessage.Message{
		Header:    dnsmessage.Header{ID: header.ID, Response: true, RecursionDesired: header.RecursionDesired, RecursionAvailable: true},
		Questions: []dnsmessage.Question{question},
	}
	if question.Type == dnsmessage.TypeA {
		host := byte(1 + crc32.ChecksumIEEE([]byte(strings.ToLower(name)))%254)
		answer.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET, TTL: 300},
			Body:   &dnsmessage.AResource{A: [4]byte{203, 0, 113, host}},
		}}
	}
	if reply, err = answer.Pack(); err != nil {
		return "", nil
	}
	return name, reply
}
