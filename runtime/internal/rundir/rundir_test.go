package rundir

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"honeyfarm/internal/policy"
	"honeyfarm/internal/wire"
)

func record(n int, url string) []byte {
	message := wire.New(wire.Refusal, wire.Text(wire.TagID, fmt.Sprintf("%016x", n)), wire.Text(wire.TagCVE, "CVE-2014-6271"),
		wire.Text(wire.TagReason, "budget"), wire.Text(wire.TagURL, url)).Encode()
	return append(binary.LittleEndian.AppendUint32(nil, uint32(len(message))), message...)
}

func open(t *testing.T) Dir {
	dir, err := Open(t.TempDir(), os.Getgid())
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func appender(t *testing.T, dir Dir) *os.File {
	file, err := os.OpenFile(dir.file("refusals"), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func drain(t *testing.T, refusals *Refusals) (ids []string, lost uint64) {
	if err := refusals.Drain(func(attacks []wire.Attack, count uint64) {
		for _, attack := range attacks {
			ids = append(ids, attack.ID)
		}
		lost = count
	}); err != nil {
		t.Fatal(err)
	}
	return ids, lost
}

func TestFilesHaveTheirModesAndThePolicyReadsBack(t *testing.T) {
	dir := open(t)
	cves := []string{"CVE-2011-3192", "CVE-2014-6271"}
	if err := dir.SetPolicy(policy.Policy{Rules: []policy.Rule{{CVE: cves[0]}, {CVE: cves[1]}}}); err != nil {
		t.Fatal(err)
	}
	if read, err := Policy(dir.path); err != nil || !slices.Equal(read.CVEs(false), cves) {
		t.Error(read, err)
	}
	for name, mode := range map[string]os.FileMode{"": 0o750, "policy": 0o640, "budget": 0o660, "refusals": 0o660} {
		if info, err := os.Stat(dir.file(name)); err != nil || info.Mode().Perm() != mode {
			t.Errorf("%q: %v, %v", name, info, err)
		}
	}
}

func TestEachRefusalComesOnceThroughReplacementsAndRestarts(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	dir := open(t)
	refusals := dir.Refusals()
	seen, written := map[string]int{}, 0
	for range 60 {
		// This worker opens the file before the agent may replace it, and writes after.
		worker := appender(t, dir)
		ids, lost := drain(t, refusals)
		for range random.IntN(200) {
			worker.Write(record(written, strings.Repeat("u", 2000)))
			written++
		}
		worker.Close()
		for _, id := range ids {
			seen[id]++
		}
		if lost > 0 {
			t.Fatal("lost", lost)
		}
		if random.IntN(4) == 0 {
			refusals = dir.Refusals()
		}
	}
	ids, _ := drain(t, refusals)
	for _, id := range ids {
		seen[id]++
	}
	for n := range written {
		if count := seen[fmt.Sprintf("%016x", n)]; count != 1 {
			t.Fatalf("refusal %d came %d times", n, count)
		}
	}
	if info, _ := os.Stat(dir.file("refusals")); info.Size() > 2*replaceAt {
		t.Error("the file has grown to", info.Size())
	}
}

func TestDamageCostsOnlyTheDamagedRecord(t *testing.T) {
	dir := open(t)
	refusals, worker := dir.Refusals(), appender(t, dir)
	defer worker.Close()
	last := record(3, "/")
	worker.Write(slices.Concat(record(1, "/"), []byte("\xff\xff\xff\xffrubbish"), record(2, "/"), last[:20]))
	if ids, lost := drain(t, refusals); len(ids) != 2 || lost != 1 {
		t.Fatal(ids, lost)
	}
	worker.Write(last[20:])
	if ids, lost := drain(t, refusals); len(ids) != 1 || lost != 0 {
		t.Fatal(ids, lost)
	}
}

func TestOverflowIsCountedOnceAndAShrunkBudgetDoesNoHarm(t *testing.T) {
	dir := open(t)
	os.WriteFile(dir.file("budget"), binary.LittleEndian.AppendUint64(nil, 5), 0)
	for _, want := range []uint64{5, 0} {
		if _, lost := drain(t, dir.Refusals()); lost != want {
			t.Error("lost", lost)
		}
	}
	os.Truncate(dir.file("budget"), 0)
	if _, lost := drain(t, dir.Refusals()); lost != 0 {
		t.Error("lost", lost)
	}
}

func FuzzRefusals(f *testing.F) {
	f.Add(slices.Concat(record(1, "/"), []byte("x"), record(2, "/")))
	f.Fuzz(func(t *testing.T, data []byte) {
		attacks, _, used := parseRefusals(data)
		if used > len(data) || len(data)-used > maxRecord+4 {
			t.Fatalf("used %d of %d", used, len(data))
		}
		for _, attack := range attacks {
			if !wire.ValidReason(attack.Reason) {
				t.Fatal("accepted", attack)
			}
		}
	})
}

func TestSourcesAreMarkedWhereWorkersLook(t *testing.T) {
	dir, err := Open(t.TempDir(), os.Getgid())
	if err != nil {
		t.Fatal(err)
	}
	sources, err := dir.Sources()
	if err != nil {
		t.Fatal(err)
	}
	defer sources.Close()
	for source, slot := range map[string]int{"192.0.2.9/32": 11271, "2001:db8::/64": 30639} {
		var marks []byte
		for _, live := range []bool{true, true, false, false} {
			sources.Note(netip.MustParsePrefix(source), live)
			budget, _ := os.ReadFile(dir.file("budget"))
			marks = append(marks, budget[32768+slot])
		}
		if string(marks) != "\x01\x01\x01\x00" {
			t.Errorf("%s: %v", source, marks)
		}
	}
}

func TestAnEmptyPoolCostsNewcomersTimeButLeavesNoLongDebt(t *testing.T) {
	dir := open(t)
	sources, _ := dir.Sources()
	defer sources.Close()
	fullAfter := func(empties int) time.Duration {
		for range empties {
			sources.FoundNone(policy.Policy{NewRate: 30, NewBurst: 90})
		}
		budget, _ := os.ReadFile(dir.file("budget"))
		return time.Duration(binary.NativeEndian.Uint64(budget[16:]))
	}
	now := func() time.Duration {
		var now unix.Timespec
		unix.ClockGettime(unix.CLOCK_MONOTONIC, &now)
		return time.Duration(now.Nano())
	}
	start := now()
	sources.file.WriteAt(binary.NativeEndian.AppendUint64(nil, uint64(start)), 16)
	if cost := fullAfter(2) - start; cost != 400*time.Millisecond {
		t.Error(cost)
	}
	if full := fullAfter(100); full < start+3200*time.Millisecond || full > now()+3200*time.Millisecond {
		t.Error(full - start)
	}
}
