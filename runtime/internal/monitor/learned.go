package monitor

import (
	"context"

	"honeyfarm/internal/learned"
	"honeyfarm/internal/pull"
)

// shareLearned merges a web node's rules into the monitor's, and the monitor's into the node's, as they change.
// Both start from the beginning after any fault, since the node may have lost what it had.
func (c *collector) shareLearned(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		for update := (learned.Update{}); ctx.Err() == nil; {
			update = c.hub.Learned.Await(ctx, update.Mark, false)
			if err := c.call(ctx, pull.Merge, update.Entries, nil, shortAnswer); err != nil {
				stop(err)
			}
		}
	}()
	c.note("learned rules", nil)
	for mark := (learned.Mark{}); ; {
		var update learned.Update
		if err := c.call(ctx, pull.Changes, mark, &update, 8*learned.MaxBody); err != nil {
			stop(err)
			return context.Cause(ctx)
		} else if mark.Epoch != "" && update.Mark.Epoch != mark.Epoch {
			return nil
		}
		mark = update.Mark
		c.note("learned rules", c.hub.Learned.Merge(update.Entries, c.Name))
	}
}
