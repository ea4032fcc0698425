// Package understudy runs a freshly started copy of the node's web server, whose clones take replays.
//
// A worker's own clone would not do: it has the real workers' address layout and stack canary, so no
// memory bug may run in it. The understudy has its own, no network, and no client but the agent.
package understudy

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"syscall"
	"time"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"honeyfarm/internal/decoy/thread"
	"honeyfarm/internal/policy"
	"honeyfarm/internal/rundir"
	"honeyfarm/internal/wire"
)

const (
	// replayCVE is HF_REPLAY_CVE.
	replayCVE = "CVE-0000-0000"
	runDir    = "/run/honeyfarm"
	// heapGuardFile is part of the real server's environment.
	heapGuardFile = "/etc/honeyfarm/heap-guard.env"
	patience      = 10 * time.Second
)

// commands start each server in the foreground, with the node's own configuration.
var commands = map[string][]string{
	"nginx":    {"/usr/sbin/nginx", "-g", "daemon off;"},
	"apache2":  {"/usr/sbin/apache2ctl", "-DFOREGROUND"},
	"lighttpd": {"/usr/sbin/lighttpd", "-D", "-f", "/etc/lighttpd/lighttpd.conf"},
}

var preload = regexp.MustCompile(`(?m)^LD_PRELOAD=.*`)

// Door is where the faulting request came in. A clone serves as that listener would.
type Door struct {
	Port uint16
	TLS  bool
}

// Server is a running understudy. Its methods are for one goroutine.
type Server struct {
	door Door
	// proxied says whether the listener wants a PROXY header.
	proxied bool
	clones  chan *net.UnixConn
	// inside runs functions in the server's namespaces.
	inside chan func()
	exited chan struct{}
	gone   chan struct{}
	output *os.File
}

// Start runs the program for the server's group, and returns once it has made a clone.
func Start(ctx context.Context, program string, gid int, door Door) (*Server, error) {
	if commands[program] == nil {
		return nil, fmt.Errorf("%.40q is no server that can be started", program)
	}
	s := &Server{door: door, proxied: program == "nginx", clones: make(chan *net.UnixConn), inside: make(chan func()),
		exited: make(chan struct{}), gone: make(chan struct{})}
	started := make(chan error, 1)
	go func() {
		defer close(s.gone)
		started <- thread.Disposable(func() error { return s.run(program, gid, started) })
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("start %s for a replay: %w", program, err)
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for failures := 0; ; {
		clone, err := s.Clone(ctx)
		if err == nil {
			clone.Close()
			return s, nil
		}
		if !errors.Is(err, syscall.ECONNREFUSED) {
			s.proxied = !s.proxied
			// Under key custody no handshake can be made, since the key service is not in this network.
			if failures++; failures == 4 && s.door.TLS {
				s.door = Door{Port: 80}
			}
		}
		select {
		case <-time.After(5 * time.Millisecond):
			continue
		case <-s.exited:
			complaint, _ := io.ReadAll(io.NewSectionReader(s.output, 0, 1000))
			err = fmt.Errorf("it ended: %s", complaint)
		case <-ctx.Done():
		}
		s.Close()
		return nil, fmt.Errorf("start %s for a replay: %w", program, err)
	}
}

// run owns the thread that has the namespaces, until Close.
func (s *Server) run(program string, gid int, started chan<- error) error {
	listener, err := isolate(program, gid)
	if err != nil {
		return err
	}
	defer listener.Close()
	if s.output, err = os.CreateTemp("/tmp", ""); err != nil {
		return err
	}
	defer s.output.Close()
	command := exec.Command(commands[program][0], commands[program][1:]...)
	command.Env = []string{"PATH=/usr/sbin:/usr/bin", "APACHE_STARTED_BY_SYSTEMD=true"}
	if guard, err := os.ReadFile(heapGuardFile); err == nil {
		command.Env = append(command.Env, preload.FindAllString(string(guard), 1)...)
	}
	command.Dir, command.Stdout, command.Stderr = "/", s.output, s.output
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := command.Start(); err != nil {
		return err
	}
	go s.accept(listener)
	go func() {
		// It is reaped only after the kill below, so its number cannot have passed to another group.
		for unix.Waitid(unix.P_PID, command.Process.Pid, &unix.Siginfo{}, unix.WEXITED|unix.WNOWAIT, nil) == unix.EINTR {
		}
		close(s.exited)
	}()
	started <- nil
	for f := range s.inside {
		f()
	}
	syscall.Kill(-command.Process.Pid, syscall.SIGKILL)
	<-s.exited
	command.Wait()
	return nil
}

func (s *Server) accept(listener *net.UnixListener) {
	for {
		conn, err := listener.AcceptUnix()
		if err != nil {
			return
		}
		select {
		case s.clones <- conn:
		case <-s.exited:
			conn.Close()
		}
	}
}

// isolate gives this thread a network of its own, and a view of the node in which nothing real can be written.
func isolate(program string, gid int) (*net.UnixListener, error) {
	if err := unix.Unshare(unix.CLONE_FS | unix.CLONE_NEWNS | unix.CLONE_NEWNET | unix.CLONE_NEWIPC); err != nil {
		return nil, fmt.Errorf("make namespaces: %w", err)
	}
	readOnly := &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY, Propagation: unix.MS_PRIVATE}
	if err := unix.MountSetattr(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, readOnly); err != nil {
		return nil, fmt.Errorf("make the node read-only: %w", err)
	}
	if err := netlink.LinkSetUp(&netlink.Device{LinkAttrs: netlink.LinkAttrs{Index: 1}}); err != nil {
		return nil, fmt.Errorf("bring loopback up: %w", err)
	}
	if err := coverWritable(program); err != nil {
		return nil, err
	}
	dir, err := rundir.Open(runDir, gid)
	if err != nil {
		return nil, err
	}
	const plenty = 10000
	err = errors.Join(dir.SetFilter(wire.New(wire.Sieve, wire.Number(wire.TagReplays, 1)).Encode()), dir.SetPolicy(policy.Policy{
		Rules: []policy.Rule{{CVE: replayCVE}}, WaitMS: uint64(patience.Milliseconds()),
		NodeRate: plenty, NodeBurst: plenty, SourceRate: plenty, SourceBurst: plenty,
	}))
	if err != nil {
		return nil, err
	}
	return dir.Listen()
}

