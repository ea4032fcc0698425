package event

import (
	"net/netip"
	"time"
)

// selfTestMemory outlasts a self-test's session.
const selfTestMemory = time.Minute

// SelfTestSources is the part of loopback from which verify.yml and the agent send their probes.
var SelfTestSources = netip.MustParsePrefix("127.254.0.0/16")

// NoteSelfTest has the next minute's events of an address in SelfTestSources logged as a self-test's.
func (l *Log) NoteSelfTest(address netip.Addr) {
	if SelfTestSources.Contains(address) {
		l.selfTests.Store(address.String(), true)
		time.AfterFunc(selfTestMemory, func() { l.selfTests.Delete(address.String()) })
	}
}

// IsSelfTest reports whether ip was noted lately.
func (l *Log) IsSelfTest(ip string) bool {
	_, noted := l.selfTests.Load(ip)
	return noted
}
