//go:build node

package decoy

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

var crowd = flag.Int("crowd", 30, "the size of the largest pool")

func ourCgroups() []string {
	return append(must(filepath.Glob(cgroupRoot+"/*/"+testGroup)), must(filepath.Glob(cgroupRoot+"/"+testGroup))...)
}

// ourProcesses counts the processes in the test's cgroups.
func ourProcesses() (n int) {
	for _, file := range must(filepath.Glob("/proc/[0-9]*/cgroup")) {
		if membership, _ := os.ReadFile(file); strings.Contains(string(membership), testGroup) {
			n++
		}
	}
	return n
}

func TestPoolRefillsUpToItsMaximumAndNeverReuses(t *testing.T) {
	cfg := testConfig(1)
	cfg.MaxDecoys = 2
	p := fullPool(t, cfg)
	first := take(t, p)
	first.run("touch /tmp/used")
	awaitIdle(t, p, 1)
	take(t, p)
	if _, err := p.Take(); !errors.Is(err, ErrFull) {
		t.Fatalf("Take with every decoy in use: %v", err)
	}
	must(first.Destroy(""))
	<-first.Done()
	if err := first.Provide("/x"); !errors.Is(err, errDestroyed) {
		t.Errorf("Provide after Destroy: %v", err)
	}
	awaitIdle(t, p, 1)
	if out := take(t, p).run("ls -A /tmp"); out != "" {
		t.Errorf("a new decoy holds %q", out)
	}
	if stats := p.Stats(); stats != (Stats{Target: 1, InUse: 2, Created: 3, Destroyed: 1}) {
		t.Errorf("%+v", stats)
	}
}

func TestPoolShrinksAndSparesTakenDecoys(t *testing.T) {
	p := fullPool(t, testConfig(3))
	v := take(t, p)
	fullPoolAgain(t, p, testConfig(0))
	if _, err := p.Take(); !errors.Is(err, ErrEmpty) {
		t.Errorf("Take from an empty pool: %v", err)
	}
	if out := v.run("echo alive"); out != "alive\n" {
		t.Error(out)
	}
}

func TestDeadIdleDecoyIsReplaced(t *testing.T) {
	p := fullPool(t, testConfig(1))
	check(t, p.idle[0].container.init.Kill())
	eventually(t, "it is replaced", func() bool { return p.Stats().Created == 2 })
	if out := take(t, p).run("echo alive"); out != "alive\n" {
		t.Error(out)
	}
}

func TestMissingImageIsReportedAndCanBeCured(t *testing.T) {
	cfg := testConfig(1)
	cfg.Image = t.TempDir()
	p := must(newPool(testGroup, cfg, slog.New(slog.DiscardHandler)))
	defer p.Close()
	eventually(t, "the fault shows", func() bool { return strings.Contains(p.Stats().LastError, "site.yml") })
	if stats := fullPoolAgain(t, p, testConfig(1)).Stats(); stats.LastError != "" {
		t.Error(stats.LastError)
	}
}

func TestSecondPoolIsRefused(t *testing.T) {
	v := oneDecoy(t)
	if _, err := newPool(testGroup, testConfig(1), slog.Default()); err == nil || v.dead() {
		t.Fatalf("a second pool: %v", err)
	}
}

func TestCrowdLeavesNothingBehind(t *testing.T) {
	p := fullPool(t, testConfig(0))
	descriptors := func() int { return len(must(os.ReadDir("/proc/self/fd"))) }
	before := descriptors()

	check(t, p.Reconfigure(testConfig(*crowd)))
	awaitIdle(t, p, *crowd)
	v := take(t, p)
	if dir, v2 := v.cgroup.parent().dir("memory"); !v2 {
		used := must(strconv.Atoi(strings.TrimSpace(string(must(os.ReadFile(dir + "/memory.usage_in_bytes"))))))
		t.Logf("%d idle decoys are charged %d KiB each", *crowd, used / *crowd >> 10)
	}
	v.run("setsid sleep 600 &>/dev/null & curl -s http://left.example/; exec 3<>/dev/tcp/192.0.2.1/1")
	if mounts := string(must(os.ReadFile("/proc/self/mountinfo"))); strings.Contains(mounts, upperDir) {
		t.Errorf("the host sees a decoy's mounts:\n%s", mounts)
	}
	fullPoolAgain(t, p, testConfig(0))
	must(v.Destroy(""))

	eventually(t, "all are destroyed", func() bool { stats := p.Stats(); return stats.Destroyed == stats.Created })
	if after, processes := descriptors(), ourProcesses(); after > before || processes != 0 {
		t.Errorf("%d descriptors became %d, and %d processes remain", before, after, processes)
	}
	for _, group := range ourCgroups() {
		if left := must(filepath.Glob(group + "/lxc.*.d*")); len(left) > 0 {
			t.Errorf("cgroups remain: %v", left)
		}
	}
}

func TestDecoysDieWithAKilledAgentAndTheNextCleansUp(t *testing.T) {
	if os.Getenv("AS_AGENT") != "" {
		take(t, fullPool(t, testConfig(2))).run("setsid sleep 600 &>/dev/null &")
		fmt.Println("ready")
		must(io.ReadAll(os.Stdin))
		return
	}
	agent := exec.Command("/proc/self/exe", "-test.run", "^"+t.Name()+"$")
	agent.Env = append(os.Environ(), "AS_AGENT=1")
	defer must(agent.StdinPipe()).Close()
	said := bufio.NewReader(must(agent.StdoutPipe()))
	check(t, agent.Start())
	if line, _ := said.ReadString('\n'); line != "ready\n" || ourProcesses() == 0 {
		t.Fatalf("the agent said %q", line)
	}
	check(t, agent.Process.Kill())
	_ = agent.Wait()
	eventually(t, "its decoys die", func() bool { return ourProcesses() == 0 })

	// As if lxc-start had been killed too, with a process astray.
	stray := exec.Command("sleep", "600")
	check(t, stray.Start())
	groups := ourCgroups()
	left := groups[len(groups)-1] + "/lxc.payload.d0001"
	check(t, os.MkdirAll(left, 0o755))
	check(t, writeNumber(left+"/cgroup.procs", int64(stray.Process.Pid)))
	fullPool(t, testConfig(0))
	if err := stray.Wait(); err == nil || len(ourCgroups()) > 0 {
		t.Errorf("the stray process ended with %v, and these remain: %v", err, ourCgroups())
	}
}
