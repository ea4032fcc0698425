package learned

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"honeyfarm/internal/disk"
	"honeyfarm/internal/event"
	"honeyfarm/internal/text"
)

const (
	maxItems    = 8192
	maxBytes    = 16 << 20
	maxReason   = 1024
	maxCounters = 16
	// hitsDelay gathers hits, which attackers make, into one write.
	hitsDelay = time.Second
	// remembered is how long an expired item stays, so that a machine that was away learns of its end.
	remembered = 24 * time.Hour
)

// The errors of a Set.
var (
	ErrNotFound = errors.New("no such rule: `honeyfarm learned` lists them")
	ErrFull     = errors.New("there is no room for more learned rules: wait for some to expire")
)

// Set is one machine's rules, each in a file of its own.
type Set struct {
	dir, epoch string
	unsaved    *disk.Queue[string]

	mu      sync.Mutex
	node    string
	entries map[string]*Entry
	bytes   int
	stamp   uint64
	hit     map[string]bool
	changed chan struct{}
}

// Open reads the set in dir, passing over a file that is damaged.
func Open(dir, node string) (*Set, error) {
	s := &Set{dir: dir, epoch: event.NewID(), node: node, entries: map[string]*Entry{}, hit: map[string]bool{}, changed: make(chan struct{})}
	s.unsaved = disk.NewQueue(math.MaxInt, s.save)
	files, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("open the learned rules: %w", err)
	}
	for _, file := range files {
		if filepath.Ext(file.Name()) != ".json" {
			continue
		}
		s.stamp++
		e := &Entry{ruleStamp: s.stamp, stamp: s.stamp}
		data, err := os.ReadFile(filepath.Join(dir, file.Name()))
		if err = errors.Join(err, json.Unmarshal(data, e), e.check()); err != nil {
			slog.Error("a learned rule is left out", "file", file.Name(), "error", err)
			continue
		}
		s.entries[e.key()] = e
		s.bytes += len(e.Offer.Body)
	}
	return s, nil
}

// Rename changes this node's name.
func (s *Set) Rename(node string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.node = node
}

// Flush writes out what has changed.
func (s *Set) Flush() {
	s.publishHits()
	s.unsaved.Flush()
}

func (s *Set) save(keys []string) {
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		s.mu.Lock()
		e := s.entries[key]
		data, err := encode(e)
		s.mu.Unlock()
		if path := filepath.Join(s.dir, key+".json"); e == nil {
			os.Remove(path)
		} else if err = errors.Join(err, os.MkdirAll(s.dir, 0o700)); err == nil {
			err = disk.Replace(path, data, 0o600, -1)
		}
		if err != nil {
			slog.Error("a learned rule will not outlast a restart", "rule", key, "error", err)
		}
	}
}

// encode leaves a body's characters as they are.
func encode(value any) ([]byte, error) {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return []byte(strings.TrimSuffix(encoded.String(), "\n")), err
}

// touch notes a change. The caller holds the lock.
func (s *Set) touch(e *Entry, rule bool) {
	s.stamp++
	if e.stamp = s.stamp; rule {
		e.ruleStamp = s.stamp
	}
	s.unsaved.Add(e.key())
	close(s.changed)
	s.changed = make(chan struct{})
}

// take keeps what is newer in an entry, but for its hits. The caller holds the lock.
func (s *Set) take(new *Entry) (*Entry, error) {
	if err := new.check(); err != nil {
		return nil, err
	}
	e, known := s.entries[new.key()]
	if !known {
		e = &Entry{Version: version}
	}
	offered, decided := !known || compareOffers(new.Offer, e.Offer) > 0, compareDecisions(new, e) > 0
	if offered {
		growth := len(new.Offer.Body) - len(e.Offer.Body)
		fits := func() bool { return (known || len(s.entries) < maxItems) && s.bytes+growth <= maxBytes }
		if !known {
			s.forget(time.Now().Add(-remembered), "")
		}
		if !fits() {
			s.forget(time.Now(), new.key())
		}
		if !fits() {
			return nil, ErrFull
		}
		e.Offer, s.entries[new.key()] = new.Offer, e
		e.Offer.Hits = nil
		s.bytes += growth
	}
	if decided {
		e.Decision, e.Decided = new.Decision, new.Decided
	}
	if offered || decided {
		s.touch(e, true)
	}
	return e, nil
}

