//go:build node

package decoy

import (
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// onlyWithout shows that a command prints "reached" when a guard is off, and only then.
func (v *visit) onlyWithout(guard, command string) {
	v.t.Helper()
	if out := v.run(command); strings.Contains(out, "reached") {
		v.t.Errorf("%s: succeeded despite %s: %s", command, guard, out)
	}
	if out := v.run(command, guard); !strings.Contains(out, "reached") {
		v.t.Errorf("%s: fails even without %s, so it tests nothing: %s", command, guard, out)
	}
}

// greeter listens on the node, and says "reached" to each caller.
func greeter(t *testing.T, network, address string) net.Addr {
	listener := must(net.Listen(network, address))
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			fmt.Fprintln(conn, "reached")
			conn.Close()
		}
	}()
	return listener.Addr()
}

// publicDir is open to every user, so that only a guard keeps a decoy out.
func publicDir(t *testing.T) string {
	dir := must(os.MkdirTemp("/var/tmp", "marker"))
	t.Cleanup(func() { os.RemoveAll(dir) })
	check(t, os.Chmod(dir, 0o755))
	return dir
}

func TestNodeListenersAreOutOfReach(t *testing.T) {
	v := oneDecoy(t)
	for _, address := range must(net.InterfaceAddrs()) {
		if ip := address.(*net.IPNet).IP.To4(); ip != nil {
			port := greeter(t, "tcp", ip.String()+":0").(*net.TCPAddr).Port
			v.onlyWithout("net", fmt.Sprintf("cat </dev/tcp/%s/%d", ip, port))
		}
	}
}

func TestNodeSocketsAreOutOfReach(t *testing.T) {
	v := oneDecoy(t)
	path := filepath.Join(publicDir(t), "socket")
	greeter(t, "unix", path)
	check(t, os.Chmod(path, 0o666))
	greeter(t, "unix", "@"+path)
	const call = `perl -MIO::Socket::UNIX -e '$s = IO::Socket::UNIX->new(Peer => "%s") or die $!; print <$s>'`
	v.onlyWithout("mnt", fmt.Sprintf(call, path))
	v.onlyWithout("net", fmt.Sprintf(call, `\0`+path))
}

func TestNodeFilesAreOutOfReach(t *testing.T) {
	marker := filepath.Join(publicDir(t), "marker")
	check(t, os.WriteFile(marker, []byte("reached"), 0o644))
	oneDecoy(t).onlyWithout("mnt", fmt.Sprintf("cat %s /../..%[1]s /proc/*/root%[1]s /proc/*/cwd%[1]s", marker))
}

func TestCloneMemoryIsOutOfReach(t *testing.T) {
	v := oneDecoy(t)
	for _, file := range []string{"maps", "mem", "environ", "auxv", "smaps"} {
		v.onlyWithout("undumpable", "head -c0 /proc/$PPID/"+file+" && echo reached")
	}
}

func TestRiskyCallsAreRefused(t *testing.T) {
	v := oneDecoy(t)
	for name, call := range map[string]string{
		"ptrace":           "101, 0, 0, 0, 0",
		"process_vm_readv": "310, $$ + 0, 0, 0, 0, 0, 0",
		"unshare":          "272, 0",
		"uevent socket":    "41, 16, 2, 15",
		"pidfd_open":       "434, $$ + 0, 0",
	} {
		t.Log(name)
		v.onlyWithout("seccomp", fmt.Sprintf(`perl -e 'print syscall(%s) >= 0 ? "reached" : $!'`, call))
	}
	if out := v.run("unshare --user true", "seccomp"); !strings.Contains(out, "No space left") {
		t.Errorf("only the filter prevents user namespaces: %s", out)
	}
}

func TestAnsweringFilterRunsNothing(t *testing.T) {
	if out := oneDecoy(t).enter(order{Command: "echo reached"}); out != "exec: Operation not permitted" {
		t.Fatal(out)
	}
}

func TestNoProcessHasCapabilities(t *testing.T) {
	out := oneDecoy(t).run("cat /proc/[0-9]*/status | grep -E '^(CapPrm|CapEff|NoNewPrivs)' | sort -u")
	if want := "CapEff:\t0000000000000000\nCapPrm:\t0000000000000000\nNoNewPrivs:\t1\n"; out != want {
		t.Fatal(out)
	}
}

