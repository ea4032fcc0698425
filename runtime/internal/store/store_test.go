package store_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"honeyfarm/internal/event"
	"honeyfarm/internal/recording"
	"honeyfarm/internal/severity"
	"honeyfarm/internal/store"
	. "honeyfarm/internal/store/storetest"
)

func got[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T comparable](t *testing.T, what string, have, want T) {
	if t.Helper(); have != want {
		t.Errorf("%s: have %v, want %v", what, have, want)
	}
}

func remote(e *event.Event) *event.Event {
	e.Honeyfarm.Placement, e.Honeyfarm.DecoyHost = "remote", "decoy-1"
	return e
}

func rate(e *event.Event) severity.Level {
	return map[string]severity.Level{event.Diverted: severity.Low, event.Refused: severity.Low, event.CommandRun: severity.High, event.HoneytokenUsed: severity.Critical}[e.Event.Action]
}

func TestASessionIsPutTogetherFromAllNodes(t *testing.T) {
	s, id, ctx := New(t), event.NewID(), t.Context()
	s.Rate = rate
	attack := remote(Event(event.Diverted, "2001:db8::7", id))
	Add(t, s, "decoy-1", Event(event.Hosted, "2001:db8::7", id), Event(event.CommandRun, "2001:db8::7", id))
	Add(t, s, "web-1", attack, attack)
	Add(t, s, "web-1", attack)
	Add(t, s, "web-2", Event(event.HoneytokenUsed, "192.0.2.9", id))
	Record(t, s, "web-1", id, []recording.Entry{{Time: time.Now(), Kind: recording.In, Data: []byte("GET\xff")}}, nil)
	Record(t, s, "decoy-1", id, []recording.Entry{{Kind: recording.In, Data: []byte("forged")}}, map[string][]byte{"ab": {1}})
	session := got(s.Session(ctx, strings.ToUpper(id[:6])))
	equal(t, "session", fmt.Sprint(session.Source, session.Nodes, session.Attacks, session.Commands, session.Honeytokens, session.Severity, session.Live()),
		"2001:db8::/64[decoy-1 web-1] 1 1 1 critical true")
	timeline := got(s.Timeline(ctx, id))
	equal(t, "entries", len(timeline), 5)
	equal(t, "traffic", string(timeline[4].Data), "GET\xff")
	equal(t, "file", len(got(s.File(ctx, id, "ab"))), 1)
	equal(t, "event", got(s.Event(ctx, attack.Event.ID[:8])).Before, severity.High)
	equal(t, "totals", fmt.Sprint(got(s.Totals(ctx, store.ByAction, time.Time{}, time.Time{}))), "[{diverted 1} {honeytoken-used 1}]")
	equal(t, "points", got(s.Series(ctx, store.ByCVE, time.Now().Add(-time.Hour), time.Time{}, time.Minute))[0].Count, 1)
	equal(t, "worst source", got(s.Sources(ctx, store.SourceFilter{Order: store.MostSevere}))[0].Address, "192.0.2.9")
	equal(t, "live", len(got(s.Sessions(ctx, store.Filter{Live: true, CVE: " cve-2021-41773", Node: "web-1", Action: event.CommandRun, Text: "DB8"})).Items), 1)
	Add(t, s, "decoy-1", Event(event.SessionEnded, "2001:db8::7", id))
	equal(t, "live", len(got(s.Sessions(ctx, store.Filter{Live: true})).Items), 0)
}

