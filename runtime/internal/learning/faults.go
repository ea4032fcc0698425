package learning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"honeyfarm/internal/config"
	"honeyfarm/internal/event"
	"honeyfarm/internal/learned"
	"honeyfarm/internal/signature"
	"honeyfarm/internal/source"
	"honeyfarm/internal/text"
	"honeyfarm/internal/wire"
)

const (
	// codeMatch is how many of the bytes at the faulting address a request must hold.
	codeMatch = 8
	// maxPerSite and maxOutlines bound the signatures of one bug, with and without a replay.
	maxPerSite  = 32
	maxOutlines = 4
	jobTime     = time.Minute
)

// Fault is how a server's process ended, or would have without the heap guard.
type Fault struct {
	// Cause is crash, heap-guard or injected-code.
	Cause   string
	Program string
	// Object is the file of the code that faulted. For the heap guard, Offset is the buffer's calling context.
	Object string
	Offset uint64
	code   string
}

// FaultOf reads a FAULT message.
func FaultOf(message wire.Message) Fault {
	f := Fault{Cause: message.Text(wire.TagReason), Program: text.Clip(message.Text(wire.TagProgram), 64),
		Object: text.Clip(message.Text(wire.TagObject), 256), Offset: message.Number(wire.TagOffset), code: message.Text(wire.TagCode)}
	if f.Cause != "heap-guard" && f.Cause != "injected-code" {
		f.Cause = "crash"
	}
	return f
}

func (f Fault) site() string {
	if f.Object == "" {
		return text.Safe(f.Program)
	}
	return text.Safe(fmt.Sprintf("%s+%#x", filepath.Base(f.Object), f.Offset))
}

// broughtBy reports whether a request holds the injected code.
func (f Fault) broughtBy(s suspect) bool {
	return len(f.code) >= codeMatch && s.Holds(f.code[:codeMatch])
}

func clip(words string) string { return text.Clip(words, 2<<10) }

// rank puts first the request that brought the injected code, or else the latest, and the others by their PayL score.
func (l *Learner) rank(fault Fault, suspects []suspect) {
	for i := range suspects {
		suspects[i].score = l.scorer.score(suspects[i].Request)
	}
	brought := max(slices.IndexFunc(suspects, fault.broughtBy), 0)
	suspects[0], suspects[brought] = suspects[brought], suspects[0]
	slices.SortStableFunc(suspects[1:], func(a, b suspect) int { return cmp.Compare(b.score, a.score) })
}

func (l *Learner) faulted(fault Fault, suspects []suspect) {
	e := event.New(event.WorkerFaulted)
	if len(suspects) > 0 {
		l.rank(fault, suspects)
		l.traffic.shun(suspects[0].source.Addr())
		e = suspects[0].describe(event.WorkerFaulted)
		l.queue(func(ctx context.Context) { l.investigate(ctx, fault, suspects) })
	}
	e.Event.Kind, e.Event.Reason, e.Honeyfarm.FaultSite = "alert", fault.Cause, fault.site()
	if l.allows(&l.faultEvents) {
		l.Emit(e)
	}
}

func (l *Learner) investigate(ctx context.Context, fault Fault, suspects []suspect) {
	known, atSite := l.rules(), 0
	for _, rule := range known {
		if rule.Replayed && rule.Matches(suspects[0].Request) {
			l.Rules.Hit(signature.Kind, rule.ID, "faults", 1)
			return
		}
		// Earlier attacks are among the latest requests too.
		suspects = append(suspects[:1], slices.DeleteFunc(suspects[1:], func(s suspect) bool { return rule.Matches(s.Request) })...)
		if rule.Site == fault.site() && rule.item.State != learned.Revoked {
			atSite++
		}
	}
	if l.isOff() || atSite >= maxPerSite || !l.replays.take() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, jobTime)
	defer cancel()
	culprit, terms, err := l.reproduce(ctx, fault, suspects)
	if err == nil {
		l.traffic.shun(culprit.source.Addr())
		l.offer(signature.ID(terms), signature.Signature{Cause: fault.Cause, Site: fault.site(), Replayed: true, Terms: terms}, culprit)
		return
	}
	l.Report("a fault gave no signature that may block", err)
	l.outlineFault(fault, suspects[0])
}

var errNotReproduced = errors.New("no recent request makes a fresh server fault")

