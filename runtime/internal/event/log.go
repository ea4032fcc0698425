package event

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"honeyfarm/internal/disk"
	"honeyfarm/internal/text"
)

// generations counts the log's files: events.jsonl, then events.jsonl.1 and so on, oldest last.
const generations = 8

// maxWaiting bounds the events that wait for a stalled disk.
const maxWaiting = 1 << 14

// Log appends events to a rotated file.
type Log struct {
	dir     string
	node    atomic.Pointer[string]
	queue   *disk.Queue[line]
	limit   atomic.Int64
	dropped atomic.Uint64

	selfTests sync.Map // by address
	journal   journal

	// files keeps readers from seeing a write that is then undone, or half a rotation.
	files   sync.RWMutex
	written chan struct{}
}

// OpenLog prepares the log in dir. All of its files together hold about limit bytes.
func OpenLog(dir, node string, limit int64) (*Log, error) {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return nil, fmt.Errorf("open the event log: %w", err)
	}
	log := &Log{dir: dir, written: make(chan struct{})}
	log.Configure(node, limit)
	log.queue = disk.NewQueue(maxWaiting, log.write)
	file, _, err := log.open()
	if err != nil {
		return nil, fmt.Errorf("open the event log: %w", err)
	}
	return log, file.Close()
}

// Configure changes the node's name and the size of the log.
func (l *Log) Configure(node string, limit int64) {
	l.node.Store(&node)
	l.limit.Store(limit)
}

// Add names this node in the event and queues it. The event must not change afterwards.
func (l *Log) Add(e *Event) {
	e.Host.Name = *l.node.Load()
	if l.IsSelfTest(e.Source.IP) {
		e.Event.Kind, e.Honeyfarm.SelfTest = "event", true
	}
	data, err := text.JSON(e)
	queued := line{data: data}
	// These three wait in the refusals file until they are written.
	if action := e.Event.Action; action != Refused && action != Observed && action != HoneytokenUsed {
		queued.page = l.journal.note(data)
	}
	if err != nil || !l.queue.Add(queued) {
		l.journal.settle([]line{queued})
		l.dropped.Add(1)
	}
}

// Flush writes out the queued events.
func (l *Log) Flush() { l.queue.Flush() }

// Dropped counts the events that could not be written.
func (l *Log) Dropped() uint64 { return l.dropped.Load() }

func (l *Log) write(events []line) {
	defer l.journal.settle(events)
	l.files.Lock()
	defer l.files.Unlock()
	close(l.written)
	l.written = make(chan struct{})
	for len(events) > 0 {
		written, err := l.fill(events)
		if err != nil {
			l.dropped.Add(uint64(len(events)))
			slog.Error("events are lost", "count", len(events), "error", err)
			return
		}
		events = events[written:]
	}
}

// fill writes events until the current file is full, and returns how many.
func (l *Log) fill(events []line) (int, error) {
	file, size, err := l.open()
	if err != nil {
		return 0, err
	}
	defer file.Close()
	room := l.limit.Load()/generations - size
	if room <= 0 && size > 0 {
		return 0, l.rotate()
	}
	var lines []byte
	count := 0
	for count == 0 || count < len(events) && int64(len(lines)) < room {
		lines = append(lines, events[count].data...)
		count++
	}
	if _, err := file.Write(lines); err != nil {
		return 0, errors.Join(err, file.Truncate(size))
	}
	return count, nil
}

// open opens the current file, and ends a line that a crash left unfinished.
func (l *Log) open() (*os.File, int64, error) {
	file, err := os.OpenFile(generation(l.dir, 0), os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o640)
	if err != nil {
		return nil, 0, err
	}
	size, err := disk.EndLine(file)
	if err != nil {
		return nil, 0, errors.Join(err, file.Close())
	}
	return file, size, nil
}

func (l *Log) rotate() error {
	for n := generations - 1; n > 0; n-- {
		if err := os.Rename(generation(l.dir, n-1), generation(l.dir, n)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func generation(dir string, n int) string {
	if n == 0 {
		return filepath.Join(dir, "events.jsonl")
	}
	return filepath.Join(dir, fmt.Sprint("events.jsonl.", n))
}

// Search calls visit, newest first, with each stored event whose line holds needle, until visit
// returns false. It passes over lines that are damaged or of another version.
func Search(dir, needle string, visit func(*Event) bool) error {
	for n := range generations {
		data, err := os.ReadFile(generation(dir, n))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return fmt.Errorf("read the event log: %w", err)
		}
		for _, line := range slices.Backward(bytes.Split(data, []byte("\n"))) {
			if !bytes.Contains(line, []byte(needle)) {
				continue
			}
			var e Event
			if json.Unmarshal(line, &e) == nil && e.Honeyfarm.Version == Version && !visit(&e) {
				return nil
			}
		}
	}
	return nil
}
