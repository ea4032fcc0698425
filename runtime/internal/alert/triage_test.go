package alert

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"honeyfarm/internal/agent"
	"honeyfarm/internal/event"
	"honeyfarm/internal/health"
	"honeyfarm/internal/lag"
	"honeyfarm/internal/severity"
	"honeyfarm/internal/store"
	"honeyfarm/internal/store/storetest"
)

func settingsOf(t testing.TB, format string, args ...any) *Settings {
	settings, err := parse(fmt.Appendf(nil, format, args...))
	if err != nil {
		t.Fatal(err)
	}
	return settings
}

// desk is a webhook with the default settings, and a clock that the test moves.
type desk struct {
	*testing.T
	triage
	now time.Time
}

func newDesk(t *testing.T) *desk {
	settings := settingsOf(t, "outputs: [{type: webhook, url: 'http://127.0.0.1/'}]")
	return &desk{t, newTriage(settings, settings.Outputs[0], 0), time.Now()}
}

func (d *desk) see(action, ip string) {
	e := storetest.Event(action, ip, "")
	d.consider(store.Record{Seq: 1, Event: e, Severity: severity.Rules{}.Of(e)}, d.now)
}

func (d *desk) pass(time time.Duration) {
	d.now = d.now.Add(time)
	d.tick("monitor", d.now)
}

// expect empties the queue, which must hold messages of these actions.
func (d *desk) expect(actions ...string) []message {
	d.Helper()
	var got []string
	messages := d.Waiting
	for _, m := range messages {
		got = append(got, m.Event.Event.Action)
	}
	if d.Waiting = nil; !slices.Equal(got, actions) {
		d.Fatalf("got %q, want %q", got, actions)
	}
	return messages
}

func TestAThousandScannersMakeOneDigestAndAHoneytokenAlertsAtOnce(t *testing.T) {
	d := newDesk(t)
	for i := range 1000 {
		ip := fmt.Sprintf("198.18.%d.%d", i/250, i%250)
		if d.see(event.Diverted, ip); i%10 == 0 {
			d.see(event.CommandRun, ip)
		}
		d.see(event.SessionEnded, ip)
		d.pass(3 * time.Second)
	}
	d.expect()
	d.see(event.HoneytokenUsed, "192.0.2.7")
	d.expect(event.HoneytokenUsed)
	d.pass(10 * time.Minute)
	if title := d.expect(actionDigest)[0].Title; !strings.Contains(title, "1,000 attacks and 100 commands from 1,000 sources") {
		t.Error(title)
	}
	d.pass(5 * time.Hour)
	d.expect()
}

func TestASourceAlertsAgainOnlyWhenItIsWorseOrLater(t *testing.T) {
	d := newDesk(t)
	d.threshold = severity.Low
	for _, action := range []string{event.Diverted, event.Refused, event.CommandRun, event.CommandRun, event.Diverted} {
		d.see(action, "2001:db8::"+event.NewID()[:4])
	}
	d.expect(event.CommandRun, event.Diverted)
	d.pass(time.Hour)
	d.expect(actionDigest)
	d.see(event.Diverted, "2001:db8::1")
	d.expect(event.Diverted)
}

func TestAWorkersFaultIsNewsOfItsNodeAndNotOfItsSuspect(t *testing.T) {
	d := newDesk(t)
	d.see(event.Diverted, "10.0.0.1")
	d.see(event.WorkerFaulted, "10.0.0.1")
	d.see(event.WorkerFaulted, "192.0.2.2")
	if title := d.expect(event.Diverted, event.WorkerFaulted)[1].Title; title != "A real worker faulted on a node" {
		t.Error(title)
	}
	d.pass(time.Hour)
	if title := d.expect(actionDigest)[0].Title; !strings.HasPrefix(title, "Digest: 1 memory fault from") {
		t.Error(title)
	}
}

func TestAFloodIsBoundedAndHidesNoHoneytoken(t *testing.T) {
	d := newDesk(t)
	const flood = 30000
	for i := range flood {
		if d.see(event.Diverted, fmt.Sprintf("fd00:%x::1", i)); i == 999 && len(d.Waiting) != perMinute {
			t.Fatalf("%d alerts in the first minute", len(d.Waiting))
		} else if i%1000 == 999 {
			d.pass(time.Minute)
		}
	}
	d.see(event.HoneytokenUsed, "192.0.2.7")
	if len(d.Waiting) != maxWaiting || d.Waiting[0].Level != severity.Critical || len(d.Tally.BySource) != maxTalliedSources {
		t.Errorf("%d wait, first %q", len(d.Waiting), d.Waiting[0].Title)
	}
	if counted := d.Tally.Digest.Attacks + maxWaiting - 1; counted != flood {
		t.Errorf("%d attacks are accounted for", counted)
	}
}

