package source

import "testing"

func TestSources(t *testing.T) {
	for address, want := range map[string]string{
		"192.0.2.1":              "192.0.2.1",
		"::ffff:192.0.2.1":       "192.0.2.1",
		"::FFFF:c000:201":        "192.0.2.1",
		"2001:db8:0:1:aaaa::1":   "2001:db8:0:1::/64",
		"[2001:DB8:0:1:bbbb::2]": "2001:db8:0:1::/64",
		"2001:db8:0:2::1":        "2001:db8:0:2::/64",
		"fe80::1%eth0":           "fe80::/64",
	} {
		parsed, err := Parse(address)
		if got := String(Of(parsed)); err != nil || got != want {
			t.Errorf("%s: got %s, %v", address, got, err)
		}
	}
	if _, err := Parse("unix:"); err == nil {
		t.Error("a Unix socket has an address")
	}
}
