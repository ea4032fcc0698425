// Package recording stores what happened in each session, within a bounded space.
//
// A session is a folder: session.json holds its Summary, recording.jsonl one Entry a line, and files/ what it left behind.
package recording

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"honeyfarm/internal/event"
	"honeyfarm/internal/wire"
)

// Version is the version of a session's folder, which its summary names.
const Version = 1

const (
	summaryFile = "session.json"
	entriesFile = "recording.jsonl"
	filesDir    = "files"
	// maxLine is more than the longest entry that the agent writes.
	maxLine = 16 << 20
)

// ErrNotFound says that no such session is stored.
var ErrNotFound = errors.New("no such session")

// Summary describes a session as one node saw it.
type Summary struct {
	Version   int       `json:"version"`
	ID        string    `json:"id"`
	Source    string    `json:"source"`
	Placement string    `json:"placement"`
	DecoyHost string    `json:"decoy_host,omitempty"`
	Started   time.Time `json:"started"`
	Deadline  time.Time `json:"deadline"`
	Ended     time.Time `json:"ended,omitzero"`
	EndReason string    `json:"end_reason,omitempty"`
	CVEs      []string  `json:"cves"`
	Attacks   int       `json:"attacks"`
	Commands  int       `json:"commands"`
	BytesIn   int64     `json:"bytes_in"`
	BytesOut  int64     `json:"bytes_out"`
	// Truncated says that a limit kept something out of the recording.
	Truncated bool `json:"truncated"`
}

// The kinds of entry.
const (
	In    = "in"
	Out   = "out"
	Event = "event"
)

// Entry is some bytes to or from the client, or an event.
type Entry struct {
	Time time.Time `json:"time"`
	Kind string    `json:"kind"`
	// Connection is the id of the attack that brought the connection.
	Connection string       `json:"connection,omitempty"`
	Data       []byte       `json:"data,omitempty"`
	Event      *event.Event `json:"event,omitempty"`
}

// ReadSummary reads one session's summary.
func ReadSummary(dir, id string) (Summary, error) {
	if !wire.ValidID(id) {
		return Summary{}, ErrNotFound
	}
	data, err := os.ReadFile(filepath.Join(dir, id, summaryFile))
	if errors.Is(err, fs.ErrNotExist) {
		return Summary{}, ErrNotFound
	} else if err != nil {
		return Summary{}, err
	}
	var summary Summary
	if err := json.Unmarshal(data, &summary); err != nil {
		return Summary{}, fmt.Errorf("read session %s: %w", id, err)
	}
	if summary.Version != Version {
		return Summary{}, fmt.Errorf("session %s has format %d, and this program reads format %d", id, summary.Version, Version)
	}
	return summary, nil
}

// List returns the readable sessions whose ids start with prefix, oldest first.
func List(dir, prefix string) ([]Summary, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	summaries := []Summary{}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		if summary, err := ReadSummary(dir, entry.Name()); err == nil {
			summaries = append(summaries, summary)
		}
	}
	slices.SortFunc(summaries, func(a, b Summary) int { return a.Started.Compare(b.Started) })
	return summaries, nil
}

// ReadEntries reads a session's recording, passing over a line that a crash cut short.
func ReadEntries(dir, id string) ([]Entry, error) {
	entries := []Entry{}
	if !wire.ValidID(id) {
		return nil, ErrNotFound
	}
	file, err := os.Open(filepath.Join(dir, id, entriesFile))
	if errors.Is(err, fs.ErrNotExist) {
		return entries, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, maxLine)
	for lines.Scan() {
		if entry, ok := ParseEntry(lines.Bytes()); ok {
			entries = append(entries, entry)
		}
	}
	return entries, lines.Err()
}

// ParseEntry reads one line of a recording.
func ParseEntry(line []byte) (entry Entry, ok bool) {
	ok = json.Unmarshal(line, &entry) == nil && (entry.Kind == Event) == (entry.Event != nil)
	return entry, ok
}
