package criu

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/checkpoint-restore/go-criu/v8/rpc"
	"golang.org/x/sys/unix"

	"honeyfarm/internal/decoy/thread"
	"honeyfarm/internal/wire"
)

const (
	// restoreWait is far beyond any diversion. CRIU clears up after a failure, but not after being killed.
	restoreWait = 10 * time.Second
	// pidTries covers a pid that another process takes between the check and the restore.
	pidTries = 3
)

// Restorer restores travellers on a decoy host. Until one enters its decoy, it has no network and no files.
type Restorer struct {
	uid, gid        int
	network, mounts *os.File
	pickPID         func() int

	mu     sync.Mutex
	spare  *restoreWorker
	closed bool
}

// restoreWorker was started with the far end of conn, which it hands to the traveller.
type restoreWorker struct {
	*worker
	conn wire.Conn
}

// NewRestorer makes a restorer whose travellers get these ids, and their code from codeDir.
func NewRestorer(uid, gid int, codeDir string) (*Restorer, error) {
	limit, err := os.ReadFile("/proc/sys/kernel/pid_max")
	if err != nil {
		return nil, err
	}
	pidMax, err := strconv.Atoi(strings.TrimSpace(string(limit)))
	if err != nil {
		return nil, fmt.Errorf("read pid_max: %w", err)
	}
	network, mounts, err := quarantine(codeDir)
	if err != nil {
		return nil, err
	}
	r := &Restorer{uid: uid, gid: gid, network: network, mounts: mounts, pickPID: func() int { return freePID(pidMax) }}
	r.refill()
	return r, nil
}

// quarantine makes an empty network namespace, and a mount namespace that holds /code and /proc for root alone.
// A chroot would be simpler, but a process in one may not join its decoy's user namespace.
func quarantine(codeDir string) (network, mounts *os.File, err error) {
	err = thread.Disposable(func() (err error) {
		for _, step := range []func() error{
			func() error { return unix.Unshare(unix.CLONE_NEWNET | unix.CLONE_NEWNS) },
			func() error { network, err = os.Open("/proc/thread-self/ns/net"); return err },
			func() error { mounts, err = os.Open("/proc/thread-self/ns/mnt"); return err },
			func() error { return unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, "") },
			// Any folder will do to build the new root on.
			func() error { return unix.Mount("tmpfs", "/sys", "tmpfs", 0, "mode=700,size=4k") },
			func() error {
				return errors.Join(unix.Chdir("/sys"), unix.Mkdir("proc", 0o700), unix.Mkdir("code", 0o700))
			},
			func() error { return unix.Mount("/proc", "proc", "", unix.MS_BIND|unix.MS_REC, "") },
			func() error { return unix.Mount(codeDir, "code", "", unix.MS_BIND, "") },
			func() error { return unix.PivotRoot(".", ".") },
			func() error { return unix.Unmount(".", unix.MNT_DETACH) },
		} {
			if err := step(); err != nil {
				network.Close()
				mounts.Close()
				return fmt.Errorf("make namespaces for travellers: %w", err)
			}
		}
		return nil
	})
	return network, mounts, err
}

// freePID draws a number that no process or process group has.
func freePID(pidMax int) (pid int) {
	for range 1000 {
		pid = pidMax/2 + rand.IntN(pidMax/2)
		if unix.Kill(pid, 0) == unix.ESRCH && unix.Kill(-pid, 0) == unix.ESRCH {
			break
		}
	}
	return pid
}

func (r *Restorer) start() (*restoreWorker, error) {
	conn, far, err := wire.NewConn()
	if err != nil {
		return nil, err
	}
	defer far.Close()
	w, err := startWorker("net", r.network, nil, far)
	if err != nil {
		conn.Close()
		return nil, err
	}
	return &restoreWorker{w, conn}, nil
}

func (w *restoreWorker) discard() {
	w.stop()
	w.conn.Close()
}

func (r *Restorer) refill() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.spare == nil && !r.closed {
		// A failure shows when a restore needs the worker.
		r.spare, _ = r.start()
	}
}

func (r *Restorer) take() (*restoreWorker, error) {
	r.mu.Lock()
	w := r.spare
	r.spare = nil
	r.mu.Unlock()
	if w != nil && w.alive() {
		return w, nil
	} else if w != nil {
		w.discard()
	}
	return r.start()
}

// Close stops the waiting CRIU process.
func (r *Restorer) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed = true; r.spare != nil {
		r.spare.discard()
		r.spare = nil
	}
	r.network.Close()
	r.mounts.Close()
}

// Berth is the place of one traveller, made ready while it is still being dumped.
type Berth struct {
	restorer *Restorer
	admit    func(pid int) error
	worker   *restoreWorker
	process  *os.Process
}

// Berth readies a restore. It passes CRIU's pid to admit, so that the traveller is born in its decoy's
// cgroups, and its memory counts there. The caller must Close it.
func (r *Restorer) Berth(admit func(pid int) error) (*Berth, error) {
	b := &Berth{restorer: r, admit: admit}
	if err := b.staff(); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

func (b *Berth) staff() (err error) {
	if b.worker, err = b.restorer.take(); err != nil {
		return err
	}
	return b.admit(b.worker.process.Pid)
}

// Restore brings a traveller back under a free pid, and returns the connection on which it awaits ENTER.
// code gives the hash of each external file.
func (b *Berth) Restore(images *Images, code map[string]string) (wire.Conn, error) {
	r := b.restorer
	defer time.AfterFunc(respawnDelay, r.refill)
	socket, err := images.relocate(code)
	if err != nil {
		return wire.Conn{}, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), restoreWait)
	defer cancel()
	for try := 1; ; try++ {
		pid := r.pickPID()
		if err := images.renumber(pid, r.uid, r.gid); err != nil {
			return wire.Conn{}, err
		}
		err := b.worker.call(ctx, rpc.CriuReqType_RESTORE, images, &rpc.CriuOpts{
			JoinNs:    []*rpc.JoinNamespace{{Ns: new("mnt"), NsFile: new(fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), r.mounts.Fd()))}},
			InheritFd: []*rpc.InheritFd{{Key: new(fmt.Sprintf("socket:[%d]", socket)), Fd: new(int32(inheritedFD))}},
		})
		if err == nil {
			b.process, _ = os.FindProcess(pid)
			return b.worker.conn, nil
		}
		if !errors.Is(err, unix.EEXIST) || try == pidTries {
			return wire.Conn{}, err
		}
		b.worker.discard()
		if err := b.staff(); err != nil {
			return wire.Conn{}, err
		}
	}
}

// Close ends what is left outside the decoy: CRIU, and a traveller that did not go in.
func (b *Berth) Close() {
	if b.worker != nil {
		b.worker.discard()
	}
	if b.process != nil {
		b.process.Kill()
		b.process.Release()
	}
	time.AfterFunc(respawnDelay, b.restorer.refill)
}
