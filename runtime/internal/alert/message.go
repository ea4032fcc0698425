package alert

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"honeyfarm/internal/event"
	"honeyfarm/internal/health"
	"honeyfarm/internal/mask"
	"honeyfarm/internal/severity"
	"honeyfarm/internal/source"
	"honeyfarm/internal/text"
	"honeyfarm/internal/wire"
)

// The actions that the monitor adds to those of events and of health checks.
const (
	actionDigest    = "digest"
	actionRecovered = "recovered"
	actionTest      = "test-alert"
)

// maxDetail bounds what a message quotes of a node.
const maxDetail = 500

// message is what an output is sent, before it is put in the output's format.
type message struct {
	Event *event.Event   `json:"event"`
	Level severity.Level `json:"level"`
	// Title holds nothing that an attacker wrote, so chat programs may read it as markup.
	Title  string  `json:"title"`
	Detail string  `json:"detail,omitempty"`
	Digest *Digest `json:"digest,omitempty"`
	// Sequence is the event's place in the store.
	Sequence int64 `json:"sequence,omitempty"`
}

var (
	plainWord = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$`)
)

// matching returns s if it has the expected shape. Whoever holds a decoy host writes all of its events' fields.
func matching(hasShape func(string) bool, s, otherwise string) string {
	if hasShape(s) {
		return s
	}
	return otherwise
}

// sourceOf returns the attacker that an event belongs to, or "".
func sourceOf(e *event.Event) string {
	if address, err := source.Parse(e.Source.IP); err == nil {
		return source.String(source.Of(address))
	}
	return ""
}

func isAttack(e *event.Event) bool {
	action := e.Event.Action
	return action == event.Diverted || action == event.Refused || action == event.Observed
}

// subjectOf says what an event is news of. A second event of the same subject is not, unless it is more severe.
func subjectOf(e *event.Event) string {
	switch e.Event.Action {
	case event.HoneytokenUsed:
		return sourceOf(e) + " " + e.Honeyfarm.Session
	case event.WorkerFaulted, event.HeapOverflow:
		return e.Event.Action + " " + e.Host.Name
	case event.SignatureLearned:
		return e.Event.Action + " " + e.Rule.ID
	}
	return sourceOf(e)
}

var deeds = map[string]string{
	event.Diverted:            "%[1]s tried %[2]s on %[3]s, and was diverted",
	event.Refused:             "%[1]s tried %[2]s on %[3]s, and got the plain patch",
	event.Observed:            "%[1]s tried %[2]s on %[3]s, and was observed",
	event.HoneytokenUsed:      "%[1]s used a credential from a decoy on %[3]s",
	event.CommandRun:          "%[1]s ran a command in a decoy on %[3]s",
	event.FileLeft:            "%[1]s left a file in a decoy on %[3]s",
	event.ConnectionAttempted: "%[1]s tried to connect out of a decoy on %[3]s",
	event.NameLookedUp:        "%[1]s looked up a name in a decoy on %[3]s",
	event.SignatureBlocked:    "%[1]s was blocked by a learned signature on %[3]s",
	event.SignatureMatched:    "%[1]s matched a learned signature on %[3]s",
	event.SignatureLearned:    "A signature was learned on %[3]s",
	event.WorkerFaulted:       "A real worker faulted on %[3]s",
	event.HeapOverflow:        "A buffer overflowed in a real worker on %[3]s",
	event.SessionEnded:        "The session of %[1]s ended on %[3]s",
}

func ofEvent(e *event.Event, level severity.Level, sequence int64) message {
	node := matching(plainWord.MatchString, e.Host.Name, "a node")
	title := matching(plainWord.MatchString, strings.ReplaceAll(e.Event.Action, ".", "-"), "An event") + " on " + node
	if deed, known := deeds[e.Event.Action]; known {
		who := cmp.Or(sourceOf(e), "an unknown source")
		if e.Honeyfarm.SelfTest {
			who = "the self-test at " + who
		} else if level == severity.High {
			who += " (internal)"
		}
		title = fmt.Sprintf(deed, who, matching(wire.ValidCVE, e.Vulnerability.ID, "an attack"), node)
	}
	m := message{Event: mask.Event(e), Level: level, Title: title, Sequence: sequence}
	if site := e.Honeyfarm.FaultSite; site != "" {
		m.Detail = "It was in " + site + ". A request that is named here is only the likeliest cause."
	} else if heap := e.Honeyfarm.Heap; heap != nil {
		m.Detail = fmt.Sprintf("It was a %s in %s, and cost %d connections.", heap.Access, heap.Program, heap.ConnectionsLost)
	}
	return m
}

// notice makes a message that does not come from an event.
func notice(action, node string, now time.Time, level severity.Level, title string) message {
	e := event.New(action)
	e.Timestamp, e.Event.Kind, e.Host.Name = now.UTC(), "alert", node
	return message{Event: e, Level: level, Title: title}
}

var faults = map[health.Check]struct {
	level           severity.Level
	failed, recover string
}{
	health.Silent:      {severity.High, "%s does not answer the monitor", "%s answers the monitor again"},
	health.SelfTesting: {severity.High, "%s failed its self-test, and may not divert attacks", "%s passes its self-test again"},
	health.Certificate: {severity.High, "The farm's certificate for %s is running out", "The farm's certificate for %s was renewed"},
	health.Unpatched:   {severity.High, "%s has lost its honey-patches", "%s has its honey-patches again"},
	health.Behind:      {severity.Medium, "The server on %s has an update waiting", "The server on %s is up to date again"},
}

func ofFinding(finding health.Finding, now time.Time) message {
	fault, node := faults[finding.Check], matching(plainWord.MatchString, finding.Node, "a node")
	if !finding.Failed {
		m := notice(actionRecovered, finding.Node, now, severity.Info, fmt.Sprintf(fault.recover, node))
		m.Event.Event.Kind, m.Event.Event.Reason = "event", string(finding.Check)
		return m
	}
	m := notice(string(finding.Check), finding.Node, now, fault.level, fmt.Sprintf(fault.failed, node))
	m.Detail = text.Clip(mask.Text(strings.TrimSpace(finding.Detail)), maxDetail)
	return m
}

// fit makes s one printable line, escapes it, and cuts it to limit bytes without splitting an escape.
func fit(s string, escape *strings.Replacer, limit int) string {
	if whole := escape.Replace(text.Safe(text.Clip(s, limit+1))); len(whole) <= limit {
		return whole
	}
	const more = "..."
	var cut strings.Builder
	for _, character := range strings.Split(text.Clip(s, limit), "") {
		escaped := escape.Replace(text.Safe(character))
		if cut.Len()+len(escaped) > limit-len(more) {
			break
		}
		cut.WriteString(escaped)
	}
	return cut.String() + more
}
