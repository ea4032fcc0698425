// Package bystander protects people whose request tripped a check, or who share its connection.
//
// Such a request came through a shared proxy, whose connection may carry other users next, or from a
// browser that was lured into sending it with its user's credentials.
package bystander

import (
	"bytes"
	"errors"
	"net/netip"
	"slices"
	"strings"

	"honeyfarm/internal/relay"
	"honeyfarm/internal/wire"
)

// The reasons for which a request does not pass. Their text is the reason's name in events.
var (
	ErrSomeoneElses = errors.New("someone-elses")
	ErrUnparsable   = errors.New("unparsable")
)

// signs are the headers that proxies and browsers add.
var signs = []string{
	"via", "forwarded", "x-forwarded-for",
	"origin", "referer", "sec-fetch-site", "upgrade-insecure-requests",
	"cookie", "authorization", "proxy-authorization",
}

// harmless are the headers of someone else's request that a decoy may see. Any other could hold a credential.
var harmless = []string{
	"host", "user-agent", "accept", "content-type", "content-length", "transfer-encoding", "range", "request-range",
	"via", "forwarded", "x-forwarded-for", "origin", "sec-fetch-site",
}

// isTrigger reports whether a header's value opens as a shell function, and so is the attack itself.
func isTrigger(value []byte) bool {
	return bytes.HasPrefix(bytes.TrimLeft(value, " \t"), []byte("() {"))
}

// isSign takes a lower-case name.
func isSign(name string, value []byte) bool { return slices.Contains(signs, name) && !isTrigger(value) }

// Guard stands between one diverted connection and its clone.
type Guard struct {
	// Request is what the clone and the recording get first.
	Request []byte
	// SomeoneElses says that the connection gets one harmless answer, and no more.
	SomeoneElses bool
	*Gate

	method string
}

// Admit judges the request that tripped a check, and the bytes that the server has read after it.
func Admit(attack wire.Attack, sharedProxies []netip.Prefix) (*Guard, error) {
	listed := slices.ContainsFunc(sharedProxies, func(proxy netip.Prefix) bool { return proxy.Contains(attack.Source.Addr()) })
	// An attack on the handshake comes before any request, and its connection can never carry one.
	if len(attack.Head) == 0 && attack.TLS {
		if listed {
			return nil, ErrSomeoneElses
		}
		return &Guard{Request: attack.Pending, Gate: &Gate{state: raw}}, nil
	}
	guard, err := admit(attack.Head, attack.Pending, false)
	if !listed && err != ErrSomeoneElses && !couldHideSign(attack.Head) {
		return guard, err
	}
	// Closing a multiplexed connection would cut off its other streams.
	if attack.Multiplexed {
		return nil, ErrSomeoneElses
	}
	if guard, err = admit(blank(attack.Head), attack.Pending, true); err != nil {
		return nil, ErrSomeoneElses
	}
	return guard, nil
}

// couldHideSign reports whether a head has a line that servers read in different ways, such as a folded one.
func couldHideSign(head []byte) bool {
	split := lines(head)
	end := slices.IndexFunc(split, func(line []byte) bool { return len(line) == 0 })
	if end < 1 {
		return false
	}
	_, err := inspect(split[1:end], true)
	return err != nil
}

func admit(head, pending []byte, someoneElses bool) (*Guard, error) {
	guard := &Guard{SomeoneElses: someoneElses, Gate: &Gate{limit: len(head), single: someoneElses}}
	passed, err := guard.Pass(nil, head)
	if err == nil && (len(passed) != len(head) || guard.requests != 1) {
		err = ErrUnparsable
	}
	if guard.limit = maxHead; err == nil {
		guard.Request, err = guard.Pass(passed, pending)
		// Rubbish after a whole request is held back, as it would be had it come a moment later.
		if err == ErrUnparsable && (guard.state == inHead || guard.state == lost) {
			err = nil
		}
	}
	if err != nil {
		return nil, err
	}
	method, _, _ := bytes.Cut(head, []byte(" "))
	guard.method = string(method)
	return guard, nil
}

// blank leaves a head its request line, its harmless headers and its triggers, and makes it the connection's last.
func blank(head []byte) (blanked []byte) {
	for i, line := range lines(head) {
		name, value, _ := bytes.Cut(line, []byte(":"))
		if i == 0 || isTrigger(value) || slices.Contains(harmless, strings.ToLower(string(name))) {
			blanked = append(append(blanked, line...), "\r\n"...)
		}
	}
	return append(blanked, "Connection: close\r\n\r\n"...)
}

// Answers returns the clone's stream as the client may read it.
func (g *Guard) Answers(clone relay.Stream) relay.Stream {
	if !g.SomeoneElses {
		return clone
	}
	return defuse(clone, g.method)
}
