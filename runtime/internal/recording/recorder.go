package recording

import (
	"bytes"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"honeyfarm/internal/disk"
	"honeyfarm/internal/event"
	"honeyfarm/internal/text"
)

const (
	// entryCost is about what a line takes beside its data.
	entryCost = 128
	// maxWaiting bounds one session's entries while the disk stalls.
	maxWaiting = 4096
	maxCVEs    = 64
)

// Recorder writes one session's recording. Only End and KeepFiles wait for the disk.
//
// Traffic may take half of a session's space, so that a long download cannot crowd out commands and files.
type Recorder struct {
	store *Store
	id    string
	size  int64 // guarded by the store's lock

	mu      sync.Mutex
	summary Summary
	waiting []Entry
	traffic int64
	queued  bool
}

// Summary returns the session's summary so far.
func (r *Recorder) Summary() Summary {
	r.mu.Lock()
	defer r.mu.Unlock()
	summary := r.summary
	summary.CVEs = slices.Clone(summary.CVEs)
	return summary
}

// Traffic records bytes of one connection, in the direction In or Out.
func (r *Recorder) Traffic(connection, direction string, data []byte) {
	_, limit := r.store.usage(r)
	r.mu.Lock()
	defer r.mu.Unlock()
	if direction == In {
		r.summary.BytesIn += int64(len(data))
	} else {
		r.summary.BytesOut += int64(len(data))
	}
	room := max(0, (limit/2-r.traffic-entryCost)*3/4)
	if int64(len(data)) > room {
		data, r.summary.Truncated = data[:room], true
	}
	if len(data) > 0 {
		r.traffic += entryCost + int64(len(data))*4/3
		r.add(Entry{Time: time.Now().UTC(), Kind: direction, Connection: connection, Data: bytes.Clone(data)})
	}
}

// Event records an event of the session.
func (r *Recorder) Event(e *event.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch e.Event.Action {
	case event.Diverted, event.Hosted:
		r.summary.Attacks++
		if cve := e.Vulnerability.ID; len(r.summary.CVEs) < maxCVEs && !slices.Contains(r.summary.CVEs, cve) {
			r.summary.CVEs = append(r.summary.CVEs, cve)
		}
	case event.CommandRun:
		r.summary.Commands++
	}
	r.add(Entry{Time: e.Timestamp, Kind: Event, Event: e})
}

func (r *Recorder) add(entry Entry) {
	if len(r.waiting) < maxWaiting {
		r.waiting = append(r.waiting, entry)
	} else {
		r.summary.Truncated = true
	}
	r.enqueue()
}

func (r *Recorder) enqueue() {
	if !r.queued {
		r.queued = r.store.dirty.Add(r)
	}
}

// KeepFiles calls keep with the folder for the session's files, then removes those for which there is no room.
func (r *Recorder) KeepFiles(keep func(dir string)) {
	r.store.Flush()
	dir := filepath.Join(r.store.dir, r.id, filesDir)
	keep(dir)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		size := sizeOf(path) + 4<<10
		// An eighth stays free for the events that name the files.
		if used, limit := r.store.usage(r); used+size > limit-limit/8 || !r.store.claim(r, size) {
			os.Remove(path)
			r.truncate()
		}
	}
}

// Abandon undoes Begin for a recording to which nothing was added.
func (r *Recorder) Abandon() { r.store.retire(r) }

// End finishes the recording.
func (r *Recorder) End(reason string) {
	r.mu.Lock()
	r.summary.Ended, r.summary.EndReason = time.Now().UTC(), reason
	r.enqueue()
	r.mu.Unlock()
	r.store.Flush()
	r.store.retire(r)
}

func (r *Recorder) truncate() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.summary.Truncated = true
}

// write runs in the store's queue, and so never twice at once.
func (r *Recorder) write() {
	r.mu.Lock()
	entries := r.waiting
	r.waiting, r.queued = nil, false
	r.mu.Unlock()

	if used, _ := r.store.usage(r); used == 0 && !r.store.claim(r, overhead) {
		r.truncate()
		return
	}
	dir := filepath.Join(r.store.dir, r.id)
	err := os.MkdirAll(dir, 0o700)
	if err == nil {
		if err = r.append(filepath.Join(dir, entriesFile), entries); err != nil {
			r.truncate()
		}
		summary, encodeErr := json.Marshal(r.Summary())
		err = errors.Join(err, encodeErr, disk.Replace(filepath.Join(dir, summaryFile), summary, 0o600, -1))
	}
	if err != nil {
		slog.Error("a recording is incomplete", "session", r.id, "error", err)
	}
}

func (r *Recorder) append(path string, entries []Entry) error {
	var lines []byte
	for _, entry := range entries {
		line, err := text.JSON(entry)
		if err != nil {
			return err
		}
		size := int64(len(line))
		if used, limit := r.store.usage(r); used+size <= limit && r.store.claim(r, size) {
			lines = append(lines, line...)
		} else {
			r.truncate()
		}
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if _, err = disk.EndLine(file); err == nil {
		_, err = file.Write(lines)
	}
	return errors.Join(err, file.Close())
}
