package monitor

import (
	"context"
	"errors"
	"time"

	"honeyfarm/internal/pull"
	"honeyfarm/internal/store"
	"honeyfarm/internal/text"
)

// retestAfter is the longest wait after a self-test that failed, or that found nothing armed.
const retestAfter = 3 * time.Minute

// testOnSchedule has the node test itself whenever that is due. A restart of either side makes no test due.
func (c *collector) testOnSchedule(ctx context.Context) error {
	every := c.hub.Settings.SelfTestEvery.Duration
	if every == 0 {
		c.update(func(state *store.NodeState) { state.SelfTest = store.SelfTest{} })
		<-ctx.Done()
	}
	for asked := (time.Time{}); ctx.Err() == nil; pause(ctx, time.Second) {
		c.mu.Lock()
		last := c.state.SelfTest
		c.mu.Unlock()
		wait := every
		if !last.Passed {
			wait = min(every, retestAfter)
		}
		if time.Since(last.Time) < wait || time.Since(asked) < wait {
			continue
		}
		asked = time.Now()
		if err := c.testOnce(ctx); err != nil && !errors.As(err, new(failedTest)) {
			return err
		}
		c.note("self-test", nil)
	}
	return nil
}

type failedTest string

func (f failedTest) Error() string { return string(f) }

func (c *collector) testOnce(ctx context.Context) error {
	var outcome pull.Outcome
	if err := c.call(ctx, pull.SelfTest, nil, &outcome, shortAnswer); err != nil {
		return err
	}
	var result store.SelfTest
	if outcome.Tested {
		result = store.SelfTest{Time: time.Now().UTC(), Passed: outcome.Error == "", Error: text.Clip(outcome.Error, 512)}
	}
	if c.update(func(state *store.NodeState) { state.SelfTest = result }); result.Error != "" {
		return failedTest(result.Error)
	}
	return nil
}
