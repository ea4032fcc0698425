package heap

import (
	"context"
	"encoding/binary"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"honeyfarm/internal/config"
	"honeyfarm/internal/learned"
)

// inForce reads the policy as a guarded program does.
func (n *node) inForce() map[Context]uint32 {
	var policy struct {
		Head policyHead
		Body policyBody
	}
	n.mu.Lock()
	data, err := os.ReadFile(filepath.Join(n.folder, "policy"))
	n.mu.Unlock()
	check(n.t, err)
	_, err = binary.Decode(data, binary.LittleEndian, &policy)
	check(n.t, err)
	paddings := map[Context]uint32{}
	for _, patch := range policy.Body.Patches[:policy.Body.Count] {
		paddings[Context(patch.Context)] = uint32(patch.Padding)
	}
	return paddings
}

func (n *node) await(expected map[Context]uint32) {
	n.t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !maps.Equal(n.inForce(), expected); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			n.t.Fatalf("in force: %v, and not %v", n.inForce(), expected)
		}
	}
}

func (n *node) overflowed(padding uint32, contexts ...Context) {
	r := &report{certain: padding > 0, padding: padding}
	for _, context := range contexts {
		r.sites = append(r.sites, site{context: context})
	}
	check(n.t, n.diagnose(r))
}

func (n *node) tell(other *node) {
	check(n.t, other.rules.Merge(n.rules.Await(n.t.Context(), learned.Mark{}, false).Entries, ""))
}

func TestInnocentSuspectsAreDropped(t *testing.T) {
	n := newNode(t, "web-1", nil)
	n.overflowed(0, 1, 2, 3)
	n.overflowed(0, 4)
	n.await(map[Context]uint32{1: 0, 2: 0, 3: 0, 4: 0})
	if items := n.rules.Items(Kind); len(items) != 0 {
		t.Errorf("suspects would spread: %v", items)
	}
	n.overflowed(8192, 2)
	n.overflowed(4096, 2)
	n.await(map[Context]uint32{2: 8192, 4: 0})
	n.suspicion = time.Millisecond
	n.overflowed(0, 5)
	n.await(map[Context]uint32{2: 8192, 4: 0})
}

func TestOnApprovalOnlyTheFinderUsesAPatch(t *testing.T) {
	onApproval := func(settings *config.HeapGuard) { settings.NeedsApproval = true }
	finder, other := newNode(t, "web-1", onApproval), newNode(t, "web-2", onApproval)
	ctx, stop := context.WithCancel(t.Context())
	followed := make(chan struct{})
	go func() {
		defer close(followed)
		other.Follow(ctx)
	}()
	defer func() { stop(); <-followed }()

	finder.overflowed(4096, 7)
	finder.await(map[Context]uint32{7: 4096})
	finder.tell(other)
	other.update(func() {})
	other.await(map[Context]uint32{})
	for _, step := range []struct {
		state    learned.State
		expected map[Context]uint32
	}{{learned.Active, map[Context]uint32{7: 4096}}, {learned.Revoked, map[Context]uint32{}}} {
		_, err := other.rules.Decide(Kind, Context(7).String(), step.state)
		check(t, err)
		other.await(step.expected)
	}
	other.overflowed(8192, 7)
	other.overflowed(0, 7, 8)
	other.await(map[Context]uint32{8: 0})
}

func TestAFloodOfReportsFitsThePolicy(t *testing.T) {
	n := newNode(t, "web-1", nil)
	for i := range Context(maxPatches + 1) {
		n.convict(Patch{Version: patchVersion, Context: (i + 1).String(), Padding: 4096})
		n.suspect([]site{{context: 10_000 + i}})
	}
	check(t, n.publish())
	if inForce := n.inForce(); len(inForce) != maxPatches || len(n.rules.Items(Kind)) != maxPatches {
		t.Errorf("%d in force", len(inForce))
	}
}

func sampleReport() []byte {
	raw := rawReport{Version: formatVersion, Certain: true, Padding: 4096, ObjectCount: 1, ContextCount: 1}
	copy(raw.Objects[0].Path[:], "/usr/sbin/nginx")
	raw.Contexts[0].Frames[0], raw.Fault[0] = rawFrame{1, 16}, rawFrame{1, 32}
	packet, _ := binary.Append(nil, binary.LittleEndian, raw)
	return packet
}

func checkParsed(t *testing.T, packet []byte) {
	if r, err := parseReport(packet); err == nil && r.certain && (len(r.sites) != 1 || !isPadding(r.padding)) {
		t.Errorf("accepted %+v", r)
	}
}

func TestDamagedReportsMakeNoBadPatch(t *testing.T) {
	if r, err := parseReport(sampleReport()); err != nil || r.sites[0].stack[0].Path != "/usr/sbin/nginx" {
		t.Fatal(r, err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		packet := sampleReport()
		packet[random.IntN(24)], packet[random.IntN(len(packet))] = byte(random.IntN(256)), byte(random.IntN(256))
		checkParsed(t, packet)
	}
}

func FuzzParseReport(f *testing.F) {
	f.Add(sampleReport())
	f.Fuzz(checkParsed)
}
