package criu

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/checkpoint-restore/go-criu/v8/rpc"
	"golang.org/x/sys/unix"

	"honeyfarm/internal/code"
)

// maxSpares bounds the mount namespaces in which a CRIU process waits: one for each server.
const maxSpares = 4

// Dumper dumps travellers on a web node.
type Dumper struct {
	memory   *Memory
	uid, gid int

	mu     sync.Mutex
	spares map[uint64]*worker // by mount namespace
	closed bool
}

// NewDumper makes a dumper for travellers with these ids.
func NewDumper(memory *Memory, uid, gid int) *Dumper {
	return &Dumper{memory: memory, uid: uid, gid: gid, spares: map[uint64]*worker{}}
}

// Traveller is a process that waits to be dumped.
type Traveller struct {
	PID int
	// Socket is the inode of its one descriptor.
	Socket uint64
	Code   []code.Mapping
}

// Dump turns a traveller into images, which ends it.
func (d *Dumper) Dump(ctx context.Context, traveller Traveller) (*Images, error) {
	namespace, id, err := mountNamespace(traveller.PID)
	if err != nil {
		return nil, err
	}
	defer time.AfterFunc(respawnDelay, func() {
		defer namespace.Close()
		d.spare(namespace, id)
	})
	w := d.take(id)
	if w == nil {
		if w, err = d.start(namespace); err != nil {
			return nil, err
		}
	}
	defer w.stop()
	images, err := d.memory.NewImages()
	if err != nil {
		return nil, err
	}
	// CRIU neither reads nor copies an external file, even one that has been deleted.
	external := []string{fmt.Sprintf("unix[%d]", traveller.Socket)}
	for _, mapping := range traveller.Code {
		external = append(external, mapping.Key)
	}
	// The pid may have passed to another process, or its process have run a set-uid program.
	if !code.RunsAs(traveller.PID, d.uid) {
		err = fmt.Errorf("process %d is not the server's", traveller.PID)
	} else if err = w.call(ctx, rpc.CriuReqType_DUMP, images, &rpc.CriuOpts{Pid: new(int32(traveller.PID)), External: external}); err == nil {
		err = images.belongTo(traveller.PID, d.uid)
	}
	if err != nil {
		images.Discard()
		return nil, err
	}
	return images, nil
}

// start runs CRIU among the server's mounts, which it would otherwise try to dump. Its real ids are the
// server's, since reading another user's limits takes a capability that container nodes lack.
func (d *Dumper) start(namespace *os.File) (*worker, error) {
	return startWorker("mount", namespace, []string{"setpriv", "--keep-groups", fmt.Sprint("--ruid=", d.uid), fmt.Sprint("--rgid=", d.gid)})
}

func (d *Dumper) take(id uint64) *worker {
	d.mu.Lock()
	defer d.mu.Unlock()
	w := d.spares[id]
	delete(d.spares, id)
	if w != nil && !w.alive() {
		w.stop()
		return nil
	}
	return w
}

func (d *Dumper) spare(namespace *os.File, id uint64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed || d.spares[id] != nil || len(d.spares) >= maxSpares {
		return
	}
	// A failure shows when a dump needs the worker.
	if w, err := d.start(namespace); err == nil {
		d.spares[id] = w
	}
}

// Prepare keeps a CRIU process waiting for travellers of these servers, and for no others.
func (d *Dumper) Prepare(servers []int) {
	wanted := map[uint64]bool{}
	for _, pid := range servers {
		if namespace, id, err := mountNamespace(pid); err == nil {
			wanted[id] = true
			d.spare(namespace, id)
			namespace.Close()
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for id, w := range d.spares {
		if !wanted[id] || !w.alive() {
			w.stop()
			delete(d.spares, id)
		}
	}
}

// Close stops the waiting CRIU processes.
func (d *Dumper) Close() {
	d.mu.Lock()
	d.closed = true
	d.mu.Unlock()
	d.Prepare(nil)
}

// mountNamespace opens a process's mount namespace, if root made it. In one of its own making,
// the server's user would choose what runs as `criu`.
func mountNamespace(pid int) (_ *os.File, id uint64, err error) {
	namespace, err := os.Open(fmt.Sprintf("/proc/%d/ns/mnt", pid))
	if err != nil {
		return nil, 0, err
	}
	defer func() {
		if err != nil {
			namespace.Close()
		}
	}()
	ownerFD, err := unix.IoctlRetInt(int(namespace.Fd()), unix.NS_GET_USERNS)
	if err != nil {
		return nil, 0, fmt.Errorf("find who owns the mounts of process %d: %w", pid, err)
	}
	owner := os.NewFile(uintptr(ownerFD), "user namespace")
	defer owner.Close()
	theirs, theirErr := owner.Stat()
	ours, ourErr := os.Stat("/proc/self/ns/user")
	info, err := namespace.Stat()
	if err = errors.Join(err, theirErr, ourErr); err != nil {
		return nil, 0, err
	}
	if !os.SameFile(theirs, ours) {
		return nil, 0, fmt.Errorf("process %d is in another user namespace", pid)
	}
	return namespace, info.Sys().(*syscall.Stat_t).Ino, nil
}
