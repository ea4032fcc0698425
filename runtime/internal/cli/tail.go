package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"honeyfarm/internal/event"
	"honeyfarm/internal/evidence"
	"honeyfarm/internal/store"
	"honeyfarm/internal/text"
)

const (
	tailEvery = 200 * time.Millisecond
	maxTail   = 1000
)

func tailCommand(o *options) *cobra.Command {
	var (
		last int
		once bool
	)
	command := &cobra.Command{
		Use:     "tail",
		Short:   "Print events as they happen",
		Long:    "Print the last events, and then each new one until interrupted. Self-tests are left out.",
		Example: "  honeyfarm tail\n  honeyfarm tail -n 100 --no-follow --json | jq .source.ip",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if last < 0 || last > maxTail {
				return fmt.Errorf("--lines is %d: give 0 to %d", last, maxTail)
			}
			ctx, out := command.Context(), command.OutOrStdout()
			follow := func(events []*event.Event, next func() ([]*event.Event, error)) (err error) {
				for ; err == nil; events, err = next() {
					for _, e := range events {
						if e.Honeyfarm.SelfTest {
							continue
						} else if o.json {
							err = text.WriteJSON(out, e)
						} else {
							_, err = fmt.Fprintln(out, text.Safe(tailLine(e)))
						}
					}
					if once || err != nil {
						break
					} else if len(events) == 0 {
						time.Sleep(tailEvery)
					}
				}
				return err
			}
			if !o.fleetWide() {
				return tailLog(o.paths().Log, last, follow)
			}
			return o.withStore(func(s *store.Store) error { return tailStore(ctx, s, last, follow) })
		},
	}
	command.Flags().IntVarP(&last, "lines", "n", 10, "start with this `number` of past events")
	command.Flags().BoolVar(&once, "no-follow", false, "stop after the past events")
	return o.offerJSON(command)
}

func tailLine(e *event.Event) string {
	return fmt.Sprintf("%s  %s  %-8.8s  %s", e.Timestamp.UTC().Format(time.DateTime), e.Host.Name, e.Honeyfarm.Session, evidence.Describe(e))
}

// follower prints the past events, and then whatever next gives.
type follower func(past []*event.Event, next func() ([]*event.Event, error)) error

func tailStore(ctx context.Context, s *store.Store, last int, follow follower) error {
	seq, err := s.Newest(ctx)
	if err != nil {
		return err
	}
	var past []*event.Event
	for before := seq + 1; before != 0 && len(past) < last; {
		page, err := s.Events(ctx, store.Filter{Before: before, Limit: last - len(past)})
		if err != nil {
			return err
		}
		for _, record := range page.Items {
			past = append(past, record.Event)
		}
		before = page.Next
	}
	slices.Reverse(past)
	return follow(past, func() (events []*event.Event, _ error) {
		records, err := s.After(ctx, seq, maxTail)
		for _, record := range records {
			events, seq = append(events, record.Event), record.Seq
		}
		return events, err
	})
}

func tailLog(dir string, last int, follow follower) error {
	cursor, err := event.End(dir)
	var past []*event.Event
	shown := map[string]bool{}
	err = errors.Join(err, event.Search(dir, "", func(e *event.Event) bool {
		if len(past) < last && !e.Honeyfarm.SelfTest {
			past, shown[e.Event.ID] = append(past, e), true
		}
		return len(past) < last
	}))
	if err != nil {
		return err
	}
	slices.Reverse(past)
	return follow(past, func() (events []*event.Event, _ error) {
		run, err := event.Read(dir, cursor)
		for line := range bytes.Lines(run.Lines) {
			if e := new(event.Event); json.Unmarshal(line, e) == nil && !shown[e.Event.ID] {
				events = append(events, e)
			}
		}
		cursor = run.Cursor
		return events, err
	})
}
