package decoy

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"honeyfarm/internal/decoy/seccomp"
	"honeyfarm/internal/decoy/sink"
)

// namespaceOrder is the order of the descriptors in an ENTER message.
var namespaceOrder = []string{"user", "mnt", "net", "ipc", "uts", "cgroup", "pid", "time"}

var errDestroyed = errors.New("the decoy is destroyed")

// Filter returns the seccomp program for a clone, as an array of struct sock_filter.
// With executes, it must be installed with a listener, which goes to Settle.
func Filter(executes bool) []byte {
	if executes {
		return seccomp.Executing()
	}
	return seccomp.Answering()
}

// A Decoy is one container. Its methods may be called concurrently.
type Decoy struct {
	pool  *Pool
	slot  int
	plan  blueprint
	taken bool // guarded by the pool's mutex

	session string

	container  *container
	disk       *disk
	cgroup     cgroup
	namespaces []*os.File
	link       *sink.Link
	recorder   recorder

	// use is held for reading by whatever needs the decoy whole, and for writing to destroy it.
	use       sync.RWMutex
	destroyed bool
	watchers  sync.WaitGroup
	listeners sync.Map // a set of *seccomp.Listener
}

// create starts a decoy. On failure nothing of it is left.
func (p *Pool) create(slot int, plan blueprint) (*Decoy, error) {
	d := &Decoy{pool: p, slot: slot, plan: plan}
	if err := d.start(); err != nil {
		return nil, errors.Join(fmt.Errorf("start decoy %s: %w", d.ID(), err), d.halt(), d.release())
	}
	return d, nil
}

func (d *Decoy) start() error {
	if err := d.boot(); err != nil {
		return err
	}
	pid := d.container.init.Pid
	var err error
	if d.cgroup, err = cgroupOf(pid, d.pool.group); err != nil {
		return err
	}
	if err := errors.Join(d.cgroup.limit(d.plan.each), d.cgroup.parent().limit(d.plan.total)); err != nil {
		return fmt.Errorf("set limits, which need the memory, pids and cpu cgroup controllers: %w", err)
	}
	for _, name := range namespaceOrder {
		ns, err := os.Open(fmt.Sprintf("/proc/%d/ns/%s", pid, name))
		if err != nil {
			return err
		}
		d.namespaces = append(d.namespaces, ns)
	}
	if d.link, err = d.pool.sink.Attach(d.slot, d.namespace("net"), d.recorder.attempt); err != nil {
		return fmt.Errorf("connect to the sink: %w", err)
	}
	hostname, err := os.Hostname()
	if err != nil {
		return err
	}
	return errors.Join(d.SetHostname(hostname), d.disk.furnish(time.Now()), d.plantTokens())
}

// ID names the decoy among those alive on this host.
func (d *Decoy) ID() string { return fmt.Sprintf("d%04d", d.slot) }

// Namespaces returns the descriptors for an ENTER message. They are the decoy's, and valid until Destroy.
func (d *Decoy) Namespaces() []*os.File { return d.namespaces }

func (d *Decoy) namespace(name string) *os.File {
	return d.namespaces[slices.Index(namespaceOrder, name)]
}

// Observe sets the receiver of what happens inside. Calls to it come one at a time, are
// bounded in number and size, and end before Destroy returns. A command waits for its call.
func (d *Decoy) Observe(receive func(Observation)) { d.recorder.sendTo(receive) }

// Done is closed once the decoy has died or been destroyed.
func (d *Decoy) Done() <-chan struct{} { return d.container.ended }

func (d *Decoy) dead() bool {
	select {
	case <-d.Done():
		return true
	default:
		return false
	}
}

// whole runs f unless the decoy is destroyed, and keeps it from being destroyed meanwhile.
func (d *Decoy) whole(step string, f func() error) error {
	d.use.RLock()
	defer d.use.RUnlock()
	err := errDestroyed
	if !d.destroyed {
		err = f()
	}
	if err != nil {
		return fmt.Errorf("decoy %s: %s: %w", d.ID(), step, err)
	}
	return nil
}

// Admit moves a process that is about to enter into the decoy's cgroups, so that its
// former cgroup's name is never seen from inside.
func (d *Decoy) Admit(pid int) error {
	return d.whole("admit a clone", func() error { return d.cgroup.add(pid) })
}

// Settle puts a clone that has entered under the decoy's limits, and records the commands
// that its seccomp listener reports. The listener may be nil; Settle always takes it over.
// A clone that has already exited is no error. Moving a process can take milliseconds.
func (d *Decoy) Settle(pid int, listener *os.File) error {
	if listener != nil {
		defer listener.Close()
	}
	return d.whole("settle a clone", func() error {
		err := d.confine(pid)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ESRCH) {
			return nil
		}
		if err != nil || listener == nil {
			return err
		}
		return d.watch(listener)
	})
}

func (d *Decoy) confine(pid int) error {
	theirs, err := os.Stat(fmt.Sprintf("/proc/%d/ns/pid", pid))
	if err != nil {
		return err
	}
	ours, err := d.namespace("pid").Stat()
	if err != nil {
		return err
	}
	if !os.SameFile(theirs, ours) {
		return fmt.Errorf("process %d is not inside", pid)
	}
	return d.cgroup.add(pid)
}

func (d *Decoy) watch(listener *os.File) error {
	l, err := seccomp.Listen(listener)
	if err != nil {
		return err
	}
	d.listeners.Store(l, nil)
	d.watchers.Go(func() {
		// Once the listener is closed the kernel fails every exec, so none goes unrecorded.
		defer d.listeners.Delete(l)
		defer l.Close()
		if err := l.Serve(d.recorder.command); err != nil {
			d.pool.log.Error("cannot watch a decoy's commands", "decoy", d.ID(), "error", err)
		}
	})
	return nil
}

// Destroy kills everything inside and returns the files left behind. Their contents are kept
// in keepDir as <sha256>.gz, unless keepDir is empty. Later calls do nothing.
func (d *Decoy) Destroy(keepDir string) ([]File, error) {
	d.use.Lock()
	defer d.use.Unlock()
	if d.destroyed {
		return nil, nil
	}
	d.destroyed = true
	defer d.pool.forget(d)

	var files []File
	err := d.halt()
	if err == nil {
		// Only now can nothing swap a file while it is read.
		files, err = d.disk.leftBehind(keepDir)
	}
	if err = errors.Join(err, d.release()); err != nil {
		err = fmt.Errorf("destroy decoy %s: %w", d.ID(), err)
	}
	return files, err
}

// halt ends the processes of a decoy, which may be half made, and then the watch on them.
func (d *Decoy) halt() (err error) {
	if d.container != nil {
		err = d.container.kill()
	}
	for l := range d.listeners.Range {
		l.(*seccomp.Listener).Close()
	}
	d.watchers.Wait()
	if d.link != nil {
		d.link.Close()
	}
	return err
}

// release drops the last references to the decoy's namespaces and mounts, and the kernel frees them.
func (d *Decoy) release() error {
	var faults []error
	for _, ns := range d.namespaces {
		faults = append(faults, ns.Close())
	}
	if d.disk != nil {
		faults = append(faults, d.disk.close())
	}
	// LXC removes these itself, unless it was killed.
	for _, kind := range []string{"payload", "monitor"} {
		faults = append(faults, removeCgroups(fmt.Sprintf("%s/lxc.%s.%s", d.pool.group, kind, d.ID())))
	}
	return errors.Join(faults...)
}
