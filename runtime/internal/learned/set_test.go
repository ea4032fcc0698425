package learned

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func open(t testing.TB, dir, node string) *Set {
	s, err := Open(dir, node)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Flush)
	return s
}

func rule(id, body string) Item {
	return Item{Kind: "signature", ID: id, Body: json.RawMessage(body), State: Awaiting}
}

func rules(s *Set) (told string) {
	for _, item := range s.Items("") {
		told += fmt.Sprintln(item.ID, string(item.Body), item.State)
	}
	return told
}

func TestSetsAgreeWhateverTheOrder(t *testing.T) {
	random, monitor := rand.New(rand.NewPCG(5, 6)), open(t, t.TempDir(), "")
	nodes := []*Set{open(t, t.TempDir(), "a"), open(t, t.TempDir(), "b"), open(t, t.TempDir(), "c")}
	var up, down [3]Mark
	exchange := func(n int) {
		nodes[n].publishHits()
		fromNode, toNode := nodes[n].since(up[n], true), monitor.since(down[n], false)
		up[n], down[n] = fromNode.Mark, toNode.Mark
		if err := errors.Join(monitor.Merge(fromNode.Entries, nodes[n].node), nodes[n].Merge(toNode.Entries, "")); err != nil {
			t.Fatal(err)
		}
	}
	var hits uint64
	for step := range 300 {
		n, id := random.IntN(3), fmt.Sprint(random.IntN(5))
		switch random.IntN(4) {
		case 0:
			nodes[n].Offer(rule(id, fmt.Sprintf(`{"a": "<%d>"}`, step)))
		case 1:
			append(nodes, monitor)[random.IntN(4)].Decide("signature", id, decisions[random.IntN(3)])
		case 2:
			nodes[n].Offer(rule("0", `1`))
			nodes[n].Hit("signature", "0", "blocked", 2)
			hits += 2
		default:
			exchange(n)
		}
	}
	for n := range 9 {
		exchange(n % 3)
	}
	for _, node := range nodes {
		node.Flush()
		if have, want := rules(open(t, node.dir, "")), rules(monitor); have != want || strings.Count(want, "\n") != 5 {
			t.Errorf("%s has\n%sand the monitor\n%s", node.node, have, want)
		}
	}
	if have := monitor.Items("")[0].Hits["blocked"]; have != hits {
		t.Errorf("%d hits in place of %d", have, hits)
	}
}

func TestDecisionsOutlastOffersAndExpiry(t *testing.T) {
	s := open(t, t.TempDir(), "a")
	seen := make(chan string, 16)
	for _, id := range []string{"approved", "pinned", "revoked"} {
		s.Offer(rule(id, `1`))
	}
	for id, state := range map[string]State{"approved": Active, "pinned": Pinned, "revoked": Revoked} {
		s.Decide("signature", id, state)
		s.Offer(Item{Kind: "signature", ID: id, Body: []byte(`2`), State: Active, Expires: time.Now().Add(300 * time.Millisecond)})
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	s.Watch(ctx, "signature", func(items []Item) {
		if len(items) == 2 {
			seen <- fmt.Sprint(items[0].State, items[0].InForce(time.Now()), items[1].State, items[1].InForce(time.Now()))
			cancel()
		}
	})
	if len(seen) == 0 || <-seen != "pinnedtruerevokedfalse" {
		t.Errorf("after the expiry there are %s", rules(s))
	}
}

func TestASetIsBounded(t *testing.T) {
	s, body := open(t, t.TempDir(), "a"), `"`+strings.Repeat("x", MaxBody-2)+`"`
	for n := range maxBytes/MaxBody + 1 {
		if err := s.Offer(rule(fmt.Sprint(n), body)); (err == ErrFull) != (n == maxBytes/MaxBody) {
			t.Fatal(n, err)
		}
	}
	for _, bad := range []Item{rule("../x", `1`), rule("x", `{`), {Kind: "a", ID: "b", Body: []byte(`1`), State: Pinned}} {
		if err := s.Offer(bad); err == nil || err == ErrFull {
			t.Errorf("%s: %v", bad.ID, err)
		}
	}
}
