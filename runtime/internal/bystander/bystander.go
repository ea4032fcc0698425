// Package bystander keeps requests that may be someone else's out of decoys and recordings.
//
// Such a request came through a shared proxy, whose connection may carry other users next, or from a
// browser that was lured into sending it with its user's credentials.
package bystander

import (
	"bytes"
	"errors"
	"net/netip"
	"slices"
)

// The reasons for which a request does not pass. Their text is the reason's name in events.
var (
	ErrSomeoneElses = errors.New("someone-elses")
	ErrUnparsable   = errors.New("unparsable")
)

// signs are the headers that proxies and browsers add.
var signs = map[string]bool{
	"via": true, "forwarded": true, "x-forwarded-for": true,
	"origin": true, "referer": true, "sec-fetch-site": true, "upgrade-insecure-requests": true,
	"cookie": true, "authorization": true, "proxy-authorization": true,
}

// isSign takes a lower-case name. A value that opens as a shell function is the attack itself.
func isSign(name string, value []byte) bool {
	return signs[name] && !bytes.HasPrefix(value, []byte("() {"))
}

// Admit judges the request that tripped a check, and the bytes that the server has read after it.
// It returns the gate for the rest of the connection, and what may go to the clone so far.
func Admit(client netip.Addr, sharedProxies []netip.Prefix, head, pending []byte) (*Gate, []byte, error) {
	if slices.ContainsFunc(sharedProxies, func(proxy netip.Prefix) bool { return proxy.Contains(client) }) {
		return nil, nil, ErrSomeoneElses
	}
	gate := &Gate{limit: len(head)}
	passed, err := gate.Pass(nil, head)
	if err != nil {
		return nil, nil, err
	}
	if len(head) == 0 || len(passed) != len(head) {
		return nil, nil, ErrUnparsable
	}
	gate.limit = maxHead
	if passed, err = gate.Pass(passed, pending); err != nil {
		return nil, nil, err
	}
	return gate, passed, nil
}
