package decoy

import (
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// maxPath is the length of path at which a directory is listed instead of entered.
const maxPath = 1024

// A File is something that an attacker created, changed or deleted. Path and Target are the attacker's text.
type File struct {
	Path string `json:"path"`
	// Type is file, symlink, deleted, special, or directory for one too deep to enter.
	Type string `json:"type"`
	Mode uint32 `json:"mode"`
	Size int64  `json:"size"`
	// SHA256 is empty for a file that is mostly holes: reading those has no bound.
	SHA256 string `json:"sha256,omitempty"`
	Target string `json:"target,omitempty"`
	Stored bool   `json:"stored,omitempty"`
}

// A collector reads the writable layer of a decoy in which nothing runs any more.
type collector struct {
	disk    *disk
	keepDir string
	byInode map[uint64]File // so that hard links are read once
	files   []File
	faults  []error
}

// leftBehind lists what was written, in order of path. One fault does not end the list.
func (k *disk) leftBehind(keepDir string) ([]File, error) {
	c := collector{disk: k, keepDir: keepDir, byInode: map[uint64]File{}}
	c.walk(k.upper, "")
	slices.SortFunc(c.files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	if len(c.faults) > 0 {
		return c.files, fmt.Errorf("collect files: %d faults, the first being %q", len(c.faults), c.faults[0])
	}
	return c.files, nil
}

func (c *collector) walk(dir *os.Root, prefix string) {
	entries, err := fs.ReadDir(dir.FS(), ".")
	if err != nil {
		c.faults = append(c.faults, err)
	}
	for _, entry := range entries {
		if err := c.visit(dir, entry.Name(), prefix+"/"+entry.Name()); err != nil {
			c.faults = append(c.faults, err)
		}
	}
}

func (c *collector) visit(dir *os.Root, name, path string) error {
	info, err := dir.Lstat(name)
	if err != nil {
		return err
	}
	stat := info.Sys().(*syscall.Stat_t)
	file := File{Path: path, Mode: stat.Mode & 0o7777}
	switch {
	case info.IsDir() && len(path) < maxPath:
		sub, err := dir.OpenRoot(name)
		if err != nil {
			return err
		}
		c.walk(sub, path)
		return sub.Close()
	case info.IsDir():
		file.Type = "directory"
	case info.Mode()&fs.ModeCharDevice != 0 && stat.Rdev == 0:
		file.Type = "deleted" // overlayfs marks a deletion with this device
	case stat.Uid == 0 || int(stat.Uid) == c.disk.rootID:
		return nil // ours or LXC's: nothing inside can act as root
	case info.Mode().IsRegular():
		file.Type, file.Size = "file", stat.Size
		if first, linked := c.byInode[stat.Ino]; linked {
			file.SHA256, file.Stored = first.SHA256, first.Stored
		} else if stat.Size <= 2*512*stat.Blocks+4096 {
			err = c.read(dir, name, &file)
			c.byInode[stat.Ino] = file
		}
	case info.Mode()&fs.ModeSymlink != 0:
		file.Type = "symlink"
		file.Target, err = dir.Readlink(name)
	default:
		file.Type = "special"
	}
	c.files = append(c.files, file)
	return err
}

// read hashes a regular file, and stores it compressed: in that form no loader or shell runs it.
func (c *collector) read(dir *os.Root, name string, file *File) error {
	content, err := dir.Open(name)
	if err != nil {
		return err
	}
	defer content.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, content); err != nil {
		return err
	}
	file.SHA256 = hex.EncodeToString(hash.Sum(nil))
	if c.keepDir == "" {
		return nil
	}
	err = store(filepath.Join(c.keepDir, file.SHA256+".gz"), io.NewSectionReader(content, 0, file.Size))
	file.Stored = err == nil
	return err
}

func store(path string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	out, err := os.CreateTemp(filepath.Dir(path), ".partial")
	if err != nil {
		return err
	}
	packer := gzip.NewWriter(out)
	_, err = io.Copy(packer, content)
	if err = errors.Join(err, packer.Close(), out.Close()); err != nil {
		return errors.Join(err, os.Remove(out.Name()))
	}
	return os.Rename(out.Name(), path)
}
