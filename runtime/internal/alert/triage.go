package alert

import (
	"maps"
	"slices"
	"strings"
	"time"

	"honeyfarm/internal/event"
	"honeyfarm/internal/health"
	"honeyfarm/internal/severity"
	"honeyfarm/internal/store"
)

const (
	stateVersion = 1
	// perMinute is how many alerts of each severity an output gets in a minute. The rest go into the digest.
	perMinute = 20
	// maxWaiting bounds the messages that wait for an output that is down.
	maxWaiting = 200
	// remindAfter is when a fault that lasts is told again.
	remindAfter = 24 * time.Hour
	// steadyFor is how long a fault must be gone to count as over, so that one that comes and goes is told once.
	steadyFor = 30 * time.Second
)

// state is all that an output remembers. It is saved as a whole, so after a crash its parts still agree.
type state struct {
	Version int `json:"version"`
	// Cursor is the last event of the store that was dealt with.
	Cursor  int64            `json:"cursor"`
	Waiting []message        `json:"waiting"`
	Told    map[string]told  `json:"told"`
	Faults  map[string]fault `json:"faults"`
	Tally   *tally           `json:"tally"`
}

// told is the last alert about a source.
type told struct {
	Level severity.Level `json:"level"`
	Time  time.Time      `json:"time"`
}

// fault is a failed check that the output knows of.
type fault struct {
	Told time.Time `json:"told"`
	Gone time.Time `json:"gone,omitzero"`
}

// triage decides what one output is told. It touches neither the disk, the network nor the clock.
type triage struct {
	state
	settings  *Settings
	threshold severity.Level
	// unsaved says that the state has changed.
	unsaved bool
	minute  time.Time
	spent   [severity.Critical + 1]int
}

func newTriage(settings *Settings, output Output, cursor int64) triage {
	return triage{
		state:    state{Version: stateVersion, Cursor: cursor, Told: map[string]told{}, Faults: map[string]fault{}},
		settings: settings, threshold: *output.Threshold, unsaved: true,
	}
}

// consider turns an event into an alert or into a part of the digest.
func (t *triage) consider(stored store.Record, now time.Time) {
	level := stored.Severity
	if level == severity.Info {
		return
	}
	if now.Sub(t.minute).Abs() >= time.Minute {
		t.minute, t.spent = now, [severity.Critical + 1]int{}
	}
	e := stored.Event
	key := subjectOf(e)
	last := t.Told[key]
	news := level > last.Level || now.Sub(last.Time) >= t.settings.RepeatAfter.Duration
	if level >= t.threshold && news && t.spent[level] < perMinute && t.makeRoom(level, now) {
		t.spent[level]++
		t.Told[key] = told{level, now}
		t.queue(ofEvent(e, level, stored.Seq))
		return
	}
	t.fold(e, level, now)
}

func (t *triage) fold(e *event.Event, level severity.Level, now time.Time) {
	if t.Tally == nil {
		t.Tally = newTally(now)
	}
	t.Tally.add(e, level)
	t.unsaved = true
}

// makeRoom frees a place in a full queue, by moving a lesser alert into the digest.
func (t *triage) makeRoom(level severity.Level, now time.Time) bool {
	if len(t.Waiting) < maxWaiting {
		return true
	}
	for i, m := range slices.Backward(t.Waiting) {
		if m.Level < level && m.Sequence > 0 {
			t.fold(m.Event, m.Level, now)
			t.Waiting = slices.Delete(t.Waiting, i, i+1)
			return true
		}
	}
	return false
}

// queue puts a message behind those that are at least as severe.
func (t *triage) queue(m message) {
	place := len(t.Waiting)
	// The news of a node's faults keeps its order.
	overtakes := func(other message) bool {
		return other.Level < m.Level && (m.Sequence > 0 || other.Sequence > 0)
	}
	for place > 0 && overtakes(t.Waiting[place-1]) {
		place--
	}
	t.Waiting, t.unsaved = slices.Insert(t.Waiting, place, m), true
}

// tick closes the digest when it is due. While the queue is full the digest stays open, and loses nothing.
func (t *triage) tick(monitor string, now time.Time) {
	known := len(t.Told)
	maps.DeleteFunc(t.Told, func(_ string, last told) bool { return now.Sub(last.Time) >= t.settings.RepeatAfter.Duration })
	t.unsaved = t.unsaved || len(t.Told) < known
	if t.Tally != nil && now.Sub(t.Tally.Digest.Start) >= t.settings.DigestEvery.Duration && len(t.Waiting) < maxWaiting {
		t.queue(t.Tally.message(monitor, now))
		t.Tally = nil
	}
}

// watch tells of checks that have begun or ceased to fail, whatever the threshold.
func (t *triage) watch(farm health.Farm, mutes Mutes, now time.Time) {
	maps.DeleteFunc(t.Faults, func(key string, _ fault) bool {
		_, name, _ := strings.Cut(key, " ")
		return name != farm.Monitor && !slices.ContainsFunc(farm.Nodes, func(node health.Node) bool { return node.Name == name })
	})
	limits := health.Limits{Silence: t.settings.SilentAfter.Duration, Certificate: t.settings.CertificateWarning.Duration}
	for _, finding := range farm.Judge(limits, now) {
		key := string(finding.Check) + " " + finding.Node
		known, open := t.Faults[key]
		switch {
		case !finding.Failed && !open, finding.Failed && mutes.coverNode(finding.Node, now):
		case finding.Failed && now.Sub(known.Told) < remindAfter:
			t.Faults[key] = fault{Told: known.Told}
		case finding.Failed:
			if t.makeRoom(severity.High, now) {
				t.Faults[key] = fault{Told: now}
				t.queue(ofFinding(finding, now))
			}
		case known.Gone.IsZero():
			t.Faults[key] = fault{known.Told, now}
		case now.Sub(known.Gone) >= min(steadyFor, limits.Silence) && len(t.Waiting) < maxWaiting:
			delete(t.Faults, key)
			t.queue(ofFinding(finding, now))
		}
	}
}