func TestADecoyHostSpeaksOnlyForItself(t *testing.T) {
	s, local, hosted, ctx := New(t), event.NewID(), event.NewID(), t.Context()
	attack := remote(Event(event.Diverted, "192.0.2.2", hosted))
	Add(t, s, "web-1", Event(event.Diverted, "192.0.2.1", local))
	liar := Event(event.CommandRun, "198.51.100.1", hosted)
	liar.Host.Name, liar.Event.Kind, liar.Event.ID, liar.Timestamp = "web-1", "alert", attack.Event.ID, time.Now().AddDate(9, 0, 0)
	Add(t, s, "decoy-1", liar)
	Add(t, s, "web-1", attack)
	quiet := Event(event.CommandRun, "198.51.100.1", hosted)
	quiet.Honeyfarm.SelfTest = true
	Add(t, s, "decoy-1", quiet, Event(event.Diverted, "192.0.2.3", hosted), Event(event.HoneytokenUsed, "192.0.2.3", hosted),
		Event(event.CommandRun, "192.0.2.1", local), Event(event.CommandRun, "192.0.2.1", ""))
	Add(t, s, "decoy-2", remote(Event(event.CommandRun, "192.0.2.2", hosted)))
	var told []string
	for _, r := range got(s.Events(ctx, store.Filter{})).Items {
		told = append(told, fmt.Sprint(r.Event.Host.Name, " ", r.Event.Event.Kind, " ", r.Event.Source.IP, " ", r.Event.Timestamp.After(time.Now())))
	}
	equal(t, "events", strings.Join(told, ", "), "decoy-1 event 192.0.2.2 false, web-1 alert 192.0.2.2 false, decoy-1 event 198.51.100.1 false, web-1 alert 192.0.2.1 false")
	equal(t, "source", got(s.Session(ctx, hosted)).Source, "192.0.2.2")
	equal(t, "by id", got(s.Event(ctx, attack.Event.ID)).Event.Host.Name, "web-1")
	equal(t, "sources", len(got(s.Sources(ctx, store.SourceFilter{}))), 2)
}

func TestSearchAgreesWithAPlainScan(t *testing.T) {
	s, random, start := New(t), rand.New(rand.NewPCG(1, 2)), time.Now().Add(-3*time.Hour)
	s.Rate = rate
	var events []*event.Event
	for i := range 5000 {
		e := Event([]string{event.Refused, event.Observed}[random.IntN(2)], fmt.Sprint("192.0.2.", random.IntN(40)), "")
		e.Timestamp = start.Add(time.Duration(i+random.IntN(500)) * time.Second)
		e.Vulnerability.ID, e.URL.Original = fmt.Sprint("CVE-2020-", i/1500), []string{"/a%2e_\"\n", "/ab2ex"}[random.IntN(2)]
		events = append(events, e)
	}
	Add(t, s, "web-1", events...)
	for range 30 {
		f := store.Filter{
			Since: start.Add(time.Duration(random.IntN(5000)) * time.Second), Limit: 1 + random.IntN(300), MinSeverity: severity.Level(random.IntN(2)),
			Source: netip.PrefixFrom(netip.MustParseAddr("192.0.2.8"), 29+random.IntN(4)),
			CVE:    []string{"", "CVE-2020-1"}[random.IntN(2)], Text: []string{"", "%2E_\""}[random.IntN(2)],
		}
		var have, want []string
		for _, e := range slices.Backward(events) {
			if !e.Timestamp.Before(f.Since) && rate(e) >= f.MinSeverity && f.Source.Contains(netip.MustParseAddr(e.Source.IP)) &&
				strings.HasPrefix(e.Vulnerability.ID, f.CVE) && strings.Contains(e.URL.Original, strings.ToLower(f.Text)) {
				want = append(want, e.Event.ID)
			}
		}
		for more := true; more; more = f.Before != 0 {
			page := got(s.Events(t.Context(), f))
			for _, r := range page.Items {
				have = append(have, r.Event.Event.ID)
			}
			f.Before = page.Next
		}
		if !slices.Equal(have, want) {
			t.Fatalf("%+v finds %d events, not %d", f, len(have), len(want))
		}
	}
}

func bulky(action, session string) *event.Event {
	e := Event(action, "192.0.2.1", session)
	e.Honeyfarm.Payload = strings.Repeat("x", 20<<10)
	return e
}

func TestEvictionTakesTheLowestSeverityAndNoHold(t *testing.T) {
	s, ctx := New(t), t.Context()
	s.Rate, s.Limits.Size = rate, 1<<20
	held, severe, probe := event.NewID(), event.NewID(), event.NewID()
	Add(t, s, "web-1", bulky(event.Diverted, held), bulky(event.CommandRun, severe), bulky(event.Diverted, probe))
	equal(t, "hold", s.Hold(held, "root", "case 7"), nil)
	for range 60 {
		Add(t, s, "web-1", bulky(event.Diverted, event.NewID()), bulky(event.Refused, ""))
	}
	usage := got(s.Usage(ctx))
	equal(t, "bounded", usage.Bytes < 1<<20+100<<10 && usage.Evicted > 60, true)
	equal(t, "held", got(s.Session(ctx, held)).Hold, "case 7")
	equal(t, "severe", got(s.Session(ctx, severe)).Commands, 1)
	_, err := s.Session(ctx, probe)
	equal(t, "probe", err, store.ErrNotFound)

	equal(t, "expire", s.Expire(time.Now().Add(s.Limits.Age-time.Hour)), nil)
	equal(t, "young", got(s.Session(ctx, severe)).Commands, 1)
	equal(t, "expire", s.Expire(time.Now().Add(s.Limits.Age+time.Hour)), nil)
	equal(t, "left", len(got(s.Events(ctx, store.Filter{})).Items), 1)
	s.Limits.Size = 1
	equal(t, "full", s.Ingest(store.Batch{Node: "web-1", Cursor: "new"}), store.ErrFull)
	equal(t, "cursor", got(s.Cursor(ctx, "web-1")), "")
}

