package alert

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"honeyfarm/internal/health"
	"honeyfarm/internal/severity"
	"honeyfarm/internal/store"
)

// Service feeds all outputs.
type Service struct {
	settings   *Settings
	dir        string
	store      *store.Store
	farm       func(context.Context) (health.Farm, error)
	outlets    []*outlet
	firstRetry time.Duration
}

// Open prepares the outputs, which keep their state in dir. Call it before the store takes new events.
func Open(ctx context.Context, settings *Settings, dir string, from *store.Store, farm func(context.Context) (health.Farm, error)) (*Service, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	newest, err := from.Newest(ctx)
	if err != nil {
		return nil, err
	}
	s := &Service{settings: settings, dir: dir, store: from, farm: farm, firstRetry: firstRetry}
	for _, output := range settings.Outputs {
		o := &outlet{Output: output, service: s, sink: newSink(output), lastFault: map[string]string{}}
		o.resume(newest)
		s.outlets = append(s.outlets, o)
	}
	// An output that was removed must not replay the time between if it comes back.
	states, _ := filepath.Glob(filepath.Join(dir, "output-*.json"))
	for _, path := range states {
		if !slices.ContainsFunc(s.outlets, func(o *outlet) bool { return o.statePath() == path }) {
			os.Remove(path)
		}
	}
	return s, nil
}

// Run sends until ctx ends.
func (s *Service) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, o := range s.outlets {
		running.Go(func() { o.run(ctx) })
	}
	running.Wait()
}

// Progress is how an output has fared since the monitor started.
type Progress struct {
	Name                  string
	Sent, Failed, Dropped uint64
	// Backlog counts the messages that wait, and the events that have not been dealt with.
	Backlog int64
	Failing bool
}

// Progress describes each output.
func (s *Service) Progress(ctx context.Context) []Progress {
	newest, _ := s.store.Newest(ctx)
	var all []Progress
	for _, o := range s.outlets {
		backlog := o.waiting.Load() + max(newest-o.cursor.Load(), 0)
		all = append(all, Progress{o.Name, o.sent.Load(), o.failed.Load(), o.dropped.Load(), backlog, o.failing.Load()})
	}
	return all
}

// TestResult says how an output took a test.
type TestResult struct {
	Name  string `json:"name"`
	Type  string `json:"type"`
	Error string `json:"error,omitempty"`
}

// Test sends one message to each of these outputs, or else to all, past thresholds and mutes. It tries only once.
func (s *Service) Test(ctx context.Context, names []string) ([]TestResult, error) {
	var known []string
	for _, o := range s.outlets {
		known = append(known, o.Name)
	}
	if len(known) == 0 {
		return nil, errors.New("the monitor has no outputs: set alerts_outputs, and run site.yml")
	} else if len(names) == 0 {
		names = known
	}
	for _, name := range names {
		if !slices.Contains(known, word(name)) {
			return nil, fmt.Errorf("no output is named %q: write one of %s", name, strings.Join(known, ", "))
		}
	}
	results := make([]TestResult, len(names))
	var testing sync.WaitGroup
	for i, name := range names {
		output := s.outlets[slices.Index(known, word(name))].Output
		results[i] = TestResult{Name: output.Name, Type: output.Type}
		testing.Go(func() {
			if err := output.test(ctx); err != nil {
				results[i].Error = err.Error()
			}
		})
	}
	testing.Wait()
	return results, nil
}

func (o Output) test(ctx context.Context) error {
	host, _ := os.Hostname()
	m := notice(actionTest, host, time.Now(), severity.Info, "This is a test of honeyfarm's output "+o.Name)
	m.Detail = "Someone ran `honeyfarm test-alert`. There was no attack."
	sink := newSink(o)
	defer sink.close()
	_, err := sink.send(ctx, []message{m})
	return err
}
