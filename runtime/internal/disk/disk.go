// Package disk writes files so that a crash leaves them readable, and away from the moment of a diversion.
package disk

import (
	"errors"
	"io/fs"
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