func TestDecoysAreApart(t *testing.T) {
	p := fullPool(t, testConfig(2))
	a, b := take(t, p), take(t, p)
	b.run(`echo reached | tee /tmp/mine /dev/shm/mine; ipcmk -Q
		perl -MIO::Socket::INET -e '$s = IO::Socket::INET->new(Listen => 5, LocalPort => 7000); fork and exit;
			close STDOUT; close STDERR; $0 = "reached"; while ($c = $s->accept) { print $c "reached\n"; close $c }'`)
	address := strings.Fields(b.run("hostname -I"))[0]
	for _, command := range []string{
		"cat </dev/tcp/" + address + "/7000", "cat /tmp/mine /dev/shm/mine", "ps -eo args | grep '^reac[h]ed'",
		"ipcs -q | grep -q 0x && echo reached",
	} {
		if out := a.run(command); strings.Contains(out, "reached") {
			t.Errorf("%s: reached another decoy: %s", command, out)
		}
		if out := b.run(command); !strings.Contains(out, "reached") {
			t.Errorf("%s: fails even in its own decoy: %s", command, out)
		}
	}
	if !a.observed(func(o Observation) bool { return o.Address == address+":7000" }) {
		t.Errorf("the sink did not get the connection: %+v", a.seen)
	}
}

func TestForkStormHitsItsLimit(t *testing.T) {
	oneDecoy(t).onlyWithout("limits",
		`perl -e 'for (1..100) { defined($p = fork) or last; $p or sleep(60), exit; push @all, $p }
			kill 9, @all; wait for @all; print @all == 100 ? "reached" : scalar @all'`)
}

func TestMemoryHogHitsItsLimitAndTheDecoyLives(t *testing.T) {
	oneDecoy(t).onlyWithout("limits", "dd if=/dev/zero of=/dev/null bs=200M count=1 && echo reached")
}

func TestDiskFillerHitsItsLimits(t *testing.T) {
	cfg := testConfig(1)
	p := fullPool(t, cfg)
	const fill = "head -c 40M /dev/zero >/tmp/big && echo reached; rm /tmp/big"
	small := take(t, p)
	for _, command := range []string{fill, "touch /dev/shm/{1..3000} 2>&1 | tail -1"} {
		if out := small.run(command); !strings.Contains(out, "No space left") {
			t.Errorf("%s: %s", command, out)
		}
	}
	cfg.DiskMB = 48
	if out := take(t, fullPoolAgain(t, p, cfg)).run(fill); out != "reached\n" {
		t.Errorf("with a higher limit: %s", out)
	}
}

// fullPoolAgain returns once every idle decoy of p follows cfg.
func fullPoolAgain(t *testing.T, p *Pool, cfg Config) *Pool {
	check(t, p.Reconfigure(cfg))
	plan := must(newBlueprint(cfg))
	eventually(t, "the idle decoys are replaced", func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		return len(p.idle) == cfg.PoolSize && !slices.ContainsFunc(p.idle, func(d *Decoy) bool { return d.plan != plan })
	})
	return p
}

func TestSpinnerIsThrottled(t *testing.T) {
	cfg := testConfig(1)
	cfg.CPUPercent = 5
	v := take(t, fullPool(t, cfg))
	throttled := func() int {
		dir, _ := v.cgroup.dir("cpu")
		_, rest, _ := strings.Cut(string(must(os.ReadFile(dir+"/cpu.stat"))), "nr_throttled ")
		return must(strconv.Atoi(strings.Fields(rest)[0]))
	}
	const spin = "perl -e '1 until (times)[0] > 0.1'"
	before := throttled()
	v.run(spin, "limits")
	unlimited := throttled() - before
	v.run(spin)
	if limited := throttled() - before; unlimited > 1 || limited < 5 {
		t.Errorf("throttled %d times outside the cgroup and %d times in it", unlimited, limited)
	}
}

func TestOwnerCannotGetIntoAnIdleDecoy(t *testing.T) {
	v := oneDecoy(t)
	members := must(os.ReadFile(filepath.Join(slices.Collect(maps.Values(v.cgroup.dirs))[0], "cgroup.procs")))
	for pid := range strings.FieldsSeq(string(members)) {
		for _, way := range []string{"/root/usr/bin/bash", "/ns/user"} {
			look := exec.Command("stat", "-L", "/proc/"+pid+way)
			look.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: v.plan.ownerUID, Gid: v.plan.ownerGID}}
			if out, _ := look.CombinedOutput(); !strings.Contains(string(out), "Permission denied") {
				t.Errorf("%s", out)
			}
		}
	}
}

func TestSettleRefusesAStranger(t *testing.T) {
	if err := oneDecoy(t).Settle(os.Getpid(), nil); err == nil || !strings.Contains(err.Error(), "not inside") {
		t.Fatal(err)
	}
}
