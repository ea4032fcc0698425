package learning

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"honeyfarm/internal/config"
	"honeyfarm/internal/event"
	"honeyfarm/internal/learned"
	"honeyfarm/internal/signature"
)

// ordinaryHits counts the nodes, and the requests, that have shown a signature to match ordinary traffic.
const ordinaryHits = "ordinary"

type rule struct {
	signature.Rule
	item learned.Item
}

// RuleOf reads a learned signature. It blocks if it may and is in force.
func RuleOf(item learned.Item) (signature.Rule, error) {
	s, err := signature.Decode(item.Body)
	if err != nil {
		return signature.Rule{}, fmt.Errorf("signature %s: %w", item.ID, err)
	}
	r := signature.Rule{ID: item.ID, Signature: s, Blocks: s.MayBlock() && item.InForce(time.Now())}
	if item.State != learned.Pinned {
		r.Expires = item.Expires
	}
	return r, nil
}

func (l *Learner) rules() (rules []rule) {
	for _, item := range l.Rules.Items(signature.Kind) {
		r, err := RuleOf(item)
		if l.Report("a signature is left out", err); err == nil {
			rules = append(rules, rule{r, item})
		}
	}
	return rules
}

// judge gives a signature its doubt, and the state that follows from that and the mode.
func (l *Learner) judge(r *signature.Rule) learned.State {
	settings := l.settings.Load()
	switch {
	case l.isVetoed(*r):
		r.Doubt = signature.MatchesOrdinary
	case !r.Replayed && !r.ExportOnly():
		r.Doubt = signature.NotReproduced
	case l.Sampled() < settings.MinRequests:
		r.Doubt = signature.TooLittleTraffic
	case r.Doubt == signature.TooLittleTraffic:
		// The model has grown since this was last looked up.
		if r.Doubt = ""; l.mayMatchOrdinary(*r) {
			r.Doubt = signature.MatchesOrdinary
		}
	}
	switch {
	case r.MayBlock() && settings.Mode == config.SignaturesBlock:
		return learned.Active
	case r.MayBlock() && settings.Mode == config.SignaturesApprove:
		return learned.Awaiting
	}
	return learned.Observed
}

func (l *Learner) mayMatchOrdinary(r signature.Rule) (matches bool) {
	l.traffic.read(func(ordinary *signature.Ordinary) { matches = ordinary.MayMatch(r.Terms...) })
	return matches
}

// isVetoed looks a signature up in this node's model once. Were it to look again, an attacker could lift
// a block by sending harmless requests of the attack's shape.
func (l *Learner) isVetoed(r signature.Rule) bool {
	key := signature.ID(r.Terms)
	l.mu.Lock()
	vetoed, known := l.vetoes[key]
	l.mu.Unlock()
	if known {
		return vetoed
	}
	if l.mayMatchOrdinary(r) {
		l.veto(r)
		return true
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	vetoed = l.vetoes[key]
	l.vetoes[key] = vetoed
	return vetoed
}

func (l *Learner) veto(r signature.Rule) {
	l.mu.Lock()
	l.vetoes[signature.ID(r.Terms)] = true
	l.mu.Unlock()
	l.Rules.Hit(signature.Kind, r.ID, ordinaryHits, 1)
}

func (l *Learner) store(r signature.Rule, state learned.State) error {
	r.Version = signature.Version
	body, err := json.Marshal(r.Signature)
	if err == nil {
		_, err = signature.Decode(body)
	}
	if err != nil {
		return err
	}
	reason := r.Cause
	if r.Site != "" {
		reason += " in " + r.Site
	}
	if r.Doubt != "" {
		reason += ", but " + string(r.Doubt)
	}
	return l.Rules.Offer(learned.Item{Kind: signature.Kind, ID: r.ID, Body: body, Reason: reason, State: state, Expires: r.Expires})
}

func (l *Learner) offer(id string, s signature.Signature, from suspect) {
	r := signature.Rule{ID: id, Signature: s, Expires: time.Now().Add(l.settings.Load().Expiry.Duration).UTC()}
	state := l.judge(&r)
	if err := l.store(r, state); err != nil {
		l.Report("a signature was not kept", err)
		return
	}
	// An attack on a honey-patch has its own event.
	if !r.ExportOnly() {
		e := from.describe(event.SignatureLearned)
		e.Event.Kind, e.Event.Reason, e.Rule.ID, e.Honeyfarm.FaultSite = "event", cmp.Or(string(r.Doubt), string(state)), id, r.Site
		l.Emit(e)
	}
}

// review judges this node's own signatures again, since the mode and the model change.
func (l *Learner) review(r rule) {
	if r.item.Origin != l.settings.Load().node {
		return
	}
	judged := r.Rule
	judged.Expires = r.item.Expires
	state := l.judge(&judged)
	// A state that the operator has decided hides the offered one, so each change of that is offered once.
	if judged.Doubt != r.Doubt || state != r.item.State && l.offered[r.ID] != state {
		l.offered[r.ID] = state
		l.Report("a signature was not kept", l.store(judged, state))
	}
}

// inForce returns what workers are to look for: at most so many, and those that block first.
func (l *Learner) inForce() (rules []signature.Rule) {
	var observing []signature.Rule
	mode := l.settings.Load().Mode
	for _, r := range l.rules() {
		if r.item.State == learned.Revoked {
			continue
		}
		if l.review(r); r.ExportOnly() {
			continue
		}
		vetoed := l.isVetoed(r.Rule)
		if r.Blocks = r.Blocks && !vetoed && mode != config.SignaturesObserve; !r.Blocks && !vetoed {
			observing = append(observing, r.Rule)
		}
		if r.Blocks {
			rules = slices.Insert(rules, 0, r.Rule)
		} else {
			rules = append(rules, r.Rule)
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.observing = observing; len(l.vetoes) > 8*signature.MaxRules {
		clear(l.vetoes)
		clear(l.offered)
	}
	return rules[:min(len(rules), signature.MaxRules)]
}

func (l *Learner) keepFilter(ctx context.Context) {
	compiler := signature.Compiler{Program: l.Compiler}
	for {
		select {
		case <-ctx.Done():
			return
		case <-l.stale:
		}
		if l.isOff() {
			for _, r := range l.rules() {
				l.isVetoed(r.Rule)
			}
			continue
		}
		filter, err := compiler.Filter(ctx, l.inForce(), l.settings.Load().SamplesPerSecond)
		l.Report("the filter is not whole", err)
		l.publishing.Lock()
		// Without a new filter there is none: the old one may block what has been revoked since.
		if !l.isOff() && ctx.Err() == nil && (filter == nil || !bytes.Equal(filter, l.published)) {
			err = l.SetFilter(filter)
			if l.Report("the filter was not changed", err); err == nil {
				l.published = filter
			}
		}
		l.publishing.Unlock()
	}
}
