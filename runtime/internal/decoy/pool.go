package decoy

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"honeyfarm/internal/decoy/sink"
)

// Errors of Take.
var (
	ErrEmpty = errors.New("no decoy is ready")
	ErrFull  = errors.New("the most decoys allowed are in use")
)

const (
	// quietAfterTake leaves the processor to the diversion that took a decoy.
	quietAfterTake = 20 * time.Millisecond
	retryDelay     = 2 * time.Second
)

// Stats describes a pool. Failed counts decoys that did not start, and LastError says why the latest attempt failed.
type Stats struct {
	Target    int    `json:"target"`
	Idle      int    `json:"idle"`
	InUse     int    `json:"in_use"`
	Created   uint64 `json:"created"`
	Destroyed uint64 `json:"destroyed"`
	Failed    uint64 `json:"failed"`
	LastError string `json:"last_error,omitempty"`
}

// A Pool keeps decoys ready. A host has one.
type Pool struct {
	tokenFiles tokenFiles

	group string // the cgroup that holds all its decoys
	log   *slog.Logger
	lock  *os.File
	sink  *sink.Sink
	wake  chan struct{}
	stop  context.CancelFunc
	ended chan struct{}

	mu    sync.Mutex
	cfg   Config
	idle  []*Decoy
	live  map[int]*Decoy // by slot: idle, taken or being destroyed
	slot  int            // the last one given out
	stats Stats
}

// NewPool removes what a killed predecessor left, then fills the pool in the background.
// A missing image is no error here: it shows in Stats until it is installed.
func NewPool(cfg Config, log *slog.Logger) (*Pool, error) {
	return newPool("honeyfarm-decoys", cfg, log)
}

func newPool(group string, cfg Config, log *slog.Logger) (_ *Pool, err error) {
	if err := cfg.Validate(); err != nil {
		return nil, err
	}
	p := &Pool{
		group: group, log: log, cfg: cfg,
		wake: make(chan struct{}, 1), ended: make(chan struct{}), live: map[int]*Decoy{},
	}
	if p.lock, err = os.OpenFile("/run/"+group+".lock", os.O_CREATE|os.O_RDWR, 0o600); err != nil {
		return nil, fmt.Errorf("lock the decoy pool: %w", err)
	}
	defer func() {
		if err != nil {
			p.lock.Close()
		}
	}()
	if err := unix.Flock(int(p.lock.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		return nil, fmt.Errorf("lock the decoy pool, which another agent may be running: %w", err)
	}
	if err := removeCgroups(group); err != nil {
		return nil, fmt.Errorf("remove old decoys: %w", err)
	}
	if p.sink, err = sink.New(); err != nil {
		return nil, fmt.Errorf("start the decoys' network sink: %w", err)
	}
	ctx, stop := context.WithCancel(context.Background())
	p.stop = stop
	go p.tend(ctx)
	return p, nil
}

// Take hands over an idle decoy, which the caller must destroy. It never blocks.
func (p *Pool) Take() (*Decoy, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, d := range p.idle {
		if d.dead() {
			continue
		}
		p.idle = slices.Delete(p.idle, i, i+1)
		d.taken = true
		p.stats.InUse++
		p.nudge()
		return d, nil
	}
	if p.stats.InUse >= p.cfg.MaxDecoys {
		return nil, ErrFull
	}
	return nil, ErrEmpty
}

// Reconfigure resizes the pool, and replaces idle decoys if their limits or image changed.
// Taken decoys stay as they are.
func (p *Pool) Reconfigure(cfg Config) error {
	if err := cfg.Validate(); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cfg = cfg
	p.nudge()
	return nil
}

// Stats returns the pool's present state.
func (p *Pool) Stats() Stats {
	p.mu.Lock()
	defer p.mu.Unlock()
	stats := p.stats
	stats.Target, stats.Idle = p.cfg.PoolSize, len(p.idle)
	return stats
}

// Close destroys every decoy, taken or not.
func (p *Pool) Close() error {
	p.stop()
	<-p.ended

	p.mu.Lock()
	p.idle = nil
	var destroying sync.WaitGroup
	for _, d := range p.live {
		destroying.Go(func() { p.discard(d) })
	}
	p.mu.Unlock()
	destroying.Wait()
	return errors.Join(p.sink.Close(), removeCgroups(p.group), p.lock.Close())
}

// nudge makes tend look at the pool again.
func (p *Pool) nudge() {
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

// tend brings the pool to its target, one decoy at a time.
func (p *Pool) tend(ctx context.Context) {
	defer close(p.ended)
	for {
		began := time.Now()
		p.mu.Lock()
		cfg := p.cfg
		p.mu.Unlock()

		pause := quietAfterTake
		switch worked, err := p.step(cfg); {
		case err != nil:
			p.fail(err)
			pause = retryDelay
		case worked:
			pause = time.Second/time.Duration(cfg.CreateRate) - time.Since(began)
		default:
			select {
			case <-p.wake:
			case <-ctx.Done():
			}
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			return
		}
	}
}

// step removes or adds one idle decoy, and reports whether there was anything to do.
func (p *Pool) step(cfg Config) (bool, error) {
	plan, err := newBlueprint(cfg)
	if err != nil {
		return false, err
	}
	p.mu.Lock()
	wanted := len(p.idle) < cfg.PoolSize && len(p.live) < cfg.MaxDecoys
	unwanted := slices.IndexFunc(p.idle, func(d *Decoy) bool {
		// Outdated ones go one by one, so that the pool is never emptied.
		return d.dead() || len(p.idle) > cfg.PoolSize || (d.plan != plan && !wanted)
	})
	if unwanted >= 0 {
		d := p.idle[unwanted]
		p.idle = slices.Delete(p.idle, unwanted, unwanted+1)
		p.mu.Unlock()
		p.discard(d)
		return true, nil
	}
	if !wanted {
		p.mu.Unlock()
		return false, nil
	}
	// Slots go round, which gives the kernel time to take a used one's network apart.
	for p.slot = (p.slot + 1) % slots; p.live[p.slot] != nil; {
		p.slot = (p.slot + 1) % slots
	}
	slot := p.slot
	p.mu.Unlock()

	d, err := p.create(slot, plan)
	if err != nil {
		return false, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.live[slot] = d
	p.idle = append(p.idle, d)
	p.stats.Created++
	p.stats.LastError = ""
	return true, nil
}

func (p *Pool) fail(err error) {
	p.mu.Lock()
	repeated := p.stats.LastError != ""
	p.stats.Failed++
	p.stats.LastError = err.Error()
	p.mu.Unlock()
	if !repeated {
		p.log.Error("cannot start a decoy", "error", err)
	}
}

func (p *Pool) discard(d *Decoy) {
	if _, err := d.Destroy(""); err != nil {
		p.log.Error("cannot destroy a decoy", "error", err)
	}
}

// forget frees the slot of a destroyed decoy.
func (p *Pool) forget(d *Decoy) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.live, d.slot)
	p.stats.Destroyed++
	if d.taken {
		p.stats.InUse--
	}
	p.nudge()
}
