// Package rundir keeps the files in /run/honeyfarm that servers and the agent share.
//
// The folder is root's. The server's group can write to some of the files, so nothing in those is trusted.
package rundir

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"

	"honeyfarm/internal/disk"
	"honeyfarm/internal/policy"
)

const budgetSize = 64 << 10

// Dir is the shared folder.
type Dir struct {
	path string
	gid  int
}

// Open creates what is missing of the folder, for servers of this group.
func Open(path string, gid int) (Dir, error) {
	d := Dir{path, gid}
	err := os.MkdirAll(path, 0o750)
	if err == nil {
		err = errors.Join(os.Chown(path, -1, gid), os.Chmod(path, 0o750), d.ensure("budget", budgetSize), d.ensure("refusals", 0))
	}
	if err != nil {
		return Dir{}, fmt.Errorf("prepare %s: %w", path, err)
	}
	return d, nil
}

func (d Dir) file(name string) string { return filepath.Join(d.path, name) }

// ensure leaves an existing file as it is: workers may have it mapped, or have written to it.
func (d Dir) ensure(name string, size int64) error {
	if info, err := os.Stat(d.file(name)); err == nil && info.Size() >= size {
		return os.Chown(d.file(name), -1, d.gid)
	}
	return disk.Replace(d.file(name), make([]byte, size), 0o660, d.gid)
}

// SetPolicy puts this policy in force, in place of the last.
func (d Dir) SetPolicy(p policy.Policy) error {
	data, err := p.Encode()
	if err == nil {
		err = disk.Replace(d.file("policy"), data, 0o640, d.gid)
	}
	if err != nil {
		return fmt.Errorf("write the policy: %w", err)
	}
	return nil
}

// Policy returns what workers act on, whether or not an agent runs.
func Policy(path string) (policy.Policy, error) {
	data, err := os.ReadFile(filepath.Join(path, "policy"))
	if errors.Is(err, fs.ErrNotExist) {
		return policy.Policy{}, nil
	} else if err != nil {
		return policy.Policy{}, err
	}
	p, err := policy.Decode(data)
	if err != nil {
		return p, fmt.Errorf("read the policy: %w", err)
	}
	return p, nil
}

// Listen opens the socket that clones call.
func (d Dir) Listen() (*net.UnixListener, error) {
	return Listen("unixpacket", d.file("agent.sock"), 0o660, d.gid)
}

// Listen opens a Unix socket that appears at path only once it has its mode and group.
func Listen(network, path string, mode fs.FileMode, gid int) (*net.UnixListener, error) {
	staged := path + ".new"
	os.Remove(staged)
	listener, err := net.ListenUnix(network, &net.UnixAddr{Net: network, Name: staged})
	if err != nil {
		return nil, err
	}
	if err := publish(staged, path, mode, gid); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

func publish(staged, path string, mode fs.FileMode, gid int) error {
	if err := errors.Join(os.Chown(staged, -1, gid), os.Chmod(staged, mode), os.Rename(staged, path)); err != nil {
		return fmt.Errorf("listen on %s: %w", path, err)
	}
	return nil
}

// overflow reads the count of refusals that found no room. The file is not mapped, since a server could shrink it.
func (d Dir) overflow() uint64 {
	file, err := os.Open(d.file("budget"))
	if err != nil {
		return 0
	}
	defer file.Close()
	var count [8]byte
	file.ReadAt(count[:], 0)
	return binary.LittleEndian.Uint64(count[:])
}

// Disarm takes the policy away from the workers.
func Disarm(path string) error {
	if err := os.Remove(filepath.Join(path, "policy")); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
