package heap

import (
	"bytes"
	"context"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"honeyfarm/internal/config"
	"honeyfarm/internal/event"
	"honeyfarm/internal/learned"
)

var attack = bytes.Repeat([]byte("A"), 6000)

var buildLibrary = sync.OnceValues(func() ([]byte, error) {
	// Looking at the sources makes `go test` run again when one changes.
	sources, _ := filepath.Glob("../../lib/heap/*")
	for _, source := range sources {
		os.Stat(source)
	}
	return exec.Command("make", "-C", "../../lib", "build/libhoneyfarm-heap.so").CombinedOutput()
})

func library(t *testing.T) string {
	t.Helper()
	if output, err := buildLibrary(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	path, _ := filepath.Abs("../../lib/build/libhoneyfarm-heap.so")
	return path
}

func compile(t *testing.T, name string, options ...string) string {
	t.Helper()
	program, source := filepath.Join(t.TempDir(), filepath.Base(name)), "testdata/"+name+".c"
	os.Stat(source)
	options = append(options, "-O1", "-Wall", "-Wextra", "-Werror", "-D_GNU_SOURCE", "-U_FORTIFY_SOURCE", "-fno-builtin", "-Wl,--build-id", "-o", program, source)
	if output, err := exec.Command("gcc", options...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	os.Chmod(program, 0o755)
	return program
}

// node is a guard with no agent around it.
type node struct {
	*Guard
	t        *testing.T
	listener *net.UnixListener
	events   []*event.Heap
}

func newNode(t *testing.T, name string, change func(*config.HeapGuard)) *node {
	t.Helper()
	// A test's own folder has too long a name for a socket.
	folder, err := os.MkdirTemp("", "heap")
	check(t, err)
	t.Cleanup(func() { os.RemoveAll(folder) })
	rules, err := learned.Open(filepath.Join(folder, "learned"), name)
	check(t, err)
	t.Cleanup(rules.Flush)
	n := &node{t: t}
	n.Guard, n.listener, err = Open(folder, rules, func(e *event.Event) { n.events = append(n.events, e.Honeyfarm.Heap) })
	check(t, err)
	t.Cleanup(func() { n.listener.Close() })
	settings := config.DefaultHeapGuard()
	if settings.Enabled = true; change != nil {
		change(&settings)
	}
	check(t, n.Configure(settings, name, "www-data"))
	return n
}

func sampling(share float64) func(*config.HeapGuard) {
	return func(settings *config.HeapGuard) { settings.Sampling = share }
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func execute(program string, input []byte, environment ...string) string {
	command := exec.Command(program)
	command.Stdin, command.Env = bytes.NewReader(input), environment
	output, err := command.Output()
	if err != nil {
		return string(output) + err.Error()
	}
	return strings.TrimSpace(string(output))
}

// run returns what the program printed or how it ended, and its overflows.
func (n *node) run(program string, input []byte) (string, []*event.Heap) {
	n.t.Helper()
	n.events = nil
	outcome := execute(program, input, "LD_PRELOAD="+library(n.t), folderVariable+"="+n.folder)
	check(n.t, n.receiveWaiting(n.listener))
	return outcome, n.events
}

func (n *node) onlyPatch() Patch {
	n.t.Helper()
	patches, err := patchesOf(n.rules)
	if len(patches) != 1 {
		n.t.Fatalf("%d patches: %v %v", len(patches), patches, err)
	}
	return patches[0]
}

func learn(t *testing.T, program string, input []byte) ([]Patch, error) {
	return Trial{Library: library(t), Command: []string{program}, Request: input, Timeout: time.Minute, Output: io.Discard}.Learn(context.Background())
}

func TestTwelveProgramsGetTheRightContextAndRunCleanOncePatched(t *testing.T) {
	sources, _ := filepath.Glob("testdata/twelve/*.c")
	if len(sources) != 12 {
		t.Fatalf("found %d programs", len(sources))
	}
	for _, source := range sources {
		name := strings.TrimSuffix(filepath.Base(source), ".c")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			program := compile(t, "twelve/"+name)
			if outcome := execute(program, attack); outcome == "clean" {
				t.Fatal("the overflow harms nothing without the guard")
			}
			n := newNode(t, "web-1", nil)
			for runs := 0; ; runs++ {
				outcome, overflows := n.run(program, attack)
				if len(overflows) == 0 && outcome == "clean" && runs > 0 {
					break
				} else if len(overflows) == 0 || runs == 3 {
					t.Fatalf("run %d ended with %q and %d reports", runs, outcome, len(overflows))
				}
			}
			patch := n.onlyPatch()
			if !slices.ContainsFunc(patch.Stack, func(line string) bool { return strings.HasPrefix(line, "culprit+") }) ||
				(patch.Access == "read") != strings.HasSuffix(name, "_read") {
				t.Errorf("the patch is %+v", patch)
			}
			if len(n.paddings()) != 1 {
				t.Errorf("innocent suspects are left: %v", n.paddings())
			}
			offline, err := learn(t, program, attack)
			if len(offline) != 1 || offline[0].Context != patch.Context || offline[0].Padding != patch.Padding {
				t.Errorf("offline gives %+v, %v and not %+v", offline, err, patch)
			}
		})
	}
}

func TestAnOverflowThatEndsInItsCanaryEndsNoProcess(t *testing.T) {
	t.Parallel()
	n := newNode(t, "web-1", sampling(0))
	outcome, overflows := n.run(compile(t, "others/off_by_one"), attack)
	if outcome != "clean" || len(overflows) != 1 || !overflows[0].Survived || overflows[0].FoundBy != "canary" || n.onlyPatch().Padding != 4096 {
		t.Errorf("%s: %+v", outcome, overflows)
	}
}

func TestPaddingDoublesInPlaceUpToTheCap(t *testing.T) {
	t.Parallel()
	program := compile(t, "twelve/loop_bytes")
	n := newNode(t, "web-1", func(settings *config.HeapGuard) { settings.Sampling, settings.MaxPadding = 1, 32<<10 })
	outcome, overflows := n.run(program, bytes.Repeat([]byte("A"), 30_000))
	var paddings []uint32
	for _, overflow := range overflows {
		paddings = append(paddings, overflow.Padding)
		if !overflow.Survived || !strings.HasPrefix(overflow.FaultStack[0], "overflow+") {
			t.Errorf("%+v", overflow)
		}
	}
	if outcome != "clean" || !slices.Equal(paddings, []uint32{4096, 8192, 16384, 32768}) {
		t.Errorf("%s after %v", outcome, paddings)
	}
	outcome, overflows = n.run(program, bytes.Repeat([]byte("A"), 40_000))
	if !strings.Contains(outcome, "segmentation") || len(overflows) != 1 || overflows[0].Survived || n.onlyPatch().Padding != 32768 {
		t.Errorf("past the cap: %s, %+v", outcome, overflows)
	}
	if _, err := learn(t, program, bytes.Repeat([]byte("A"), 290_000)); err == nil || !strings.Contains(err.Error(), "real fix") {
		t.Errorf("offline past the cap: %v", err)
	}
}

func TestAPatchLapsesWithItsBuild(t *testing.T) {
	t.Parallel()
	n := newNode(t, "web-1", sampling(1))
	program := compile(t, "twelve/strcpy_plain")
	n.run(program, attack)
	patch := n.onlyPatch()
	if misfit := patch.Misfit(); misfit != "" {
		t.Errorf("%s does not fit its own build", misfit)
	}
	// The same code at the same offsets.
	check(t, os.Rename(compile(t, "twelve/strcpy_plain", "-g"), program))
	if _, overflows := n.run(program, attack); len(overflows) == 0 || overflows[0].Context == patch.Context || patch.Misfit() != program {
		t.Errorf("after a rebuild: %+v, and the misfit is %q", overflows, patch.Misfit())
	}
}

func TestAProgramKeepsItsOwnFaults(t *testing.T) {
	t.Parallel()
	if outcome, _ := newNode(t, "web-1", sampling(1)).run(compile(t, "others/own_handler"), attack); outcome != "absorbed\nexit status 11" {
		t.Error(outcome)
	}
	outcome, overflows := newNode(t, "web-1", nil).run(compile(t, "others/freed_twice"), attack)
	if !strings.Contains(outcome, "aborted") || len(overflows) != 0 {
		t.Errorf("%s: %+v", outcome, overflows)
	}
	if _, err := learn(t, compile(t, "others/innocent"), attack); err == nil || !strings.Contains(err.Error(), "no buffer overflowed") {
		t.Error(err)
	}
}

func TestSwitchedOffTheGuardLeavesTheHeapAlone(t *testing.T) {
	t.Parallel()
	n := newNode(t, "web-1", sampling(1))
	check(t, Disable(n.folder))
	if outcome, overflows := n.run(compile(t, "twelve/loop_bytes"), attack); outcome == "clean" || len(overflows) != 0 {
		t.Errorf("%s: %+v", outcome, overflows)
	}
}

func TestOrdinaryProgramsRunAsBefore(t *testing.T) {
	t.Parallel()
	script := filepath.Join(t.TempDir(), "script")
	check(t, os.WriteFile(script, []byte(`#!/bin/bash
seq 50000 | sort --parallel 2 -r | gzip | gunzip | perl -ne '$all .= $_; $seen{$_} = [$_]; END { print $all, scalar keys %seen }' | sha256sum
`), 0o755))
	for _, share := range []float64{0.05, 1} {
		outcome, overflows := newNode(t, "web-1", sampling(share)).run(script, nil)
		if expected := execute(script, nil); outcome != expected || len(overflows) != 0 {
			t.Errorf("at %v: %s and not %s: %+v", share, outcome, expected, overflows)
		}
	}
}

func TestOfflineModeSendsNothingToALiveServer(t *testing.T) {
	live, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer live.Close()
	trial := Trial{Library: library(t), Command: []string{"true"}, Request: attack, Port: uint16(live.Addr().(*net.TCPAddr).Port), Timeout: time.Minute}
	if _, err := trial.Learn(context.Background()); err == nil || !strings.Contains(err.Error(), "live server") {
		t.Error(err)
	}
}
