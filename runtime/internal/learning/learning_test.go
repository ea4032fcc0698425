package learning

import (
	"context"
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"honeyfarm/internal/config"
	"honeyfarm/internal/event"
	"honeyfarm/internal/learned"
	"honeyfarm/internal/signature"
	"honeyfarm/internal/understudy"
	"honeyfarm/internal/wire"
)

// bench is a learner whose steps the test takes one by one. Its server faults on a long name, and on one word.
type bench struct {
	*Learner
	t        *testing.T
	replayed []string
	events   []*event.Event
	decoys   int
}

func newBench(t *testing.T, mode config.SignatureMode, ordinary int) *bench {
	rules, err := learned.Open(t.TempDir(), "web-1")
	if err != nil {
		t.Fatal(err)
	}
	b := &bench{t: t}
	b.Learner = New(Node{
		Rules: rules, Folder: t.TempDir(), SetFilter: func([]byte) error { return nil }, Report: func(string, error) {},
		Emit:      func(e *event.Event) { b.events = append(b.events, e) },
		OpenStage: func(context.Context, string, understudy.Door) (Stage, error) { return b, nil },
	})
	t.Cleanup(rules.Flush)
	b.set(mode)
	b.serve(ordinary, "/?name=alice")
	return b
}

func (b *bench) Replay(_ context.Context, request signature.Request) (*Fault, error) {
	b.replayed = append(b.replayed, string(request.HTTP()))
	if _, name, _ := strings.Cut(request.Value(signature.Query), "name="); len(name) > 100 || name == "xyzzy" {
		return &Fault{Cause: "crash"}, nil
	}
	return nil, nil
}

func (b *bench) Clear() { b.decoys++ }
func (b *bench) Close() {}

func (b *bench) set(mode config.SignatureMode) {
	b.Configure("web-1", config.Signatures{Mode: mode, Expiry: config.Duration{Duration: time.Hour}, MinRequests: 100})
}

func from(number int, target string, headers ...string) suspect {
	head := fmt.Sprintf("GET %s HTTP/1.1\r\n%s\r\n", target, strings.Join(headers, "\r\n"))
	return suspect{Request: signature.ParseHTTP([]byte(head)), source: netip.AddrPortFrom(netip.AddrFrom4([4]byte{192, 0, 2, byte(number)}), 1)}
}

func (b *bench) settle() {
	for _, s := range b.traffic.release(time.Now().Add(quarantine)) {
		b.learnOrdinary(s.Request)
	}
	for len(b.jobs) > 0 {
		(<-b.jobs)(b.t.Context())
	}
}

func (b *bench) serve(count int, target string) {
	for i := range count {
		b.traffic.hold(from(100+i%100, target))
	}
	b.settle()
}

func (b *bench) crash(suspects ...suspect) {
	b.faulted(Fault{Cause: "crash", Object: "module.so"}, suspects)
	b.settle()
}

// expect checks the only signature, once the filter has settled.
func (b *bench) expect(state learned.State, doubt signature.Doubt, blocks bool) rule {
	b.t.Helper()
	b.inForce()
	filter, rules := b.inForce(), b.rules()
	if len(rules) != 1 || rules[0].item.State != state || rules[0].Doubt != doubt || (len(filter) == 1 && filter[0].Blocks) != blocks {
		b.t.Fatalf("want %s, %q and %v, got %+v", state, doubt, blocks, rules)
	}
	return rules[0]
}

var attack = from(1, "/?name="+strings.Repeat("A", 150), "Cookie: id=Mallory")

func TestModesAndDecisions(t *testing.T) {
	b := newBench(t, config.SignaturesObserve, 100)
	b.crash(attack)
	id := b.expect(learned.Observed, "", false).ID
	b.set(config.SignaturesBlock)
	b.expect(learned.Active, "", true)
	b.set(config.SignaturesApprove)
	b.expect(learned.Awaiting, "", false)
	b.Rules.Decide(signature.Kind, id, learned.Active)
	b.expect(learned.Active, "", true)
	b.set(config.SignaturesObserve)
	b.expect(learned.Active, "", false)
	b.set(config.SignaturesBlock)
	b.Rules.Decide(signature.Kind, id, learned.Revoked)
	b.crash(attack)
	b.expect(learned.Revoked, "", false)
}

func TestTooLittleTrafficOnlyObservesEvenWhenPinned(t *testing.T) {
	b := newBench(t, config.SignaturesBlock, 99)
	b.crash(attack)
	b.Rules.Decide(signature.Kind, b.expect(learned.Observed, signature.TooLittleTraffic, false).ID, learned.Pinned)
	b.expect(learned.Pinned, signature.TooLittleTraffic, false)
	b.serve(1, "/")
	b.expect(learned.Pinned, "", true)
}

func TestOrdinaryTrafficVetoes(t *testing.T) {
	b := newBench(t, config.SignaturesBlock, 100)
	b.serve(1, "/?name="+strings.Repeat("b", 120))
	b.crash(attack)
	b.expect(learned.Observed, signature.MatchesOrdinary, false)
}