// reproduce finds the suspect that makes a fresh server fault, and what it needs for that. Any of them may be
// a user's, so each is replayed without its values. Only if none faults may the first be replayed with them.
func (l *Learner) reproduce(ctx context.Context, fault Fault, suspects []suspect) (suspect, []signature.Term, error) {
	stage, err := l.OpenStage(ctx, fault.Program, suspects[0].door)
	if err != nil {
		return suspect{}, nil, err
	}
	// The signature does not wait for this.
	defer func() { l.cleaning.Go(stage.Close) }()
	for _, s := range suspects {
		if terms, err := derive(ctx, stage, s.Anonymous()); err != errNotReproduced {
			return s, terms, err
		}
	}
	first := suspects[0]
	if !fault.broughtBy(first) && l.settings.Load().Mode == config.SignaturesObserve {
		return first, nil, errNotReproduced
	}
	stage.Clear()
	terms, err := derive(ctx, stage, first.WithoutSecrets())
	return first, terms, err
}

func derive(ctx context.Context, stage Stage, request signature.Request) ([]signature.Term, error) {
	first, err := stage.Replay(ctx, request)
	if first == nil {
		return nil, cmp.Or(err, errNotReproduced)
	}
	// A change that leads to another bug does not count.
	return signature.Derive(request, func(changed signature.Request) (bool, error) {
		again, err := stage.Replay(ctx, changed)
		return again != nil && again.Cause == first.Cause && again.Object == first.Object, err
	})
}

// outlineFault waits for a second source, since what two have in common is neither one's secret.
func (l *Learner) outlineFault(fault Fault, latest suspect) {
	site := fault.site()
	earlier, found := l.unexplained[site]
	if len(l.unexplained) >= maxPerSite {
		clear(l.unexplained)
	}
	latest.Request = latest.WithoutSecrets()
	l.unexplained[site] = latest
	if found && source.Of(earlier.source.Addr()) != source.Of(latest.source.Addr()) {
		l.outline(signature.Signature{Cause: fault.Cause, Site: site}, latest, earlier.Request)
	}
}

// outline widens a signature of this cause to take in the request, or else starts one from what it shares with earlier.
func (l *Learner) outline(s signature.Signature, seen suspect, earlier signature.Request) {
	known := map[string]rule{}
	for _, rule := range l.rules() {
		if rule.Doubt == signature.MatchesOrdinary && rule.item.State == learned.Observed {
			continue // of no use, so its place is free
		}
		if known[rule.ID] = rule; rule.Cause == s.Cause && rule.Site == s.Site && rule.Matches(seen.Request) {
			l.Rules.Hit(signature.Kind, rule.ID, "attacks", 1)
			return
		}
	}
	for slot := range maxOutlines {
		id := signature.ID([]any{s.Cause, s.Site, slot})
		rule, taken := known[id]
		l.traffic.read(func(ordinary *signature.Ordinary) {
			if !taken {
				rule.Terms = signature.Outline(earlier, ordinary)
			}
			s.Terms = signature.Widen(rule.Terms, seen.Request, ordinary)
		})
		// An operator's decision was about the signature as it stood.
		if len(s.Terms) > 0 && (!taken || rule.item.State == learned.Observed) {
			l.offer(id, s, seen)
			return
		}
	}
}

// Shun keeps the source of an attack on a honey-patch out of the models.
func (l *Learner) Shun(attack wire.Attack) { l.traffic.shun(attack.Source.Addr()) }

// Diverted returns the PayL score of an attack on a honey-patch. If it is the sender's own, it also adds to a signature for export.
func (l *Learner) Diverted(attack wire.Attack, own bool) float64 {
	if l.isOff() || len(attack.Head) == 0 {
		return 0
	}
	l.Shun(attack)
	seen := suspect{Request: signature.ParseHTTP(attack.Head), source: attack.Source}
	seen.door.Port, seen.door.TLS, seen.score = attack.DestinationPort, attack.TLS, l.scorer.score(seen.Request)
	if own && l.allows(&l.outlines) {
		l.queue(func(context.Context) { l.outline(signature.Signature{Cause: attack.CVE}, seen, seen.Request) })
	}
	return seen.score
}

// Matched counts a request that a worker has matched to a signature.
func (l *Learner) Matched(request wire.Attack) {
	if !wire.ValidID(request.Token) {
		return
	}
	action, counter := event.SignatureMatched, "matched"
	if request.Reason == wire.SignatureBlocked {
		action, counter = event.SignatureBlocked, "blocked"
	}
	l.Rules.Hit(signature.Kind, request.Token, counter, 1)
	if l.allows(&l.matchEvents) {
		e := event.OfAttack(request)
		// A request that only matches may be a user's.
		e.URL.Original = signature.ParseHTTP([]byte("GET " + request.URL)).WithoutSecrets().Target()
		e.Event.Action, e.Event.Reason, e.Rule.ID = action, "", request.Token
		l.Emit(e)
	}
}
