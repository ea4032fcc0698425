package recording

import (
	"fmt"
	"io/fs"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"honeyfarm/internal/disk"
	"honeyfarm/internal/wire"
)

// overhead is what a session's folder and summary take on disk.
const overhead = 12 << 10

// Store holds the recordings of a node. When it is full, the sessions that ended first go first.
type Store struct {
	dir   string
	dirty *disk.Queue[*Recorder]

	mu                  sync.Mutex
	sessionLimit, limit int64
	used                int64
	byID                map[string]*Recorder
	ended               []*Recorder
}

// Open takes over the recordings in dir. It returns the sessions that the last agent left unfinished.
func Open(dir string, sessionLimit, limit int64) (*Store, []*Recorder, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, nil, fmt.Errorf("open the recordings: %w", err)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, nil, fmt.Errorf("open the recordings: %w", err)
	}
	s := &Store{dir: dir, sessionLimit: sessionLimit, limit: limit, byID: map[string]*Recorder{}}
	s.dirty = disk.NewQueue(math.MaxInt, func(recorders []*Recorder) {
		for _, recorder := range recorders {
			recorder.write()
		}
	})
	var unfinished []*Recorder
	for _, entry := range entries {
		if !wire.ValidID(entry.Name()) {
			continue
		}
		// A folder that cannot be read still takes space, and is the first to go.
		summary, err := ReadSummary(dir, entry.Name())
		summary.ID = entry.Name()
		recorder := &Recorder{store: s, id: summary.ID, summary: summary}
		recorder.size = overhead + sizeOf(filepath.Join(dir, summary.ID))
		s.byID[summary.ID] = recorder
		s.used += recorder.size
		if err == nil && summary.Ended.IsZero() {
			unfinished = append(unfinished, recorder)
		} else {
			s.ended = append(s.ended, recorder)
		}
	}
	slices.SortFunc(s.ended, func(a, b *Recorder) int { return a.summary.Ended.Compare(b.summary.Ended) })
	return s, unfinished, nil
}

// SetLimits changes the space for one session and for all.
func (s *Store) SetLimits(sessionLimit, limit int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sessionLimit, s.limit = sessionLimit, limit
}

// Used returns the space that the recordings take.
func (s *Store) Used() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.used
}

// Flush writes out what has been recorded so far.
func (s *Store) Flush() { s.dirty.Flush() }

// Begin starts a recording, without touching the disk. A session on a decoy host outlives this node's
// agent, so its recording is taken up again; any other use of a stored id is refused.
func (s *Store) Begin(summary Summary) (*Recorder, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	recorder, stored := s.byID[summary.ID]
	if !stored {
		summary.Version, summary.CVEs = Version, []string{}
		recorder = &Recorder{store: s, id: summary.ID, summary: summary}
		s.byID[summary.ID] = recorder
		return recorder, nil
	}
	at := slices.Index(s.ended, recorder)
	recorder.mu.Lock()
	defer recorder.mu.Unlock()
	old := &recorder.summary
	if at < 0 || summary.DecoyHost == "" || old.DecoyHost != summary.DecoyHost || old.Source != summary.Source {
		return nil, fmt.Errorf("the id %s belongs to another session", summary.ID)
	}
	s.ended = slices.Delete(s.ended, at, at+1)
	old.Ended, old.EndReason, old.Deadline = time.Time{}, "", summary.Deadline
	return recorder, nil
}

// claim counts size against a recording, and makes room for it. It reports whether there is room.
func (s *Store) claim(recorder *Recorder, size int64) bool {
	s.mu.Lock()
	var evicted []*Recorder
	for s.used+size > s.limit && len(s.ended) > 0 && s.ended[0] != recorder {
		oldest := s.ended[0]
		s.ended, s.used, evicted = s.ended[1:], s.used-oldest.size, append(evicted, oldest)
		delete(s.byID, oldest.id)
	}
	fits := s.byID[recorder.id] == recorder && s.used+size <= s.limit
	if fits {
		s.used += size
		recorder.size += size
	}
	s.mu.Unlock()
	for _, old := range evicted {
		if err := os.RemoveAll(filepath.Join(s.dir, old.id)); err != nil {
			slog.Error("an old recording stays", "session", old.id, "error", err)
		}
	}
	return fits
}

// usage returns what a recording takes, and what it may take.
func (s *Store) usage(recorder *Recorder) (size, limit int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return recorder.size, s.sessionLimit
}

// retire lets a recording be evicted, or forgets one that never reached the disk.
func (s *Store) retire(recorder *Recorder) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if recorder.size == 0 {
		delete(s.byID, recorder.id)
	} else {
		s.ended = append(s.ended, recorder)
	}
}

func sizeOf(dir string) (size int64) {
	filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}
