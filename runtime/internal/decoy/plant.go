package decoy

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"golang.org/x/sys/unix"
)

// maxPlanted bounds the files that requests can make us write.
const maxPlanted = 256

// genericScript stands in for a CGI script of the real site. Being bash is what matters.
const genericScript = `#!/bin/bash
printf 'Content-Type: text/plain\r\n\r\n'
echo OK
`

// Provide puts a generic bash CGI script at the path, which may come from an attacker,
// unless the decoy has something there.
func (d *Decoy) Provide(script string) error {
	return d.whole("provide a script", func() error {
		if !path.IsAbs(script) || len(script) > 1024 {
			return errors.New("its path is not absolute, or is too long")
		}
		if err := d.disk.plant(path.Clean(script), genericScript, 0o755, unix.O_EXCL); err != nil && !errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("%q: %w", script, err)
		}
		return nil
	})
}

// open resolves name as a process inside would, so that no link leads out.
func (k *disk) open(name string, flags int) (*os.File, error) {
	how := unix.OpenHow{
		Flags:   uint64(flags | unix.O_CLOEXEC | unix.O_NONBLOCK),
		Resolve: unix.RESOLVE_IN_ROOT | unix.RESOLVE_NO_MAGICLINKS | unix.RESOLVE_NO_XDEV,
	}
	fd, err := unix.Openat2(int(k.merged.Fd()), name, &how)
	// The kernel gives up on ".." in a link when anything on the host is renamed or mounted meanwhile.
	for try := 0; err == unix.EAGAIN && try < 8; try++ {
		fd, err = unix.Openat2(int(k.merged.Fd()), name, &how)
	}
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), name), nil
}

// plant writes a file that belongs to the decoy's root, with any missing directories.
// ifPresent is O_EXCL, or O_TRUNC for a path that only root can have touched.
func (k *disk) plant(name, content string, mode fs.FileMode, ifPresent int) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.planted) >= maxPlanted && !k.planted[name] {
		return errors.New("too many files were provided")
	}
	if err := k.makeDirs(path.Dir(name)); err != nil {
		return err
	}
	f, err := k.open(name, unix.O_WRONLY|unix.O_CREAT|unix.O_NOFOLLOW|ifPresent)
	if err != nil {
		return err
	}
	k.planted[name] = true
	_, err = f.WriteString(content)
	return errors.Join(err, k.handOver(f, mode))
}

func (k *disk) makeDirs(name string) error {
	at := "/"
	for part := range strings.SplitSeq(strings.TrimPrefix(name, "/"), "/") {
		if part == "" {
			continue
		}
		parent, err := k.open(at, unix.O_DIRECTORY)
		if err != nil {
			return err
		}
		err = unix.Mkdirat(int(parent.Fd()), part, 0o755)
		parent.Close()
		at = path.Join(at, part)
		if err == unix.EEXIST {
			continue
		}
		if err != nil {
			return err
		}
		made, err := k.open(at, unix.O_DIRECTORY|unix.O_NOFOLLOW)
		if err != nil {
			return err
		}
		if err := k.handOver(made, 0o755); err != nil {
			return err
		}
	}
	return nil
}

// handOver gives a new file to the decoy's root, and closes it.
func (k *disk) handOver(f *os.File, mode fs.FileMode) error {
	return errors.Join(f.Chown(k.rootID, k.rootID), f.Chmod(mode), f.Close())
}
