package severity

import (
	"net/netip"
	"testing"

	"honeyfarm/internal/event"
)

func TestLevels(t *testing.T) {
	office := Rules{Internal: []netip.Prefix{netip.MustParsePrefix("198.51.100.0/24")}}
	for _, c := range []struct {
		rules      Rules
		action, ip string
		selfTest   bool
		want       Level
	}{
		{Rules{}, event.Diverted, "192.0.2.7", false, Low},
		{Rules{}, event.Refused, "", false, Low},
		{Rules{}, event.CommandRun, "192.0.2.7", false, Medium},
		{Rules{}, event.FileLeft, "10.0.0.7", false, Medium},
		{Rules{}, event.Observed, "::ffff:10.0.0.7", false, High},
		{Rules{}, event.Diverted, "fd00::7", false, High},
		{Rules{}, event.Hosted, "10.0.0.7", false, Info},
		{Rules{}, event.HoneytokenUsed, "192.0.2.7", false, Critical},
		{Rules{}, event.Diverted, "127.254.0.1", true, Info},
		{office, event.Diverted, "198.51.100.7", false, High},
		{office, event.Diverted, "10.0.0.7", false, Low},
		{Rules{Internal: []netip.Prefix{}}, event.Diverted, "10.0.0.7", false, Low},
	} {
		e := event.New(c.action)
		e.Source.IP, e.Honeyfarm.SelfTest = c.ip, c.selfTest
		if got := c.rules.Of(e); got != c.want {
			t.Errorf("%+v is %v", c, got)
		}
	}
}

func TestNamesAsPeopleTypeThem(t *testing.T) {
	var level Level
	if err := level.UnmarshalText([]byte(" HIGH\r\n")); err != nil || level != High {
		t.Errorf("got %v, %v", level, err)
	}
	if level.UnmarshalText([]byte("severe")) == nil {
		t.Error("an unknown name passed")
	}
}
