// Package learned keeps the rules that web nodes learn from attacks, and that the monitor shares among them.
//
// Each machine has a Set. Merging them in any order gives the same result, so none needs another to be up.
package learned

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"time"
)

// State says whether a rule is acted on.
type State string

// The states. A node offers one of the first three, and an operator decides on one of the last three.
const (
	Observed State = "observed"
	Awaiting State = "awaiting"
	Active   State = "active"
	Pinned   State = "pinned"
	Revoked  State = "revoked"
)

// MaxBody bounds one item's body.
const MaxBody = 1 << 20

var (
	offers    = []State{Observed, Awaiting, Active}
	decisions = []State{Active, Pinned, Revoked}
	validName = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,63}$`).MatchString
)

// Item is one rule. Its body means something only to the code for its kind.
type Item struct {
	Kind    string          `json:"kind"`
	ID      string          `json:"id"`
	Body    json.RawMessage `json:"body"`
	Reason  string          `json:"reason,omitempty"`
	Created time.Time       `json:"created"`
	Expires time.Time       `json:"expires,omitzero"`
	State   State           `json:"state"`
	// Origin is the node that offered it last, and Revision rises with each offer.
	Origin   string `json:"origin"`
	Revision int64  `json:"revision"`
	// Hits are the farm's on the monitor, and a node's own on that node.
	Hits map[string]uint64 `json:"hits,omitempty"`
}

// InForce reports whether the rule is to be acted on.
func (i Item) InForce(now time.Time) bool {
	return (i.State == Active || i.State == Pinned) && !i.expired(now)
}

// Pinning and revoking are for good.
func (i Item) expired(now time.Time) bool {
	return i.State != Pinned && i.State != Revoked && !i.Expires.IsZero() && !now.Before(i.Expires)
}

// Entry is an item as it is stored and sent: the latest offer, the latest decision, and each node's hits.
type Entry struct {
	Version  int                          `json:"version"`
	Offer    Item                         `json:"offer"`
	Decision State                        `json:"decision,omitempty"`
	Decided  int64                        `json:"decided,omitempty"`
	Hits     map[string]map[string]uint64 `json:"hits,omitempty"`

	// The set's counter at the last change of the rule, and at the last of any kind.
	ruleStamp, stamp uint64
}

const version = 1

func (e *Entry) key() string { return key(e.Offer.Kind, e.Offer.ID) }

func key(kind, id string) string { return kind + "@" + id }

func (e *Entry) rule() Item {
	item := e.Offer
	item.State, item.Hits = cmp.Or(e.Decision, item.State), nil
	return item
}

func (e *Entry) item() Item {
	item := e.rule()
	item.Hits = map[string]uint64{}
	for _, counters := range e.Hits {
		for name, count := range counters {
			item.Hits[name] += count
		}
	}
	return item
}

func (e *Entry) check() error {
	switch o := e.Offer; {
	case e.Version != version:
		return fmt.Errorf("a learned rule has format %d, and this program reads format %d", e.Version, version)
	case !validName(o.Kind) || !validName(o.ID):
		return fmt.Errorf("%.70q %.70q is no kind and id: use up to 64 of a-z, 0-9, dot, dash and underscore", o.Kind, o.ID)
	case len(o.Body) > MaxBody || !json.Valid(o.Body) || len(o.Reason) > maxReason || len(o.Origin) > 253:
		return fmt.Errorf("%s %s needs a body of up to 1 MiB of JSON", o.Kind, o.ID)
	case !slices.Contains(offers, o.State) || e.Decision != "" && !slices.Contains(decisions, e.Decision):
		return fmt.Errorf("%s %s cannot have that state", o.Kind, o.ID)
	}
	return nil
}

func compareOffers(a, b Item) int {
	return cmp.Or(cmp.Compare(a.Revision, b.Revision), bytes.Compare(a.Body, b.Body), cmp.Compare(a.State, b.State))
}

func compareDecisions(a, b *Entry) int {
	return cmp.Or(cmp.Compare(a.Decided, b.Decided), cmp.Compare(a.Decision, b.Decision))
}
