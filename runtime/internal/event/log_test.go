package event

import (
	"encoding/json"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"honeyfarm/internal/wire"
)

func TestALineIsNestedECS(t *testing.T) {
	dir := t.TempDir()
	log, _ := OpenLog(dir, "web-1", 1<<20)
	log.Add(OfAttack(wire.Attack{
		ID: "0123456789abcdef", CVE: "CVE-2014-6271", Reason: "budget", Time: time.Unix(1e9, 0), TLS: true,
		Source: netip.MustParseAddrPort("192.0.2.1:5"), DestinationPort: 443, Host: "a", Method: "GET", URL: "/\n", UserAgent: "\x1b",
	}))
	log.Flush()
	want := `{"@timestamp":"2001-09-09T01:46:40Z",` +
		`"event":{"id":"0123456789abcdef","kind":"alert","module":"honeyfarm","action":"refused","reason":"budget"},` +
		`"host":{"name":"web-1"},"vulnerability":{"id":"CVE-2014-6271"},"source":{"ip":"192.0.2.1","port":5},"destination":{"port":443},` +
		`"http":{"request":{"method":"GET"}},"url":{"scheme":"https","domain":"a","original":"/\n"},` +
		`"user_agent":{"original":"\u001b"},"honeyfarm":{"version":1}}` + "\n"
	if got, _ := os.ReadFile(filepath.Join(dir, "events.jsonl")); string(got) != want {
		t.Errorf("got %s", got)
	}
}

func TestAnAttackFromTheFutureGetsThePresentTime(t *testing.T) {
	e := OfAttack(wire.Attack{Time: time.Now().Add(time.Hour)})
	if _, err := json.Marshal(e); err != nil || time.Until(e.Timestamp) > 0 {
		t.Error(e.Timestamp, err)
	}
}

func TestTheLogIsBoundedAndKeepsTheNewestInOrder(t *testing.T) {
	const limit = 64 << 10
	dir := t.TempDir()
	log, _ := OpenLog(dir, "web-1", limit)
	const last = 3000
	for n := range uint64(last) {
		e := New(RefusalsDropped)
		e.Honeyfarm.Dropped = n + 1
		log.Add(e)
	}
	log.Flush()
	var size int64
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		info, _ := entry.Info()
		size += info.Size()
	}
	if size > limit+limit/20 || size < limit*3/4 {
		t.Error("the log takes", size)
	}
	next := uint64(last)
	Search(dir, "", func(e *Event) bool {
		if e.Honeyfarm.Dropped != next {
			t.Fatalf("got %d in place of %d", e.Honeyfarm.Dropped, next)
		}
		next--
		return true
	})
	if last-next < 200 || log.Dropped() > 0 {
		t.Errorf("%d are left, and %d were dropped", last-next, log.Dropped())
	}
}

func TestALineCutByACrashDoesNotSpoilTheNext(t *testing.T) {
	dir := t.TempDir()
	os.WriteFile(filepath.Join(dir, "events.jsonl"), []byte(`{"@time`), 0o640)
	log, _ := OpenLog(dir, "web-1", 1<<20)
	log.Add(New(SessionEnded))
	log.Flush()
	var actions []string
	Search(dir, "", func(e *Event) bool { actions = append(actions, e.Event.Action); return true })
	if strings.Join(actions, ",") != SessionEnded {
		t.Error(actions)
	}
}

func TestEventsThatCannotBeWrittenAreCounted(t *testing.T) {
	dir := t.TempDir()
	log, _ := OpenLog(dir, "web-1", 1<<20)
	os.RemoveAll(dir)
	log.Add(New(SessionEnded))
	if log.Flush(); log.Dropped() != 1 {
		t.Error("dropped", log.Dropped())
	}
}
