// Package disk writes files so that a crash leaves them readable, and away from the moment of a diversion.
package disk

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
)

// Replace puts a new file in the place of path in one step. A gid of -1 leaves the group alone.
func Replace(path string, data []byte, mode fs.FileMode, gid int) error {
	staged := path + ".new"
	err := os.WriteFile(staged, data, 0o600)
	if err == nil {
		err = errors.Join(os.Chown(staged, -1, gid), os.Chmod(staged, mode))
	}
	if err != nil {
		os.Remove(staged)
		return err
	}
	return os.Rename(staged, path)
}

// EndLine finishes the last line of a file that is open for appending, and returns the file's size.
func EndLine(file *os.File) (int64, error) {
	info, err := file.Stat()
	if err != nil || info.Size() == 0 {
		return 0, err
	}
	var last [1]byte
	if _, err := file.ReadAt(last[:], info.Size()-1); err != nil || last[0] == '\n' {
		return info.Size(), err
	}
	_, err = file.WriteString("\n")
	return info.Size() + 1, err
}

// ReadLines returns whole lines from offset on: up to limit bytes and count lines. It empties a line
// that is longer than limit, and so also returns the offset of what comes next.
func ReadLines(file *os.File, offset int64, limit, count int) (lines []byte, next int64, err error) {
	reader := bufio.NewReader(io.NewSectionReader(file, offset, math.MaxInt64-offset))
	for next = offset; count > 0; count-- {
		line, err := reader.ReadBytes('\n')
		if errors.Is(err, io.EOF) || len(lines) > 0 && len(lines)+len(line) > limit {
			break
		} else if err != nil {
			return nil, offset, err
		}
		if next += int64(len(line)); len(line) > limit {
			line = []byte("\n")
		}
		lines = append(lines, line...)
	}
	return lines, next, nil
}
