package indicator

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"honeyfarm/internal/event"
	"honeyfarm/internal/severity"
	"honeyfarm/internal/store/storetest"
)

func collect(t *testing.T, events ...*event.Event) []*Indicator {
	s := storetest.New(t)
	storetest.Add(t, s, "web-1", events...)
	found, err := Collect(t.Context(), s, severity.Rules{}, time.Now().Add(-time.Hour), Kinds)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

// visit is an attack, a download and a dropped file.
func visit(ip string, change func(*event.Event)) []*event.Event {
	session := event.NewID()
	attack, fetch, file := storetest.Event(event.Diverted, ip, session), storetest.Event(event.ConnectionAttempted, ip, session), storetest.Event(event.FileLeft, ip, session)
	change(attack)
	fetch.Destination, fetch.URL.Original = event.Endpoint{IP: "203.0.113.1", Domain: "Drop.Example.NET."}, "http://drop.example.net/it's;=1"
	file.File.Path, file.File.Size, file.File.Hash.SHA256 = "/tmp/x", 1, strings.Repeat("ab", 32)
	return []*event.Event{attack, fetch, file}
}

func asItIs(*event.Event) {}

func TestAnAttackersOwnVisit(t *testing.T) {
	var got []string
	for _, i := range collect(t, slices.Concat(visit("192.0.2.7", asItIs), visit("2001:db8::1", asItIs), visit("2001:db8::2", asItIs), visit("10.0.0.1", asItIs))...) {
		got = append(got, fmt.Sprint(i.pattern(), i.Count))
	}
	want := []string{
		"[ipv4-addr:value = '192.0.2.7']1", "[ipv6-addr:value = '2001:db8::/64']2", "[file:hashes.'SHA-256' = '" + strings.Repeat("ab", 32) + "']4",
		`[url:value = 'http://drop.example.net/it\'s;=1']4`, "[domain-name:value = 'drop.example.net']4",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestWhoIsNeverListed(t *testing.T) {
	for name, change := range map[string]func(*event.Event){
		"someone else's":     func(e *event.Event) { e.Honeyfarm.SomeoneElses = true },
		"a self-test":        func(e *event.Event) { e.Honeyfarm.SelfTest = true },
		"its address":        func(e *event.Event) { e.Source.IP = "127.254.0.9" },
		"refused, unjudged":  func(e *event.Event) { e.Event.Action = event.Refused },
		"later, unjudged":    func(e *event.Event) { e.Honeyfarm.Attack = event.NewID() },
		"a decoy host's say": func(e *event.Event) { e.Event.Action = event.Hosted },
		"too old":            func(e *event.Event) { e.Timestamp = e.Timestamp.Add(-2 * time.Hour) },
	} {
		if found := collect(t, visit("192.0.2.7", change)...); len(found) > 0 {
			t.Errorf("%s: %+v", name, found[0])
		}
	}
}

func TestEveryPageIsRead(t *testing.T) {
	var events []*event.Event
	for i := range 1100 {
		events = append(events, storetest.Event(event.Diverted, fmt.Sprintf("2001:db8:%x::1", i), ""))
	}
	if found := collect(t, events...); len(found) != len(events) {
		t.Errorf("%d indicators", len(found))
	}
}

func FuzzHostileValuesStayText(f *testing.F) {
	for _, seed := range []string{"=cmd|' /C calc'!A0", "@SUM(1)", "-1.example.net", "a\r\n=1", "http://example.net/;=1+1,\"", "http://example.net/\x1b[2J\xff",
		"http://user:secret@example.net/", "http://example.net/?password=hunter2hunter2", "x'] OR [url:value = 'y", "10.0.0.1", "db.internal"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, hostile string) {
		c := newCollector(severity.Rules{})
		events := visit("192.0.2.7", asItIs)
		events[1].Destination.Domain, events[1].URL.Original, events[2].File.Hash.SHA256 = hostile, hostile, hostile
		c.attack(events[0])
		c.deed(events[1])
		c.deed(events[2])
		var table, bundle strings.Builder
		WriteCSV(&table, c.list(Kinds))
		WriteSTIX(&bundle, c.list(Kinds))
		rows, err := csv.NewReader(strings.NewReader(table.String())).ReadAll()
		if err != nil || len(rows) != strings.Count(table.String(), "\n") || !json.Valid([]byte(bundle.String())) {
			t.Fatal(err, table.String(), bundle.String())
		}
		for _, cell := range slices.Concat(rows...) {
			unprintable := strings.ContainsFunc(cell, func(r rune) bool { return r < ' ' || r > '~' })
			leaks := strings.Contains(cell, "user:secret@") || strings.Contains(cell, "password=hunter2") || cell == "10.0.0.1" || cell == "db.internal"
			if strings.ContainsAny(cell[:1], "=+-@") || strings.Contains(cell, ";") || unprintable || leaks {
				t.Errorf("the cell %q", cell)
			}
		}
	})
}