func TestFaultsAreToldOnceAndSoIsTheirEnd(t *testing.T) {
	for check, spoil := range map[health.Check]func(*health.Node){
		health.Silent:      func(n *health.Node) { n.Up = false },
		health.SelfTesting: func(n *health.Node) { n.SelfTest.Passed = false },
		health.Certificate: func(n *health.Node) { n.CertificateEnd = time.Now().AddDate(0, 0, 13) },
		health.Unpatched:   func(n *health.Node) { n.Agent.Lag.Unpatched = []lag.Package{{Name: "nginx"}} },
		health.Behind:      func(n *health.Node) { n.Agent.Lag.Updates = []lag.Package{{Name: "nginx"}} },
	} {
		d := newDesk(t)
		start := d.now
		mutes := Mutes{{Node: "WEB-1", Until: start.Add(10 * time.Minute)}}
		look := func(after time.Duration, spoilt bool, actions ...string) {
			t.Helper()
			node := health.Node{Agent: &agent.Status{Lag: &lag.Report{}}}
			node.NodeState = store.NodeState{Name: "web-1", Up: true, Seen: start, CertificateEnd: start.AddDate(1, 0, 0), SelfTest: store.SelfTest{Time: start, Passed: true}}
			if spoilt {
				spoil(&node)
			}
			d.pass(after)
			d.watch(health.Farm{Started: start, Nodes: []health.Node{node}}, mutes, d.now)
			d.expect(actions...)
		}
		look(0, false)
		look(5*time.Minute, true)
		look(5*time.Minute, true, string(check))
		look(time.Second, false)
		look(time.Second, true)
		look(remindAfter, true, string(check))
		look(time.Second, false)
		look(time.Minute, false, actionRecovered)
		look(time.Minute, false)
	}
}

func TestANodeIsNotSilentBecauseTheMonitorWas(t *testing.T) {
	d := newDesk(t)
	farm := health.Farm{Started: d.now, Nodes: []health.Node{{}}}
	d.watch(farm, nil, d.now.Add(time.Minute))
	d.expect()
	d.watch(farm, nil, d.now.Add(3*time.Minute))
	d.expect(string(health.Silent))
}

func TestMutesMatchAndExpire(t *testing.T) {
	dir := t.TempDir()
	AddMute(dir, Mute{Source: netip.MustParsePrefix("192.0.2.0/24")}, time.Hour)
	byCVE, _ := AddMute(dir, Mute{CVE: " cve-2021-41773"}, time.Minute)
	covered := func(action, ip string, after time.Duration) bool {
		mutes, _ := ReadMutes(dir)
		e := storetest.Event(action, ip, "")
		e.Vulnerability.ID = byCVE.CVE
		return mutes.coverEvent(e, time.Now().Add(after))
	}
	got := []bool{covered(event.HoneytokenUsed, "192.0.2.7", 0), covered(event.Diverted, "10.0.0.1", 0),
		covered(event.HoneytokenUsed, "10.0.0.1", 0), covered(event.Diverted, "10.0.0.1", time.Minute), covered(event.Diverted, "192.0.2.7", time.Hour)}
	if !slices.Equal(got, []bool{true, true, false, false, false}) {
		t.Error(got)
	}
	if RemoveMute(dir, byCVE.ID) != nil || covered(event.Diverted, "10.0.0.1", 0) || RemoveMute(dir, byCVE.ID) == nil {
		t.Error("the mute was not removed, once")
	}
	for length, m := range map[time.Duration]Mute{time.Hour: {}, time.Minute: {CVE: "heartbleed"}, time.Second: {CVE: byCVE.CVE, Node: "a"}, 2 * MaxMute: {Node: "a"}} {
		if _, err := AddMute(dir, m, length); err == nil {
			t.Errorf("%+v for %v was taken", m, length)
		}
	}
}

func TestBadSettingsNameTheCureAndNoSecret(t *testing.T) {
	for settings, cure := range map[string]string{
		"outputs: [{type: pager, url: 'https://h/SECRET'}]":                           "file, syslog, webhook or slack",
		"outputs: [{type: slack, url: 'h/SECRET'}]":                                   "https://",
		"outputs: [{type: webhook, url: 'https://h/%SECRET'}]":                        "https://",
		"outputs: [{type: slack, url: 'https://h/SECRET', send: events}]":             "send must be",
		"outputs: [{type: webhook, url: 'https://h/', headers: SECRET}]":              "line 1",
		`outputs: [{type: webhook, url: 'https://h/', headers: {A: "SECRET\nB: c"}}]`: "line break",
		"outputs: [{type: file, path: /a}, {type: file, path: /b}]":                   "its own",
		"outputs: [{type: file, path: /a, threshold: loud}]":                          "critical",
		"outputs: [{type: file, path: /a, name: ../b}]":                               "letters",
		"{metrics_listen: '0.0.0.0:9464', metrics_token: SECRET}":                     "16 characters",
		"digest_every: 0": "1s or more",
	} {
		if _, err := parse([]byte(settings)); err == nil || !strings.Contains(err.Error(), cure) || strings.Contains(err.Error(), "SEC") {
			t.Errorf("%s: %v", settings, err)
		}
	}
}
