package monitor

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"honeyfarm/internal/event"
	"honeyfarm/internal/pull"
	"honeyfarm/internal/store"
)

// gather is the least time between two runs that are not full, so that a stream of attacks makes few transactions.
const gather = 50 * time.Millisecond

// collectEvents copies the node's log into the store. The stored cursor moves only together with the events.
// While one run is being stored, the next is fetched.
func (c *collector) collectEvents(ctx context.Context) error {
	c.storing.Lock()
	erasures := c.erasures
	c.storing.Unlock()
	cursor, err := c.hub.Store.Cursor(ctx, c.Name)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	var storing sync.WaitGroup
	defer c.behind.Store(false)
	defer storing.Wait()
	defer stop(nil)
	for ctx.Err() == nil {
		var answer []byte
		if err := c.call(ctx, pull.Events, cursor, &answer, event.MaxRunBytes+128); err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		run, err := event.DecodeRun(answer)
		if err != nil {
			return err
		}
		start := time.Now()
		c.behind.Store(len(run.Lines) > event.MaxRunBytes/2)
		if len(run.Lines) > 0 {
			c.hub.turns <- struct{}{}
			batch, err := parseRun(run, c.Name, c.Kind)
			if storing.Wait(); err != nil || ctx.Err() != nil {
				<-c.hub.turns
				return cmp.Or(context.Cause(ctx), err)
			}
			cursor = run.Cursor
			storing.Go(func() {
				defer func() { <-c.hub.turns }()
				if err := c.store(batch, erasures); err != nil {
					stop(err)
				}
			})
		} else {
			c.note("events", nil)
		}
		if c.Kind == store.DecoyHost {
			storing.Wait()
			c.rest(ctx, start)
		}
		if !c.behind.Load() {
			pause(ctx, gather-time.Since(start))
		}
	}
	return context.Cause(ctx)
}

var errStale = errors.New("an erasure came between")

func (c *collector) store(batch store.Batch, erasures int) error {
	c.storing.Lock()
	defer c.storing.Unlock()
	if erasures != c.erasures {
		return errStale
	} else if err := c.hub.Store.Ingest(batch); err != nil {
		return err
	}
	c.note("events", nil)
	select {
	case c.arrived <- struct{}{}:
	default:
	}
	return nil
}

// dropFetched keeps events that were on their way during an erasure from being stored after it.
func (c *collector) dropFetched() {
	c.storing.Lock()
	defer c.storing.Unlock()
	c.erasures++
}

func parseRun(run event.Run, node string, kind store.Kind) (store.Batch, error) {
	batch := store.Batch{Node: node, Kind: kind, Cursor: run.Cursor, Gap: run.Gap}
	if bytes.Count(run.Lines, []byte("\n")) > event.MaxRunLines {
		return batch, errors.New("the node sent more than it was asked for")
	}
	for line := range bytes.Lines(run.Lines) {
		e := new(event.Event)
		if len(line) > store.MaxEvent || json.Unmarshal(line, e) != nil {
			batch.Rejected++
		} else if e.Event.Action != event.Erased {
			batch.Add(e)
		}
	}
	return batch, nil
}
