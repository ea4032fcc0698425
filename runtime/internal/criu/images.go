package criu

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// MaxImage bounds one image, of which a traveller's memory is the largest.
const MaxImage = 512 << 20

// travels matches the images of one plain process. Any other, such as CRIU's copy of a file, stays behind.
var travels = regexp.MustCompile(`^(inventory|pstree|files|pages-1|(fdinfo|core|ids|mm|pagemap|fs)-[0-9]{1,8})\.img$`).MatchString

// Memory is a tmpfs that is mounted nowhere, so it goes with the agent however that ends.
type Memory struct {
	open func() (*os.Root, error)
	next atomic.Uint64
}

// NewMemory makes room for images when the first need it: at most a quarter of the machine's memory.
func NewMemory() *Memory { return &Memory{open: sync.OnceValues(mountTmpfs)} }

func mountTmpfs() (*os.Root, error) {
	setup, err := unix.Fsopen("tmpfs", unix.FSOPEN_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("make a tmpfs: %w", err)
	}
	defer unix.Close(setup)
	// Only kernels from 6.4 know this option.
	unix.FsconfigSetFlag(setup, "noswap")
	err = errors.Join(unix.FsconfigSetString(setup, "size", "25%"), unix.FsconfigSetString(setup, "mode", "700"), unix.FsconfigCreate(setup))
	mount, mountErr := unix.Fsmount(setup, unix.FSMOUNT_CLOEXEC, unix.MOUNT_ATTR_NOEXEC|unix.MOUNT_ATTR_NODEV|unix.MOUNT_ATTR_NOSUID)
	if err = errors.Join(err, mountErr); err != nil {
		return nil, fmt.Errorf("make a tmpfs: %w", err)
	}
	// The mount's descriptor stays open for as long as the agent runs.
	return os.OpenRoot(fmt.Sprint("/proc/self/fd/", mount))
}

// Images is the folder of one dump.
type Images struct {
	parent *os.Root
	name   string
	root   *os.Root
	dir    *os.File
}

// NewImages makes an empty folder. The caller must Discard it.
func (m *Memory) NewImages() (_ *Images, err error) {
	i := &Images{name: strconv.FormatUint(m.next.Add(1), 10)}
	if i.parent, err = m.open(); err != nil {
		return nil, err
	}
	if err = i.parent.Mkdir(i.name, 0o700); err == nil {
		i.root, err = i.parent.OpenRoot(i.name)
	}
	if err == nil {
		i.dir, err = i.root.Open(".")
	}
	if err != nil {
		i.Discard()
		return nil, fmt.Errorf("make a folder for images: %w", err)
	}
	return i, nil
}

// Discard frees the images.
func (i *Images) Discard() {
	i.dir.Close()
	if i.root != nil {
		i.root.Close()
	}
	i.parent.RemoveAll(i.name)
}

// Each calls send with each image that a restore needs.
func (i *Images) Each(send func(name string, content *io.SectionReader) error) error {
	entries, err := fs.ReadDir(i.root.FS(), ".")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if !travels(entry.Name()) {
			continue
		}
		file, err := i.root.Open(entry.Name())
		if err != nil {
			return err
		}
		size, err := file.Seek(0, io.SeekEnd)
		if err == nil {
			err = send(entry.Name(), io.NewSectionReader(file, 0, size))
		}
		if file.Close(); err != nil {
			return err
		}
	}
	return nil
}

// Add stores an image that a web node sent.
func (i *Images) Add(name string, size int64, content io.Reader) error {
	if !travels(name) || size < 0 || size > MaxImage {
		return fmt.Errorf("%.64q of %d bytes is no traveller's image", name, size)
	}
	file, err := i.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.CopyN(file, content, size)
	return errors.Join(err, file.Close())
}

// CopyTo writes all the images to a new folder on disk, where they can be searched for secrets.
func (i *Images) CopyTo(dir string) error {
	if err := errors.Join(os.MkdirAll(filepath.Dir(dir), 0o700), os.Mkdir(dir, 0o700)); err != nil {
		return err
	}
	return os.CopyFS(dir, i.root.FS())
}
