// Package code gets a server's programs and libraries to decoy hosts, named by their content.
//
// A decoy host therefore needs none of a web node's packages, and a file may since have been replaced on disk.
package code

import (
	"bytes"
	"crypto/sha256"
	"debug/elf"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// MaxFiles and MaxSize bound the files of one process, and each of them.
	MaxFiles = 512
	MaxSize  = 256 << 20
	// keepFor is how long a file stays open after it was last seen mapped.
	keepFor = time.Minute
)

// ErrNotCode says that a process maps a file which must not leave its node.
var ErrNotCode = errors.New("mapped-data-file")

// File names a code file.
type File struct {
	Hash string `json:"hash"`
	Size int64  `json:"size"`
}

// Mapping is a code file as one process maps it.
type Mapping struct {
	File
	// Key is CRIU's name for the file.
	Key string `json:"key"`

	identity identity
}

// identity cannot pass to another file while the index holds this one open.
type identity struct {
	major, minor uint32
	inode, size  uint64
	modified     unix.StatxTimestamp
}

type indexed struct {
	File
	handle *os.File
	seen   time.Time
}

// Index remembers the hashes of the code that a web node's servers run. Its zero value is ready.
type Index struct {
	mu    sync.Mutex
	files map[identity]*indexed
}

// Mapped lists the files that a process maps. It fails with ErrNotCode if any is not code.
func (x *Index) Mapped(pid int) ([]Mapping, error) {
	mappings, others, err := x.survey(pid)
	if err == nil && len(others) > 0 {
		err = fmt.Errorf("%w: %q", ErrNotCode, others)
	}
	return mappings, err
}

// survey sorts the files that a process maps into code and others.
func (x *Index) survey(pid int) (mappings []Mapping, others []string, err error) {
	maps, err := os.ReadFile(fmt.Sprintf("/proc/%d/maps", pid))
	if err != nil {
		return nil, nil, err
	}
	regions := parseMaps(maps)
	if len(regions) > MaxFiles {
		return nil, nil, fmt.Errorf("process %d maps more than %d files", pid, MaxFiles)
	}
	for _, region := range regions {
		mapping, err := x.look(fmt.Sprintf("/proc/%d/map_files/%s", pid, region.addresses))
		if errors.Is(err, ErrNotCode) {
			others = append(others, region.path)
		} else if err != nil {
			return nil, nil, err
		} else {
			mappings = append(mappings, mapping)
		}
	}
	return mappings, others, nil
}

type region struct{ addresses, path string }

// parseMaps returns the first region of each file in /proc/PID/maps.
func parseMaps(maps []byte) (regions []region) {
	seen := map[string]bool{}
	for line := range bytes.Lines(maps) {
		fields := strings.SplitN(strings.TrimSpace(string(line)), " ", 6)
		if len(fields) < 6 || fields[4] == "0" || seen[fields[3]+" "+fields[4]] {
			continue
		}
		seen[fields[3]+" "+fields[4]] = true
		start, end, _ := strings.Cut(fields[0], "-")
		// The names in map_files have no leading zeros.
		regions = append(regions, region{strings.TrimLeft(start, "0") + "-" + strings.TrimLeft(end, "0"), strings.TrimSpace(fields[5])})
	}
	return regions
}

func describe(fd int, path string, flags int) (Mapping, error) {
	var stat unix.Statx_t
	if err := unix.Statx(fd, path, flags|unix.AT_STATX_DONT_SYNC, unix.STATX_BASIC_STATS|unix.STATX_MNT_ID, &stat); err != nil {
		return Mapping{}, &os.PathError{Op: "statx", Path: path, Err: err}
	}
	// Only what root put there for all to read: a server cannot dress data up as code.
	if stat.Mode&unix.S_IFMT != unix.S_IFREG || stat.Uid != 0 || stat.Mode&0o026 != 0o004 || stat.Size > MaxSize {
		return Mapping{}, ErrNotCode
	}
	return Mapping{
		Key:      fmt.Sprintf("file[%x:%x]", stat.Mnt_id, stat.Ino),
		identity: identity{stat.Dev_major, stat.Dev_minor, stat.Ino, stat.Size, stat.Mtime},
	}, nil
}

func (x *Index) look(path string) (Mapping, error) {
	mapping, err := describe(unix.AT_FDCWD, path, 0)
	if err != nil {
		return Mapping{}, err
	}
	known := x.touch(mapping.identity)
	if known == nil {
		if known, err = x.add(path, mapping.identity); err != nil {
			return Mapping{}, err
		}
	}
	mapping.File = known.File
	return mapping, nil
}

func (x *Index) touch(id identity) *indexed {
	x.mu.Lock()
	defer x.mu.Unlock()
	known := x.files[id]
	if known != nil {
		known.seen = time.Now()
	}
	return known
}

func (x *Index) add(path string, id identity) (*indexed, error) {
	handle, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	file, err := digest(handle, id)
	x.mu.Lock()
	defer x.mu.Unlock()
	if known := x.files[id]; err != nil || known != nil {
		handle.Close()
		return known, err
	}
	if x.files == nil {
		x.files = map[identity]*indexed{}
	}
	x.files[id] = &indexed{file, handle, time.Now()}
	return x.files[id], nil
}

func digest(handle *os.File, id identity) (File, error) {
	// The process may have mapped something else there since the first look.
	if opened, err := describe(int(handle.Fd()), "", unix.AT_EMPTY_PATH); err != nil || opened.identity != id {
		return File{}, ErrNotCode
	}
	var header elf.Header64
	if binary.Read(io.NewSectionReader(handle, 0, MaxSize), binary.LittleEndian, &header) != nil ||
		string(header.Ident[:4]) != elf.ELFMAG || elf.Type(header.Type) != elf.ET_EXEC && elf.Type(header.Type) != elf.ET_DYN {
		return File{}, ErrNotCode
	}
	hash := sha256.New()
	size, err := io.Copy(hash, io.NewSectionReader(handle, 0, MaxSize))
	return File{hex.EncodeToString(hash.Sum(nil)), size}, err
}

// Open returns the content of an indexed file.
func (x *Index) Open(hash string) (*io.SectionReader, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, known := range x.files {
		if known.Hash == hash {
			return io.NewSectionReader(known.handle, 0, known.Size), nil
		}
	}
	return nil, fmt.Errorf("no server here runs the code %.64q", hash)
}

// Forget closes the files that have not been seen lately, so that replaced ones can leave the disk.
func (x *Index) Forget() {
	x.mu.Lock()
	defer x.mu.Unlock()
	for id, known := range x.files {
		if time.Since(known.seen) > keepFor {
			known.handle.Close()
			delete(x.files, id)
		}
	}
}
