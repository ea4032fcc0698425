package event

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"

	"honeyfarm/internal/text"
)

// Erase overwrites the events that match with erased events of the same time, id and length, so that cursors stay good.
func (l *Log) Erase(match func(*Event) bool) error {
	l.Flush()
	// A rotation meanwhile moves files only towards those that are still to come.
	for n := range generations {
		if err := l.eraseIn(generation(l.dir, n), match); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (l *Log) eraseIn(path string, match func(*Event) bool) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	var data bytes.Buffer
	if _, err := data.ReadFrom(file); err != nil {
		return err
	}
	var end int64
	for old := range bytes.Lines(data.Bytes()) {
		end += int64(len(old))
		var e Event
		if json.Unmarshal(old, &e) != nil || !match(&e) {
			continue
		}
		blank := New(Erased)
		blank.Timestamp, blank.Event.ID, blank.Host = e.Timestamp, e.Event.ID, e.Host
		line, err := text.JSON(blank)
		if err != nil || len(line) > len(old) {
			line = []byte("\n")
		}
		l.files.Lock()
		_, err = file.WriteAt(append(line[:len(line)-1], bytes.Repeat([]byte(" "), len(old)-len(line))...), end-int64(len(old)))
		l.files.Unlock()
		if err != nil {
			return err
		}
	}
	return nil
}
