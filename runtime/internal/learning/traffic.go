package learning

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"honeyfarm/internal/disk"
	"honeyfarm/internal/signature"
	"honeyfarm/internal/source"
)

const (
	// quarantine is how long a sample waits, in case it turns out to be an attack.
	quarantine = time.Second
	maxHeld    = 2048
	// perSource is how many requests one source may add to the models in an hour, so that none decides what is ordinary.
	perSource  = 100
	maxSources = 1 << 16
	// distrust is how long an attacker's source adds nothing.
	distrust = time.Minute
	// healthHost is what balancers ask for.
	healthHost = "health.invalid"
)

type sample struct {
	signature.Request
	source netip.Prefix
	taken  time.Time
}

// traffic is the model of ordinary requests, and the samples on their way into it.
type traffic struct {
	file string

	mu         sync.Mutex
	held       []sample
	counts     map[netip.Prefix]int
	counted    time.Time
	distrusted map[netip.Prefix]time.Time

	modelling sync.RWMutex
	ordinary  signature.Ordinary
	saved     uint64
}

// openTraffic returns an empty model with any error.
func openTraffic(folder string) (*traffic, error) {
	t := &traffic{file: filepath.Join(folder, "ordinary.json"), counts: map[netip.Prefix]int{}, distrusted: map[netip.Prefix]time.Time{}}
	data, err := os.ReadFile(t.file)
	if errors.Is(err, fs.ErrNotExist) {
		return t, nil
	} else if err == nil {
		t.ordinary, err = signature.DecodeOrdinary(data)
	}
	t.saved = t.ordinary.Requests
	return t, err
}

func (t *traffic) save() error {
	t.modelling.RLock()
	defer t.modelling.RUnlock()
	if t.saved == t.ordinary.Requests {
		return nil
	}
	data, err := json.Marshal(&t.ordinary)
	if err = errors.Join(err, os.MkdirAll(filepath.Dir(t.file), 0o700)); err == nil {
		err = disk.Replace(t.file, data, 0o600, -1)
	}
	if err == nil {
		t.saved = t.ordinary.Requests
	}
	return err
}

func (t *traffic) hold(seen suspect) {
	from, now := source.Of(seen.source.Addr()), time.Now()
	t.mu.Lock()
	defer t.mu.Unlock()
	if now.Sub(t.counted) > time.Hour || len(t.counts) >= maxSources {
		t.counted = now
		clear(t.counts)
	}
	if seen.Value("host") != healthHost && len(t.held) < maxHeld && t.counts[from] < perSource && now.After(t.distrusted[from]) {
		t.counts[from]++
		t.held = append(t.held, sample{seen.Request, from, now})
	}
}

// shun keeps an attacker's recent and coming requests out of the models.
func (t *traffic) shun(address netip.Addr) {
	from := source.Of(address)
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.distrusted) >= maxSources {
		clear(t.distrusted)
	}
	t.distrusted[from] = time.Now().Add(distrust)
	t.held = slices.DeleteFunc(t.held, func(s sample) bool { return s.source == from })
}

// release returns the samples that have waited long enough.
func (t *traffic) release(now time.Time) []sample {
	t.mu.Lock()
	defer t.mu.Unlock()
	due := 0
	for due < len(t.held) && now.Sub(t.held[due].taken) >= quarantine {
		due++
	}
	released := slices.Clone(t.held[:due])
	t.held = slices.Delete(t.held, 0, due)
	return released
}

func (t *traffic) read(f func(*signature.Ordinary)) {
	t.modelling.RLock()
	defer t.modelling.RUnlock()
	f(&t.ordinary)
}

// Sampled returns how many ordinary requests are in this node's model.
func (l *Learner) Sampled() (requests uint64) {
	l.traffic.read(func(o *signature.Ordinary) { requests = o.Requests })
	return requests
}

// train feeds both models, and stores them now and then.
func (l *Learner) train(ctx context.Context) {
	const storeEvery = 5 * time.Minute
	store := func() {
		l.Report("the model of ordinary traffic was not stored", l.traffic.save())
		l.Report("the PayL model was not shared", l.shareModel())
	}
	defer store()
	tick, stored := time.NewTicker(quarantine/2), time.Now()
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-tick.C:
			before, needed := l.Sampled(), l.settings.Load().MinRequests
			for _, s := range l.traffic.release(now) {
				l.learnOrdinary(s.Request)
			}
			if enough := before < needed && l.Sampled() >= needed; enough || now.Sub(stored) > storeEvery {
				stored = now
				store()
				l.refresh()
			}
		}
	}
}

func (l *Learner) learnOrdinary(request signature.Request) {
	l.traffic.modelling.Lock()
	l.traffic.ordinary.Add(request)
	l.traffic.modelling.Unlock()
	l.scorer.train(request.Payload())

	l.mu.Lock()
	observing := l.observing
	l.mu.Unlock()
	for _, rule := range observing {
		if rule.Matches(request) {
			l.veto(rule)
			l.refresh()
		}
	}
}
