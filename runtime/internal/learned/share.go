package learned

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"
)

// maxShared is about how many bytes one Update holds, beside one body.
const maxShared = 1 << 20

// Mark is a place in a set's history. The zero Mark, and any from before a restart, is its start.
type Mark struct {
	Epoch string `json:"epoch"`
	Stamp uint64 `json:"stamp"`
}

// Update is what changed up to a Mark.
type Update struct {
	Mark    Mark    `json:"mark"`
	Entries []Entry `json:"entries"`
}

// Await returns the changes after a mark as soon as there are any, or none when ctx ends.
// With hits, those of this node are among them.
func (s *Set) Await(ctx context.Context, since Mark, hits bool) Update {
	for {
		changed := s.Changed()
		update := s.since(since, hits)
		if len(update.Entries) > 0 {
			return update
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return update
		}
	}
}

func (s *Set) since(mark Mark, hits bool) Update {
	s.mu.Lock()
	defer s.mu.Unlock()
	if mark.Epoch != s.epoch {
		mark = Mark{Epoch: s.epoch}
	}
	update := Update{Mark: Mark{s.epoch, s.stamp}}
	for _, stored := range s.entries {
		e := *stored
		if !hits {
			e.stamp = e.ruleStamp
		}
		if e.Hits = nil; e.stamp > mark.Stamp {
			if hits {
				e.Hits = map[string]map[string]uint64{s.node: maps.Clone(stored.Hits[s.node])}
			}
			update.Entries = append(update.Entries, e)
		}
	}
	slices.SortFunc(update.Entries, func(a, b Entry) int { return cmp.Compare(a.stamp, b.stamp) })
	size := 0
	for n, e := range update.Entries {
		if size += len(e.Offer.Body) + len(e.Offer.Reason) + 512; size > maxShared {
			update.Entries, update.Mark.Stamp = update.Entries[:n+1], e.stamp
			break
		}
	}
	return update
}

// Merge takes in another machine's entries. If that is a node, from names it: it is then
// the origin of whatever is new, and is believed about no hits but its own.
func (s *Set) Merge(entries []Entry, from string) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, new := range entries {
		if s.entries[new.key()] == nil && new.rule().expired(time.Now()) {
			continue
		}
		new.Offer.Origin = cmp.Or(from, new.Offer.Origin)
		e, fault := s.take(&new)
		if fault != nil {
			err = fault
			continue
		}
		for counter, count := range new.Hits[from] {
			if e.raise(from, counter, count) {
				s.touch(e, false)
			}
		}
	}
	return err
}
