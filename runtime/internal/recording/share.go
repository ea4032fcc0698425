package recording

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"honeyfarm/internal/disk"
	"honeyfarm/internal/wire"
)

// What the monitor takes at most.
const (
	MaxExcerptBytes = 1 << 20
	MaxExcerptLines = 4000
	MaxFiles        = 2048
	MaxFile         = 8 << 20
)

// ValidHash reports whether a string can name a file that was left behind.
var ValidHash = regexp.MustCompile(`^[0-9a-f]{64}$`).MatchString

// Excerpt is the next lines of a recording.
type Excerpt struct {
	// Summary is zero if the node does not have the session.
	Summary Summary `json:"summary"`
	Lines   []byte  `json:"lines"`
	Next    int64   `json:"next"`
	// Done says that no more lines will follow. Files then lists the hashes of those left behind.
	Done  bool     `json:"done"`
	Files []string `json:"files"`
}

// HasNews reports whether a session has ended, or its recording has grown past offset.
func (s *Store) HasNews(id string, offset int64) bool {
	s.mu.Lock()
	recorder := s.byID[id]
	s.mu.Unlock()
	if recorder == nil || !recorder.Summary().Ended.IsZero() {
		return true
	}
	info, err := os.Stat(filepath.Join(s.dir, id, entriesFile))
	return err == nil && info.Size() > offset
}

// Excerpt reads a recording from offset on.
func (s *Store) Excerpt(id string, offset int64) (Excerpt, error) {
	s.Flush()
	summary, err := ReadSummary(s.dir, id)
	if err != nil {
		return Excerpt{Next: offset, Done: true}, nil
	}
	excerpt := Excerpt{Summary: summary, Next: offset}
	file, err := os.Open(filepath.Join(s.dir, id, entriesFile))
	if err == nil {
		defer file.Close()
		excerpt.Lines, excerpt.Next, err = disk.ReadLines(file, max(offset, 0), MaxExcerptBytes, MaxExcerptLines)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return excerpt, err
	}
	if summary.Ended.IsZero() {
		return excerpt, nil
	}
	if file != nil {
		more, _, _ := disk.ReadLines(file, excerpt.Next, 1, 1)
		if len(more) > 0 {
			return excerpt, nil
		}
	}
	excerpt.Done = true
	files, _ := os.ReadDir(filepath.Join(s.dir, id, filesDir))
	for _, file := range files {
		if info, err := file.Info(); err == nil && info.Size() <= MaxFile {
			excerpt.Files = append(excerpt.Files, strings.TrimSuffix(file.Name(), ".gz"))
		} else {
			excerpt.Summary.Truncated = true
		}
	}
	return excerpt, nil
}

// File returns a file that a session left, compressed, or nothing if it has gone.
func (s *Store) File(id, hash string) ([]byte, error) {
	if !wire.ValidID(id) || !ValidHash(hash) {
		return nil, ErrNotFound
	}
	data, err := os.ReadFile(filepath.Join(s.dir, id, filesDir, hash+".gz"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// Erase removes the ended sessions that match, and counts those that match but have yet to end.
func (s *Store) Erase(match func(Summary) bool) (live int, err error) {
	s.mu.Lock()
	var gone []string
	s.ended = slices.DeleteFunc(s.ended, func(r *Recorder) bool {
		if !match(r.Summary()) {
			return false
		}
		s.used, gone = s.used-r.size, append(gone, r.id)
		delete(s.byID, r.id)
		return true
	})
	for _, r := range s.byID {
		if match(r.Summary()) {
			live++
		}
	}
	s.mu.Unlock()
	for _, id := range gone {
		err = errors.Join(err, os.RemoveAll(filepath.Join(s.dir, id)))
	}
	return live, err
}