func TestEachNodeChecksAnothersSignature(t *testing.T) {
	origin, other := newBench(t, config.SignaturesBlock, 100), newBench(t, config.SignaturesBlock, 0)
	other.serve(1, "/?name="+strings.Repeat("b", 120))
	origin.crash(attack)
	other.Rules.Rename("web-2")
	other.Rules.Offer(origin.expect(learned.Active, "", true).item)
	other.expect(learned.Active, "", false)
}

func TestHarmlessRequestsOfTheAttacksShapeLiftNoBlock(t *testing.T) {
	b := newBench(t, config.SignaturesBlock, 100)
	b.crash(attack)
	b.serve(10, "/?other=="+strings.Repeat("b", 200))
	b.expect(learned.Active, "", true)
	b.traffic.save()
	b.Learner = New(b.Node)
	b.set(config.SignaturesBlock)
	if r := b.expect(learned.Active, "", true); !b.mayMatchOrdinary(r.Rule) {
		t.Error("those requests are not of its shape")
	}
}

func TestNoOneSourceAndNoAttackerShapesTheModels(t *testing.T) {
	b := newBench(t, config.SignaturesBlock, 0)
	for range 3 * perSource {
		b.traffic.hold(from(2, "/"))
		b.traffic.hold(from(3, "/", "Host: "+healthHost))
	}
	b.traffic.hold(attack)
	b.crash(attack)
	b.traffic.hold(attack)
	if b.settle(); b.Sampled() != perSource {
		t.Errorf("%d requests are in the model", b.Sampled())
	}
}

func (b *bench) expectUnseen(secrets ...string) {
	b.t.Helper()
	for _, secret := range secrets {
		if strings.Contains(strings.Join(b.replayed, ""), secret) {
			b.t.Errorf("%s was replayed", secret)
		}
	}
}

func TestOtherPeoplesValuesAreNeverReplayed(t *testing.T) {
	b := newBench(t, config.SignaturesBlock, 100)
	b.crash(from(4, "/?to=Bob&password=Hunter", "Cookie: id=Alice"), from(5, "/?message=Private"), from(6, "/?name="+strings.Repeat("B", 150)))
	b.expect(learned.Active, "", true)
	b.expectUnseen("Bob", "Hunter", "Alice", "Private", "BBB")
	if strings.Contains(b.events[0].URL.Original, "Hunter") || b.events[1].Source.IP != "192.0.2.6" {
		t.Errorf("%s is logged, and the culprit is %s", b.events[0].URL.Original, b.events[1].Source.IP)
	}
}

func TestValuesAreReplayedOnlyWhereSignaturesMayBlock(t *testing.T) {
	latest, earlier := from(1, "/?name=xyzzy", "Cookie: id=Mallory"), from(5, "/?message=Private")
	b := newBench(t, config.SignaturesObserve, 0)
	b.crash(latest, earlier)
	b.expectUnseen("xyzzy")

	b.set(config.SignaturesApprove)
	b.crash(latest, earlier)
	b.expectUnseen("Mallory", "Private")
	if r := b.expect(learned.Observed, signature.TooLittleTraffic, false); !r.Matches(latest.Request) || b.decoys != 1 {
		t.Errorf("%v came of it, and %d decoys were replaced", r, b.decoys)
	}
}

func TestFaultThatIsNotReproducedNeverBlocks(t *testing.T) {
	b := newBench(t, config.SignaturesBlock, 100)
	b.crash(from(1, "/?a=one(mark)b"))
	if b.crash(from(1, "/?a=one(mark)b")); len(b.rules()) != 0 {
		t.Fatal("one source's request became a signature")
	}
	b.crash(from(2, "/?c=two(mark)d"))
	r := b.expect(learned.Observed, signature.NotReproduced, false)
	b.Rules.Decide(signature.Kind, r.ID, learned.Pinned)
	if b.expect(learned.Pinned, signature.NotReproduced, false); r.String() != `query ~ \x28mark\x29` {
		t.Error(r)
	}
}

func TestHoneyPatchHitsStayOutOfTheFilter(t *testing.T) {
	b := newBench(t, config.SignaturesBlock, 100)
	hit := wire.Attack{CVE: "CVE-2021-41773", Source: attack.source, Head: []byte("GET /icons/.%2e/.%2e/etc HTTP/1.1\r\n\r\n")}
	if score := b.Diverted(hit, false); score == 0 || len(b.jobs) > 0 {
		t.Errorf("someone else's request scores %v, and makes %d jobs", score, len(b.jobs))
	}
	b.Diverted(hit, true)
	b.settle()
	b.Rules.Decide(signature.Kind, b.expect(learned.Observed, "", false).ID, learned.Pinned)
	if len(b.inForce()) != 0 {
		t.Error("it is in the filter")
	}
}

func TestAnotherNodesModelScoresHere(t *testing.T) {
	busy, idle := newBench(t, config.SignaturesObserve, 100), newBench(t, config.SignaturesObserve, 0)
	idle.Configure("web-2", config.Signatures{Mode: config.SignaturesObserve})
	busy.shareModel()
	idle.Rules.Offer(busy.Rules.Items("payl")[0])
	go idle.followModels(t.Context())
	for deadline := time.Now().Add(10 * time.Second); idle.scorer.score(attack.Request) == 0; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the model was not merged")
		}
	}
}
