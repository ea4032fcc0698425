package event

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"honeyfarm/internal/disk"
)

// What one Run holds at most.
const (
	MaxRunBytes = 4 << 20
	MaxRunLines = 8000
)

// Run is some lines of the log, in the order written.
type Run struct {
	Lines []byte
	// Cursor is the place after them. It names a file by its first bytes, which a rotation keeps.
	Cursor string
	// Gap says that the cursor's file had gone, so that events may be missing before these.
	Gap bool
}

// Encode puts the cursor and the gap in a line before the others, which stay as they are.
func (r Run) Encode() []byte {
	return append(fmt.Appendf(nil, "%q %t\n", r.Cursor, r.Gap), r.Lines...)
}

// DecodeRun undoes Encode.
func DecodeRun(data []byte) (run Run, err error) {
	head, lines, _ := bytes.Cut(data, []byte("\n"))
	if _, err := fmt.Sscanf(string(head[:min(len(head), 128)]), "%q %t", &run.Cursor, &run.Gap); err != nil {
		return run, fmt.Errorf("the events come without a cursor: %w", err)
	}
	run.Lines = lines
	return run, nil
}

type logFile struct {
	*os.File
	name string
}

// openAll opens the log's files that hold anything, oldest first.
func openAll(dir string) (files []logFile, closeAll func(), err error) {
	closeAll = func() {
		for _, file := range files {
			file.Close()
		}
	}
	for n := range generations {
		file, err := os.Open(generation(dir, n))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return files, closeAll, fmt.Errorf("read the event log: %w", err)
		}
		// These hold the first event's time to the nanosecond.
		var start [64]byte
		_, err = file.ReadAt(start[:], 0)
		name := fmt.Sprintf("%.8x", sha256.Sum256(start[:]))
		if err != nil || slices.ContainsFunc(files, func(seen logFile) bool { return seen.name == name }) {
			file.Close()
		} else {
			files = append(files, logFile{file, name})
		}
	}
	slices.Reverse(files)
	return files, closeAll, nil
}

// Read returns the lines that follow a cursor, or the oldest for "".
func Read(dir, cursor string) (Run, error) {
	files, closeAll, err := openAll(dir)
	defer closeAll()
	run := Run{Cursor: cursor}
	if err != nil || len(files) == 0 {
		return run, err
	}
	var (
		name   string
		offset int64
		before [1]byte
	)
	fmt.Sscan(cursor, &name, &offset)
	at := slices.IndexFunc(files, func(file logFile) bool { return file.name == name })
	if at < 0 {
		at, offset, run.Gap = 0, 0, cursor != ""
	} else if files[at].ReadAt(before[:], offset-1); before[0] != '\n' {
		offset = 0 // a power cut took the file's end
	}
	for _, file := range files[at:] {
		if run.Lines, offset, err = disk.ReadLines(file.File, offset, MaxRunBytes, MaxRunLines); err != nil {
			return Run{}, fmt.Errorf("read the event log: %w", err)
		}
		if run.Cursor = fmt.Sprint(file.name, " ", offset); len(run.Lines) > 0 {
			break
		}
		offset = 0
	}
	return run, nil
}

// Await is Read, but waits until there are lines or ctx ends.
func (l *Log) Await(ctx context.Context, cursor string) (Run, error) {
	for {
		l.files.RLock()
		written := l.written
		run, err := Read(l.dir, cursor)
		l.files.RUnlock()
		if err != nil || len(run.Lines) > 0 {
			return run, err
		}
		select {
		case <-written:
		case <-ctx.Done():
			return run, nil
		}
	}
}

// End returns the cursor of the log's end.
func End(dir string) (string, error) {
	files, closeAll, err := openAll(dir)
	defer closeAll()
	if err != nil || len(files) == 0 {
		return "", err
	}
	newest := files[len(files)-1]
	info, err := newest.Stat()
	if err != nil {
		return "", err
	}
	// A line may be half written.
	start := max(0, info.Size()-MaxRunBytes/16)
	tail := make([]byte, info.Size()-start)
	newest.ReadAt(tail, start)
	return fmt.Sprint(newest.name, " ", start+int64(bytes.LastIndexByte(tail, '\n')+1)), nil
}
