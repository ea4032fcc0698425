//go:build node

// The tests with this tag need root on a node that has the decoy role.

package decoy

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// testGroup keeps these decoys apart from those of the node's agent.
const testGroup = "honeyfarm-test-decoys"

//go:embed testdata/clone.py
var cloneProgram string

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func testConfig(size int) Config {
	cfg := DefaultConfig()
	cfg.PoolSize, cfg.CreateRate = size, 100
	return cfg
}

// fullPool returns a pool that has reached its size, and closes it with the test.
func fullPool(t *testing.T, cfg Config) *Pool {
	t.Helper()
	p, err := newPool(testGroup, cfg, slog.Default())
	check(t, err)
	t.Cleanup(func() { check(t, p.Close()) })
	awaitIdle(t, p, cfg.PoolSize)
	return p
}

func awaitIdle(t *testing.T, p *Pool, n int) {
	t.Helper()
	eventually(t, "the pool has its size", func() bool {
		stats := p.Stats()
		if stats.Failed > 0 {
			t.Fatal(stats.LastError)
		}
		return stats.Idle == n
	})
}

// A visit is a taken decoy and what was observed in it.
type visit struct {
	*Decoy
	t    *testing.T
	mu   sync.Mutex
	seen []Observation
}

func take(t *testing.T, p *Pool) *visit {
	t.Helper()
	v := &visit{Decoy: must(p.Take()), t: t}
	v.Observe(func(o Observation) {
		v.mu.Lock()
		defer v.mu.Unlock()
		v.seen = append(v.seen, o)
	})
	return v
}

func oneDecoy(t *testing.T) *visit { return take(t, fullPool(t, testConfig(1))) }

func (v *visit) observed(matches func(Observation) bool) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.ContainsFunc(v.seen, matches)
}

// An order tells the stand-in clone what to do. Without names namespaces, "seccomp", "limits" or "undumpable".
type order struct {
	Command  string
	Executes bool
	Filter   []byte
	Without  []string
}

// run returns the output of a shell command in the decoy, with the named guards off.
func (v *visit) run(command string, without ...string) string {
	v.t.Helper()
	return v.enter(order{Command: command, Executes: true, Without: without})
}

func (v *visit) enter(o order) string {
	v.t.Helper()
	o.Filter = Filter(o.Executes)
	pair := must(unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0))
	defer unix.Close(pair[0])
	check(v.t, unix.SetsockoptInt(pair[0], unix.SOL_SOCKET, unix.SO_PASSCRED, 1))
	theirs := os.NewFile(uintptr(pair[1]), "clone")

	ctx, cancel := context.WithTimeout(v.t.Context(), 2*time.Minute)
	defer cancel()
	var output bytes.Buffer
	clone := exec.CommandContext(ctx, "/usr/bin/python3", "-Ic", "import os; exec(os.environ['PROGRAM'])")
	clone.Env, clone.Dir = []string{"PROGRAM=" + cloneProgram, "ORDER=" + string(must(json.Marshal(o)))}, "/"
	clone.Stdout, clone.Stderr, clone.WaitDelay = &output, &output, time.Second
	clone.ExtraFiles = append([]*os.File{theirs}, v.Namespaces()...)
	clone.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: v.plan.ownerUID, Gid: v.plan.ownerGID}}
	check(v.t, clone.Start())
	theirs.Close()

	control := make([]byte, 256)
	n, controlLen, _, _, err := unix.Recvmsg(pair[0], make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	if err != nil || n == 0 {
		v.t.Fatalf("the clone did not enter: %v, %v: %s", err, clone.Wait(), &output)
	}
	var pid int
	var listener *os.File
	for _, message := range must(unix.ParseSocketControlMessage(control[:controlLen])) {
		if sender, err := unix.ParseUnixCredentials(&message); err == nil {
			pid = int(sender.Pid)
		} else {
			listener = os.NewFile(uintptr(must(unix.ParseUnixRights(&message))[0]), "listener")
		}
	}
	if slices.Contains(o.Without, "limits") {
		check(v.t, v.watch(listener))
		listener.Close()
	} else {
		check(v.t, v.Settle(pid, listener))
	}
	must(unix.Write(pair[0], []byte{0}))
	_ = clone.Wait() // tests judge by the output
	check(v.t, ctx.Err())
	return output.String()
}
