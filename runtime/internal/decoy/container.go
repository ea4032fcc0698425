package decoy

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"honeyfarm/internal/decoy/thread"
)

// patience bounds the wait for a decoy to start or to die, on a host that may be very busy.
const patience = 30 * time.Second

// A container is a running lxc-start and the init under it.
type container struct {
	monitor *exec.Cmd
	init    *os.Process
	// lifeline is the init's standard input. The init exits when it closes, so no decoy outlives the agent.
	lifeline *net.UnixConn
	ended    chan struct{}
}

// boot mounts the decoy's disk and starts its container. The mounts are made in a mount
// namespace that only lxc-start keeps, so the host never sees them and they cannot leak.
func (d *Decoy) boot() error {
	return withUserNamespace(d.plan.ownerUID, d.plan.ownerGID, rootID(d.slot), func(userns string) error {
		return thread.Disposable(func() (err error) {
			if d.disk, err = mountDisk(d.plan, userns, rootID(d.slot)); err != nil {
				return fmt.Errorf("mount the root file system: %w", err)
			}
			d.container, err = startContainer(d.ID(), d.lxcConfig(userns), d.pool.nudge)
			return err
		})
	})
}

// lxcConfig includes none of the host's LXC defaults: they add mounts and hooks that name LXC.
func (d *Decoy) lxcConfig(userns string) string {
	return strings.Join([]string{
		"lxc.rootfs.path = dir:" + mergedDir,
		"lxc.namespace.share.user = " + userns,
		fmt.Sprintf("lxc.idmap = u 0 %d %d", rootID(d.slot), idsPerSlot),
		fmt.Sprintf("lxc.idmap = g 0 %d %d", rootID(d.slot), idsPerSlot),
		"lxc.cgroup.dir = " + d.pool.group,
		"lxc.net.0.type = empty",
		"lxc.net.0.flags = up",
		fmt.Sprintf("lxc.time.offset.boot = %ds", d.plan.uptime/time.Second),
		"lxc.mount.entry = proc proc proc nosuid,nodev,noexec 0 0",
		"lxc.mount.entry = " + kernelArgumentsFile + " proc/cmdline none bind,ro 0 0",
		"lxc.autodev = 0",
		"lxc.console.path = none",
		"lxc.pty.max = 8",
		"lxc.keyring.session = 0",
		// These quotas are also charged to the namespace's owner, the real web server's user.
		"lxc.sysctl.user.max_user_namespaces = 0",
		"lxc.sysctl.user.max_inotify_instances = 0",
		// The init drops these before it reports that it is ready.
		"lxc.cap.keep = setuid setgid checkpoint_restore",
		"lxc.no_new_privs = 1",
		// Clones enter without a profile, so one would confine the init alone.
		"lxc.apparmor.profile = unconfined",
		// Room for the init to write its daemons' command lines over.
		"lxc.environment = ROOM=" + strings.Repeat("x", 128),
	}, "\n") + "\n"
}

// startContainer returns once the init is ready, and calls onEnd when the container has ended.
// It must run in the mount namespace of mountDisk.
func startContainer(name, config string, onEnd func()) (*container, error) {
	configFile, logFile := filepath.Join(workDir, "config"), filepath.Join(workDir, "log")
	if err := os.WriteFile(configFile, []byte(config), 0o600); err != nil {
		return nil, err
	}
	// LXC names an abstract socket after this path, and any user could take a name that can be foreseen.
	lxcPath := filepath.Join(workDir, rand.Text())
	if err := os.Mkdir(lxcPath, 0o755); err != nil {
		return nil, err
	}
	log, err := os.OpenFile(logFile, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	ours, theirs, err := newLifeline()
	if err != nil {
		return nil, fmt.Errorf("make a lifeline: %w", err)
	}
	c := &container{lifeline: ours, ended: make(chan struct{})}
	c.monitor = exec.Command("/usr/bin/lxc-start", "--foreground", "--name", name, "--lxcpath", lxcPath, "--rcfile", configFile)
	c.monitor.Env, c.monitor.Dir = []string{"PATH=/usr/sbin:/usr/bin"}, "/"
	c.monitor.Stdin, c.monitor.Stderr = theirs, log
	c.monitor.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err = c.monitor.Start()
	theirs.Close()
	if err != nil {
		ours.Close()
		return nil, err
	}
	if err := c.awaitInit(); err != nil {
		ours.Close()
		_ = c.monitor.Process.Kill()
		_ = c.monitor.Wait()
		complaint, _ := os.ReadFile(logFile)
		return nil, fmt.Errorf("run lxc-start: %w: %s", err, bytes.TrimSpace(complaint))
	}
	go func() {
		// Waiting on the socket first spares each decoy a blocked thread.
		_, _ = io.Copy(io.Discard, ours)
		_ = c.monitor.Wait()
		close(c.ended)
		onEnd()
	}()
	return c, nil
}

func newLifeline() (*net.UnixConn, *os.File, error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	ours, theirs := os.NewFile(uintptr(fds[0]), "lifeline"), os.NewFile(uintptr(fds[1]), "lifeline")
	defer ours.Close()
	var conn net.Conn
	if err = unix.SetsockoptInt(fds[0], unix.SOL_SOCKET, unix.SO_PASSCRED, 1); err == nil {
		conn, err = net.FileConn(ours)
	}
	if err != nil {
		theirs.Close()
		return nil, nil, err
	}
	return conn.(*net.UnixConn), theirs, nil
}

// awaitInit learns the init's pid from the credentials on its one byte.
func (c *container) awaitInit() error {
	if err := c.lifeline.SetReadDeadline(time.Now().Add(patience)); err != nil {
		return err
	}
	control := make([]byte, unix.CmsgSpace(unix.SizeofUcred))
	n, controlLen, _, _, err := c.lifeline.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return err
	}
	messages, err := unix.ParseSocketControlMessage(control[:controlLen])
	if err != nil || n != 1 || len(messages) != 1 {
		return errors.New("the init did not report")
	}
	sender, err := unix.ParseUnixCredentials(&messages[0])
	if err != nil {
		return err
	}
	if c.init, err = os.FindProcess(int(sender.Pid)); err != nil {
		return err
	}
	return c.lifeline.SetReadDeadline(time.Time{})
}

// kill ends the init, and with it the kernel ends every process of its pid namespace.
func (c *container) kill() error {
	defer c.lifeline.Close()
	defer c.init.Release()
	if err := c.init.Kill(); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return fmt.Errorf("kill the init: %w", err)
	}
	select {
	case <-c.ended:
		return nil
	case <-time.After(patience):
		return errors.Join(errors.New("its processes do not end"), c.monitor.Process.Kill())
	}
}