func TestARunawayDecoyHostEvictsOnlyItsOwn(t *testing.T) {
	s, id, ctx := New(t), event.NewID(), t.Context()
	s.Rate, s.Limits.Size, s.Limits.DecoyHostSize = rate, 2<<20, 512<<10
	Add(t, s, "web-1", remote(Event(event.Diverted, "192.0.2.1", id)), Event(event.Refused, "192.0.2.1", ""))
	for range 100 {
		Add(t, s, "decoy-1", bulky(event.CommandRun, id), bulky(event.CommandRun, event.NewID()))
	}
	equal(t, "bounded", got(s.Usage(ctx)).Bytes < 1<<20, true)
	equal(t, "the web node's", len(got(s.Events(ctx, store.Filter{Node: "web-1"})).Items), 2)
	equal(t, "truncated", got(s.Session(ctx, id)).Truncated, true)
}

func TestErasureLeavesNoTraceButHolds(t *testing.T) {
	path, ctx := filepath.Join(t.TempDir(), "a ?#%.db"), t.Context()
	s := got(store.Open(path))
	defer s.Close()
	gone, held := event.NewID(), event.NewID()
	Add(t, s, "web-1", Event(event.Diverted, "192.0.2.77", gone), Event(event.Refused, "192.0.2.77", ""),
		Event(event.Diverted, "192.0.2.78", held), Event(event.Refused, "192.0.3.1", ""))
	Record(t, s, "web-1", gone, []recording.Entry{{Kind: recording.In, Data: []byte("private words")}}, nil)
	s.Hold(held, "root", "")
	equal(t, "erased", got(s.Erase(netip.MustParsePrefix("192.0.2.0/24"), "root")), store.Erased{Events: 2, Sessions: 1, Held: 1})
	stored := append(got(os.ReadFile(path)), got(os.ReadFile(path+"-wal"))...)
	for words, want := range map[string]bool{"192.0.2.77": false, "private words": false, "192.0.2.78": true, "192.0.3.1": true} {
		equal(t, words, bytes.Contains(stored, []byte(words)), want)
	}
	equal(t, "audit", got(s.AuditLog(ctx, 0, 9))[0].Action, "erase")

	equal(t, "backup", s.Backup(ctx, path+".copy"), nil)
	equal(t, "overwrites", errors.Is(s.Backup(ctx, path+".copy"), os.ErrExist), true)
	restored := got(store.Open(path + ".copy"))
	defer restored.Close()
	equal(t, "restored", len(got(restored.Events(ctx, store.Filter{})).Items), 2)
}

func TestMigrationsRunOnceAndRefuseANewerFormat(t *testing.T) {
	s, steps := New(t), []string{`CREATE TABLE a (x)`, `ALTER TABLE a ADD y`}
	equal(t, "steps", errors.Join(s.Migrate("a", steps[:1]), s.Migrate("a", steps), s.Migrate("a", steps)), nil)
	equal(t, "older program", strings.Contains(fmt.Sprint(s.Migrate("a", steps[:1])), "upgrade honeyfarm"), true)
}

func TestAFollowerGoesOnWhereItStopped(t *testing.T) {
	s := New(t)
	Add(t, s, "web-1", Event(event.Refused, "192.0.2.1", ""))
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	s.Follow(ctx, "f", func([]store.Record) error { t.Error("a new follower got old events"); return nil })
	Add(t, s, "web-1", Event(event.Refused, "192.0.2.2", ""))
	for range 2 {
		err := s.Follow(t.Context(), "f", func(records []store.Record) error { return errors.New(records[0].Event.Source.IP) })
		equal(t, "first", err.Error(), "192.0.2.2")
	}
}
