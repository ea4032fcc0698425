package policy

import (
	"bytes"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"
)

var sample = Policy{
	Rules: []Rule{
		{CVE: "CVE-2014-6271"},
		{CVE: "CVE-2009-2629", Observe: true, Scope: Scope{[]string{"*.example.org", "a"}, []uint16{80, 8443}, []string{"/bait/"}}},
		{Banner: "nginx/1.4.0", Scope: Scope{Ports: []uint16{443}}},
	},
	Exempt: []netip.Prefix{netip.MustParsePrefix("192.0.2.0/24"), netip.MustParsePrefix("2001:db8::/32")},
	WaitMS: 1, NodeRate: 2, NodeBurst: 3, SourceRate: 4, SourceBurst: 5, NewRate: 6, NewBurst: 7,
}

func TestAPolicyReadsBack(t *testing.T) {
	data, _ := sample.Encode()
	if read, err := Decode(data); err != nil || !reflect.DeepEqual(read, sample) {
		t.Error(read, err)
	}
	if !bytes.Contains(data, []byte("\xff\xff\xc0\x00\x02\x00\x78")) {
		t.Error("an IPv4 network is not written as ::ffff:192.0.2.0/120")
	}
	if !slices.Equal(sample.CVEs(false), []string{"CVE-2014-6271"}) || !slices.Equal(sample.CVEs(true), []string{"CVE-2009-2629"}) {
		t.Error(sample.CVEs(false), sample.CVEs(true))
	}
}

func TestAPolicyThatWorkersWouldCutIsRefused(t *testing.T) {
	long := Rule{CVE: "CVE-2014-6271", Scope: Scope{Paths: []string{strings.Repeat("/", maxSize)}}}
	for _, large := range []Policy{{Rules: []Rule{long}}, {Exempt: slices.Repeat(sample.Exempt, 600)}} {
		if _, err := large.Encode(); err == nil {
			t.Error("accepted", len(large.Rules), len(large.Exempt))
		}
	}
}

func FuzzDecode(f *testing.F) {
	data, _ := sample.Encode()
	f.Add(data)
	f.Fuzz(func(t *testing.T, data []byte) {
		if read, err := Decode(data); err == nil && len(read.Rules)+len(read.Exempt) > len(data)/5 {
			t.Fatal(read)
		}
	})
}