func (s *Set) forget(expiredBy time.Time, except string) {
	for key, e := range s.entries {
		if key != except && e.rule().expired(expiredBy) {
			delete(s.entries, key)
			s.bytes -= len(e.Offer.Body)
			s.unsaved.Add(key)
		}
	}
}

// after is a time stamp that beats another, whatever the clocks say.
func after(stamp int64) int64 { return max(time.Now().UnixMicro(), stamp+1) }

// Offer adds a rule or replaces its content. An operator's decision on it stands.
func (s *Set) Offer(item Item) (err error) {
	if item.Body, err = encode(item.Body); err != nil {
		return fmt.Errorf("the body of %s %s: %w", item.Kind, item.ID, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	item.Origin, item.Created, item.Revision, item.Reason = s.node, time.Now().UTC(), after(0), text.Clip(item.Reason, maxReason/3)
	if old := s.entries[key(item.Kind, item.ID)]; old != nil {
		item.Created, item.Revision = old.Offer.Created, after(old.Offer.Revision)
	}
	_, err = s.take(&Entry{Version: version, Offer: item})
	return err
}

// Decide approves, pins or revokes a rule, and reports whether that is a change.
func (s *Set) Decide(kind, id string, state State) (bool, error) {
	if !slices.Contains(decisions, state) {
		return false, fmt.Errorf("%.40q is no decision: give active, pinned or revoked", state)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.entries[key(kind, id)]
	if e == nil || e.rule().expired(time.Now()) {
		return false, ErrNotFound
	} else if e.rule().State == state {
		return false, nil
	}
	e.Decision, e.Decided = state, after(e.Decided)
	s.touch(e, true)
	return true, nil
}

// Hit adds to one of a rule's counters.
func (s *Set) Hit(kind, id, counter string, n uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if e := s.entries[key(kind, id)]; e != nil && e.raise(s.node, counter, e.Hits[s.node][counter]+n) {
		if len(s.hit) == 0 {
			time.AfterFunc(hitsDelay, s.publishHits)
		}
		s.hit[e.key()] = true
	}
}

func (e *Entry) raise(node, counter string, count uint64) bool {
	old, known := e.Hits[node][counter]
	if count <= old || !known && (len(e.Hits[node]) >= maxCounters || len(counter) > 64) {
		return false
	}
	if e.Hits == nil {
		e.Hits = map[string]map[string]uint64{}
	}
	if e.Hits[node] == nil {
		e.Hits[node] = map[string]uint64{}
	}
	e.Hits[node][counter] = count
	return true
}

func (s *Set) publishHits() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key := range s.hit {
		if e := s.entries[key]; e != nil {
			s.touch(e, false)
		}
	}
	clear(s.hit)
}

// Items lists the rules of a kind, or of all for "", that have not expired, by kind and id. Do not change a body.
func (s *Set) Items(kind string) []Item {
	s.mu.Lock()
	defer s.mu.Unlock()
	items, now := []Item{}, time.Now()
	for _, key := range slices.Sorted(maps.Keys(s.entries)) {
		if e := s.entries[key]; (kind == "" || e.Offer.Kind == kind) && !e.rule().expired(now) {
			items = append(items, e.item())
		}
	}
	return items
}

// Changed returns a channel that the next change closes. Take it before reading.
func (s *Set) Changed() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.changed
}

// Watch calls apply with a kind's items now, and whenever one is added, changed or expires, until ctx ends.
// Hits alone are no change.
func (s *Set) Watch(ctx context.Context, kind string, apply func([]Item)) {
	var applied []Item
	for ctx.Err() == nil {
		changed, wait := s.Changed(), time.Minute
		items := s.Items(kind)
		if applied == nil || !slices.EqualFunc(items, applied, func(a, b Item) bool { return a.ID == b.ID && compareOffers(a, b) == 0 }) {
			applied = slices.Clone(items)
			apply(items)
		}
		for _, item := range applied {
			if item.expired(item.Expires) {
				wait = min(wait, time.Until(item.Expires))
			}
		}
		select {
		case <-changed:
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
}
