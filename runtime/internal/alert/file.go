package alert

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"
	"sync"

	"honeyfarm/internal/disk"
)

const (
	// maxFile is the size at which a file is renamed to .1, in place of the one before.
	maxFile = 128 << 20
	// tailSize holds the last event, whatever notices follow it.
	tailSize = 1 << 20
)

// writing keeps a test message out of the way of an output that rotates its file.
var writing sync.Mutex

// fileSink appends ECS lines to a file.
type fileSink struct {
	path  string
	limit int64
}

func (f fileSink) send(_ context.Context, messages []message) (int, error) {
	var lines []byte
	for _, m := range messages {
		line, err := m.ecs()
		if err != nil && lines == nil {
			return 0, rejected{err}
		} else if err != nil {
			break
		}
		lines = append(lines, line...)
	}
	writing.Lock()
	defer writing.Unlock()
	if info, err := os.Stat(f.path); err == nil && info.Size() >= f.limit {
		if err := os.Rename(f.path, f.path+".1"); err != nil {
			return 0, err
		}
	}
	file, err := os.OpenFile(f.path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o640)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	size, err := disk.EndLine(file)
	if err != nil {
		return 0, err
	}
	if _, err := file.Write(lines); err != nil {
		return 0, errors.Join(err, file.Truncate(size))
	}
	return bytes.Count(lines, []byte{'\n'}), nil
}

func (fileSink) close() {}

// written returns the sequence number of the last event in the file, so that a crash repeats none.
func (f fileSink) written() int64 {
	for _, path := range []string{f.path, f.path + ".1"} {
		file, err := os.Open(path)
		if err != nil {
			continue
		}
		file.Seek(-tailSize, io.SeekEnd) // fails, harmlessly, in a shorter file
		tail, _ := io.ReadAll(io.LimitReader(file, tailSize))
		file.Close()
		for _, line := range slices.Backward(bytes.Split(tail, []byte{'\n'})) {
			var last struct{ Event struct{ Sequence int64 } }
			if json.Unmarshal(line, &last) == nil && last.Event.Sequence > 0 {
				return last.Event.Sequence
			}
		}
	}
	return 0
}