// coverWritable puts empty folders where servers write.
func coverWritable(program string) error {
	var faults []error
	for _, path := range []string{"/run", "/tmp", "/var/tmp", "/dev/shm", "/var/log/" + program, "/var/cache/" + program, "/var/lib/" + program} {
		if err := unix.Mount("tmpfs", path, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "size=64m,mode=1777"); err != nil && err != unix.ENOENT {
			faults = append(faults, fmt.Errorf("cover %s: %w", path, err))
		}
	}
	if len(faults) > 0 {
		return errors.Join(faults...)
	}
	folders := []string{"/run/lock", "/run/" + program}
	if program == "lighttpd" {
		folders = append(folders, "/var/cache/lighttpd/uploads")
	}
	for _, path := range folders {
		faults = append(faults, os.MkdirAll(path, 0o755))
	}
	return errors.Join(faults...)
}

// knock sends the harmless request that makes the server fork, and returns when the server has hung up.
func (s *Server) knock(conn net.Conn, proxied bool) {
	if proxied {
		fmt.Fprintf(conn, "PROXY TCP4 127.0.0.1 127.0.0.1 1 %d\r\n", s.door.Port)
	}
	if s.door.TLS {
		// The peer is the process that Start has just run.
		conn = tls.Client(conn, &tls.Config{InsecureSkipVerify: true, CurvePreferences: []tls.CurveID{tls.X25519, tls.CurveP256}})
	}
	io.WriteString(conn, "GET / HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n")
	io.Copy(io.Discard, conn)
}

// Clone is a redacted copy of the server, which waits for ENTER.
type Clone struct {
	wire.Conn
	knock net.Conn
}

// Close hangs up on the clone.
func (c Clone) Close() error { return errors.Join(c.Conn.Close(), c.knock.Close()) }

// Clone returns a new clone.
func (s *Server) Clone(ctx context.Context) (_ Clone, err error) {
	var conn net.Conn
	dialled, answered := make(chan struct{}), make(chan struct{})
	s.inside <- func() {
		defer close(dialled)
		conn, err = net.DialTimeout("tcp4", "127.0.0.1:"+strconv.Itoa(int(s.door.Port)), patience)
	}
	if <-dialled; err != nil {
		return Clone{}, err
	}
	go func(proxied bool) {
		defer close(answered)
		s.knock(conn, proxied)
	}(s.proxied)
	select {
	case socket := <-s.clones:
		clone := Clone{wire.Conn{UnixConn: socket}, conn}
		hello, err := clone.Expect(wire.Hello, time.Now().Add(patience))
		hello.Discard()
		if err = errors.Join(err, clone.PassCredentials()); err != nil {
			return Clone{}, errors.Join(err, clone.Close())
		}
		return clone, nil
	case <-answered:
		err = errors.New("the server makes no clone")
	case <-ctx.Done():
		err = ctx.Err()
	}
	conn.Close()
	return Clone{}, err
}

// Close ends the server.
func (s *Server) Close() {
	close(s.inside)
	<-s.gone
}
