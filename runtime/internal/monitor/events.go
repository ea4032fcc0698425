package monitor

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"time"

	"honeyfarm/internal/event"
	"honeyfarm/internal/pull"
	"honeyfarm/internal/store"
)

// gather is the least time between two runs that are not full, so that a stream of attacks makes few transactions.
const gather = 50 * time.Millisecond

// collectEvents copies the node's log into the store. The cursor moves only together with the events.
func (c *collector) collectEvents(ctx context.Context) error {
	cursor, err := c.hub.Store.Cursor(ctx, c.Name)
	if err != nil {
		return err
	}
	for ctx.Err() == nil {
		c.storing.Lock()
		erasures := c.erasures
		c.storing.Unlock()
		var run event.Run
		if err := c.call(ctx, pull.Events, cursor, &run, event.MaxRunBytes*3/2); err != nil {
			return err
		}
		start := time.Now()
		batch, err := parseRun(run)
		if batch.Node, batch.Kind = c.Name, c.Kind; err != nil {
			return err
		}
		c.storing.Lock()
		if len(run.Lines) > 0 && erasures == c.erasures {
			err, cursor = c.hub.Store.Ingest(batch), run.Cursor
		}
		if c.storing.Unlock(); err != nil {
			return err
		}
		c.note("events", nil)
		select {
		case c.arrived <- struct{}{}:
		default:
		}
		c.rest(ctx, start)
		pause(ctx, gather-time.Since(start))
	}
	return nil
}

// dropFetched keeps events that were on their way during an erasure from being stored after it.
func (c *collector) dropFetched() {
	c.storing.Lock()
	defer c.storing.Unlock()
	c.erasures++
}

func parseRun(run event.Run) (store.Batch, error) {
	batch := store.Batch{Cursor: run.Cursor, Gap: run.Gap}
	if len(run.Cursor) > 64 || bytes.Count(run.Lines, []byte("\n")) > event.MaxRunLines {
		return batch, errors.New("the node sent more than it was asked for")
	}
	for line := range bytes.Lines(run.Lines) {
		e := new(event.Event)
		if len(line) > store.MaxEvent || json.Unmarshal(line, e) != nil {
			batch.Rejected++
		} else if e.Event.Action != event.Erased {
			batch.Events = append(batch.Events, e)
		}
	}
	return batch, nil
}
