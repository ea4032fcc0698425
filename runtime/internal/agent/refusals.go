package agent

import (
	"context"
	"time"

	"honeyfarm/internal/event"
	"honeyfarm/internal/wire"
)

const (
	collectEvery = 100 * time.Millisecond
	// maxBatch is how many refusals are queued before the log is given time to write them.
	maxBatch = 1024
)

// collectRefusals turns the plain patches that servers gave into events, until ctx ends.
func (a *Agent) collectRefusals(ctx context.Context) {
	refusals := a.run.Refusals()
	ticker := time.NewTicker(collectEvery)
	defer ticker.Stop()
	first := true
	for {
		report("refusals were not collected", refusals.Drain(func(attacks []wire.Attack, lost uint64) {
			if first {
				attacks = a.withoutLogged(attacks)
			}
			a.unplaced.tickOff(attacks)
			a.logRefusals(attacks, lost)
		}))
		if attacks := a.unplaced.lost(); len(attacks) > 0 {
			a.logRefusals(attacks, 0)
		}
		first = false
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

func (a *Agent) logRefusals(attacks []wire.Attack, lost uint64) {
	for i, attack := range attacks {
		if attack.Reason == wire.Honeytoken {
			a.logToken(attack)
		} else if attack.OfSignature() {
			a.learner.Matched(attack)
		} else {
			a.learner.Shun(attack)
			a.count(attack)
			a.log.Add(event.OfAttack(attack))
		}
		if i%maxBatch == maxBatch-1 {
			a.log.Flush()
		}
	}
	if lost > 0 {
		e := event.New(event.RefusalsDropped)
		e.Honeyfarm.Dropped = lost
		a.log.Add(e)
	}
	a.log.Flush()
}

// logToken says nothing of a request that only happened to hold the tokens' first characters.
func (a *Agent) logToken(request wire.Attack) {
	if session, ok := a.config.Load().Decoy.TokenKey.Session(request.Token); ok {
		e := event.OfAttack(request)
		e.Event.Action, e.Event.Reason, e.Honeyfarm.Session = event.HoneytokenUsed, "", session
		a.log.Add(e)
	}
}

// withoutLogged drops the refusals that a killed agent had logged but not yet ticked off.
// Those come first, and the newest alert outside a session is the last of them.
func (a *Agent) withoutLogged(attacks []wire.Attack) []wire.Attack {
	var newest string
	report("the event log was not read", event.Search(a.paths.Log, `"kind":"alert"`, func(e *event.Event) bool {
		newest = e.Event.ID
		return e.Honeyfarm.Session != "" && e.Event.Action != event.HoneytokenUsed
	}))
	for i, attack := range attacks {
		if attack.ID == newest {
			return attacks[i+1:]
		}
	}
	return attacks
}
