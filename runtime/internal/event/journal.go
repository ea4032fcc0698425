package event

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// line is an event on its way to the log.
type line struct {
	data []byte
	page *page
}

// journal holds a copy of the queued events in a memory file system, where they outlive a killed agent.
// It has two pages, so that one can be emptied while the other fills.
type journal struct {
	mu    sync.Mutex
	pages [2]*page // the first is written to
}

type page struct {
	file    *os.File
	size    int64
	waiting int
}

func (j *journal) note(data []byte) *page {
	j.mu.Lock()
	defer j.mu.Unlock()
	p := j.pages[0]
	if p == nil {
		return nil
	}
	if _, err := p.file.WriteAt(data, p.size); err != nil {
		return nil
	}
	p.size, p.waiting = p.size+int64(len(data)), p.waiting+1
	return p
}

// settle forgets lines that have been written or given up.
func (j *journal) settle(lines []line) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, line := range lines {
		if p := line.page; p != nil {
			if p.waiting--; p.waiting == 0 && p.file.Truncate(0) == nil {
				p.size = 0
			}
		}
	}
	if other := j.pages[1]; other != nil && other.waiting == 0 {
		j.pages[0], j.pages[1] = other, j.pages[0]
	}
}

// Recover writes the events that a killed agent had queued, and from now on keeps a copy of the queue in dir.
func (l *Log) Recover(dir string) error {
	var (
		pages [2]*page
		lost  []line
	)
	for n := range pages {
		file, err := os.OpenFile(filepath.Join(dir, fmt.Sprint("queued.", n)), os.O_RDWR|os.O_CREATE, 0o600)
		if err != nil {
			return fmt.Errorf("open the queued events: %w", err)
		}
		pages[n] = &page{file: file}
		data, _ := io.ReadAll(file)
		for queued := range bytes.Lines(data) {
			if bytes.HasSuffix(queued, []byte("\n")) {
				lost = append(lost, line{data: queued})
			}
		}
	}
	if len(lost) > 0 {
		logged := map[string]bool{}
		for _, queued := range lost {
			logged[string(queued.data)] = false
		}
		for n := range 2 {
			data, _ := os.ReadFile(generation(l.dir, n))
			for written := range bytes.Lines(data) {
				if _, queued := logged[string(written)]; queued {
					logged[string(written)] = true
				}
			}
		}
		l.write(slices.DeleteFunc(lost, func(queued line) bool { return logged[string(queued.data)] }))
	}
	for _, p := range pages {
		if err := p.file.Truncate(0); err != nil {
			return err
		}
	}
	l.journal.mu.Lock()
	defer l.journal.mu.Unlock()
	l.journal.pages = pages
	return nil
}
