package seccomp

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path"

	"golang.org/x/sys/unix"
)

// Bounds on one Command.
const (
	maxArgs     = 1024
	maxArgBytes = 32 << 10
)

// A Command is one attempt to start a program. Truncated says that part of it was too long, or unreadable.
type Command struct {
	Path      string
	Args      []string
	Cwd       string
	Truncated bool
}

// readCommand reads the arguments of a waiting exec. Root can do so even in a process that is not dumpable.
func readCommand(n notification) Command {
	proc := fmt.Sprintf("/proc/%d/", n.pid)
	name, argv := n.args[0], n.args[1]
	if n.call == unix.SYS_EXECVEAT {
		name, argv = n.args[1], n.args[2]
	}
	c := decodeCommand(memory(n.pid), name, argv)
	c.Cwd, _ = os.Readlink(proc + "cwd")
	if dirfd := int32(n.args[0]); n.call == unix.SYS_EXECVEAT && dirfd != unix.AT_FDCWD && !path.IsAbs(c.Path) {
		dir, _ := os.Readlink(fmt.Sprintf("%sfd/%d", proc, dirfd))
		c.Path = path.Join(dir, c.Path)
	}
	return c
}

// memory is a process's address space.
type memory uint32

func (m memory) ReadAt(p []byte, address int64) (int, error) {
	local := []unix.Iovec{{Base: &p[0], Len: uint64(len(p))}}
	n, err := unix.ProcessVMReadv(int(m), local, []unix.RemoteIovec{{Base: uintptr(address), Len: len(p)}}, 0)
	if err == nil && n < len(p) {
		err = io.ErrUnexpectedEOF
	}
	return max(n, 0), err
}

func decodeCommand(mem io.ReaderAt, name, argv uint64) Command {
	var c Command
	var whole bool
	c.Path, whole = readString(mem, name, unix.PathMax)
	c.Truncated = !whole
	for room := maxArgBytes; argv != 0; argv += 8 {
		var pointer [8]byte
		_, err := mem.ReadAt(pointer[:], int64(argv))
		address := binary.LittleEndian.Uint64(pointer[:])
		if err == nil && address == 0 {
			break
		}
		if err != nil || len(c.Args) == maxArgs || room == 0 {
			c.Truncated = true
			break
		}
		arg, whole := readString(mem, address, room)
		c.Args = append(c.Args, arg)
		c.Truncated = c.Truncated || !whole
		room -= len(arg)
	}
	return c
}

// readString reads a C string of at most limit bytes, and says whether that was all of it.
func readString(mem io.ReaderAt, address uint64, limit int) (string, bool) {
	const step = 512 // divides a page, so a read never strays into an unmapped one
	var text []byte
	for len(text) <= limit {
		piece := make([]byte, step-address%step)
		n, err := mem.ReadAt(piece, int64(address))
		piece, _, ended := bytes.Cut(piece[:n], []byte{0})
		text = append(text, piece...)
		if ended && len(text) <= limit {
			return string(text), true
		}
		if err != nil {
			break
		}
		address += uint64(n)
	}
	return string(text[:min(len(text), limit)]), false
}
