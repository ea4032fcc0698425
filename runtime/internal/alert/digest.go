package alert

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"honeyfarm/internal/event"
	"honeyfarm/internal/severity"
	"honeyfarm/internal/wire"
)

// A tally stops telling things apart at these numbers.
const (
	maxTalliedSources = 10000
	maxTalliedCVEs    = 100
	topCount          = 5
)

// Digest sums up the events that made no alert of their own.
type Digest struct {
	Start        time.Time `json:"start"`
	Attacks      int       `json:"attacks"`
	Sources      int       `json:"sources"`
	Commands     int       `json:"commands"`
	Connections  int       `json:"connections"`
	Files        int       `json:"files"`
	Honeytokens  int       `json:"honeytokens"`
	MemoryFaults int       `json:"memory_faults"`
	Learned      int       `json:"signatures_learned"`
	Matches      int       `json:"signature_matches"`
	TopCVEs      []Count   `json:"top_cves"`
	TopSources   []Count   `json:"top_sources"`
}

// Count is the number of attacks on a CVE, or of events from a source.
type Count struct {
	Name  string `json:"name"`
	Count int    `json:"count"`
}

// tally is a digest in the making.
type tally struct {
	Digest   Digest         `json:"digest"`
	Highest  severity.Level `json:"highest"`
	ByCVE    map[string]int `json:"by_cve"`
	BySource map[string]int `json:"by_source"`
}

func newTally(now time.Time) *tally {
	return &tally{Digest: Digest{Start: now.UTC()}, ByCVE: map[string]int{}, BySource: map[string]int{}}
}

func (t *tally) add(e *event.Event, level severity.Level) {
	count := func(in map[string]int, key string, limit int) {
		if key != "" && (in[key] > 0 || len(in) < limit) {
			in[key]++
		}
	}
	t.Highest = max(t.Highest, level)
	count(t.BySource, sourceOf(e), maxTalliedSources)
	switch e.Event.Action {
	case event.CommandRun:
		t.Digest.Commands++
	case event.ConnectionAttempted:
		t.Digest.Connections++
	case event.FileLeft:
		t.Digest.Files++
	case event.HoneytokenUsed:
		t.Digest.Honeytokens++
	case event.WorkerFaulted, event.HeapOverflow:
		t.Digest.MemoryFaults++
	case event.SignatureLearned:
		t.Digest.Learned++
	case event.SignatureMatched, event.SignatureBlocked:
		t.Digest.Matches++
	}
	if isAttack(e) {
		t.Digest.Attacks++
		count(t.ByCVE, matching(wire.ValidCVE, e.Vulnerability.ID, ""), maxTalliedCVEs)
	}
}

func top(counts map[string]int) (list []Count, words string) {
	names := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	list = []Count{}
	var parts []string
	for _, name := range names[:min(len(names), topCount)] {
		list, parts = append(list, Count{name, counts[name]}), append(parts, fmt.Sprintf("%s (%d)", name, counts[name]))
	}
	return list, cmp.Or(strings.Join(parts, ", "), "none")
}

func (t *tally) message(monitor string, now time.Time) message {
	some := func(n int, noun string) string {
		return humanize.Comma(int64(n)) + " " + english.PluralWord(n, noun, "")
	}
	digest := t.Digest
	digest.Sources = len(t.BySource)
	sources := some(digest.Sources, "source")
	if digest.Sources == maxTalliedSources {
		sources = "at least " + sources
	}
	var parts []string
	for _, part := range []Count{
		{"honeytoken use", digest.Honeytokens}, {"memory fault", digest.MemoryFaults}, {"attack", digest.Attacks}, {"command", digest.Commands},
		{"connection attempt", digest.Connections}, {"dropped file", digest.Files},
		{"new signature", digest.Learned}, {"signature match", digest.Matches},
	} {
		if part.Count > 0 {
			parts = append(parts, some(part.Count, part.Name))
		}
	}
	m := notice(actionDigest, monitor, now, t.Highest, fmt.Sprintf("Digest: %s from %s since %s UTC",
		cmp.Or(english.WordSeries(parts, "and"), "activity in decoys"), sources, digest.Start.Format("2006-01-02 15:04")))
	var cves, busiest string
	digest.TopCVEs, cves = top(t.ByCVE)
	digest.TopSources, busiest = top(t.BySource)
	m.Digest, m.Detail = &digest, fmt.Sprintf("Most tried: %s. Busiest: %s.", cves, busiest)
	return m
}
