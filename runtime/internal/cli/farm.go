package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"honeyfarm/internal/monitor"
	"honeyfarm/internal/recording"
	"honeyfarm/internal/store"
	"honeyfarm/internal/text"
)

// withStore opens the monitor's store for one command.
func (o *options) withStore(use func(*store.Store) error) error {
	s, err := monitor.OpenStore(o.monitorPaths())
	if err != nil {
		return err
	}
	defer s.Close()
	return use(s)
}

func ofFarm(stored store.Session) session {
	s := session{Summary: stored.Summary, State: "ended", Nodes: stored.Nodes, Severity: stored.Severity.String(), Hold: stored.Hold}
	if stored.Live() {
		s.State = "live"
	}
	return s
}

// farmSessions lists the newest sessions that pass a filter, oldest first, and reports whether there are more.
func (o *options) farmSessions(ctx context.Context, filter store.Filter) (sessions []session, more bool, err error) {
	sessions = []session{}
	err = o.withStore(func(s *store.Store) error {
		for more = true; more && filter.Limit > 0; more = filter.Before != 0 {
			page, err := s.Sessions(ctx, filter)
			if err != nil {
				return err
			}
			for _, found := range page.Items {
				sessions = append(sessions, ofFarm(found))
			}
			filter.Before, filter.Limit = page.Next, filter.Limit-len(page.Items)
		}
		return nil
	})
	slices.Reverse(sessions)
	return sessions, more, err
}

// findInFarm is find and readTimeline on the monitor.
func findInFarm(ctx context.Context, s *store.Store, prefix string) (*story, error) {
	found := &story{Timeline: []recording.Entry{}}
	stored, err := s.Session(ctx, prefix)
	if errors.Is(err, store.ErrNotFound) {
		var record store.Record
		if record, err = s.Event(ctx, prefix); err != nil {
			return nil, fmt.Errorf("%s: %w", prefix, err)
		} else if found.Event = record.Event; found.Event.Honeyfarm.Session == "" {
			return found, nil
		}
		stored, err = s.Session(ctx, found.Event.Honeyfarm.Session)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", prefix, err)
	}
	if found.Session = new(ofFarm(stored)); stored.Truncated {
		found.Notes = append(found.Notes, noteTruncated)
	}
	found.Timeline, err = s.Timeline(ctx, stored.ID)
	return found, err
}

// oneID accepts the id of one session, or of whatever else what names.
func oneID(what string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("give the id of one %s: `honeyfarm sessions` lists them", what)
		} else if args[0] = tidy(args[0]); !idPrefix.MatchString(args[0]) {
			return fmt.Errorf("%.40q is no id: give 4 to 16 hex digits, as `honeyfarm sessions` lists them", args[0])
		}
		return nil
	}
}

// completeSession offers the ids of sessions: on the monitor, the newest until something is typed.
func (o *options) completeSession(liveOnly bool) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, typed string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
		var sessions []session
		switch {
		case len(args) > 0:
		case !o.fleetWide():
			sessions, _ = readSessions(o.paths(), typed)
		case typed == "" || liveOnly:
			sessions, _, _ = o.farmSessions(command.Context(), store.Filter{Live: liveOnly, Limit: 100})
		default:
			o.withStore(func(s *store.Store) error {
				like, err := s.SessionsLike(command.Context(), typed, 100)
				for _, stored := range like {
					sessions = append(sessions, ofFarm(stored))
				}
				return err
			})
		}
		for _, s := range sessions {
			if strings.HasPrefix(s.ID, typed) && (!liveOnly || s.State == "live") {
				ids = append(ids, s.ID)
			}
		}
		return ids, cobra.ShellCompDirectiveNoFileComp
	}
}

func nodesCommand(o *options) *cobra.Command {
	return o.offerJSON(&cobra.Command{
		Use:   "nodes",
		Short: "On the monitor: list the nodes that it collects from",
		Long:  "List the nodes that the monitor collects from, as it last heard of them, and the space that the store takes.",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return o.withStore(func(s *store.Store) error { return o.printNodes(command.Context(), command.OutOrStdout(), s) })
		},
	})
}

func (o *options) printNodes(ctx context.Context, out io.Writer, s *store.Store) error {
	// Only the monitor itself knows the present when its disk is full.
	var nodes []store.Node
	askErr := monitor.Call(o.monitorPaths(), monitor.ListNodes, nil, &nodes)
	usage, err := s.Usage(ctx)
	if askErr != nil && err == nil {
		nodes, err = s.Nodes(ctx)
	}
	if err != nil {
		return err
	} else if o.json {
		return errors.Join(askErr, text.WriteJSON(out, nodes))
	}
	t := newTable(out)
	t.row("NODE", "STATE", "LAST SEEN (UTC)", "SELF-TEST", "EVENTS", "REJECTED", "GAPS", "SIZE", "FAULT")
	for _, node := range nodes {
		state, seen, tested := "down", "never", "-"
		if askErr != nil {
			state = "unknown"
		} else if node.Up {
			state = "up"
		}
		if !node.Seen.IsZero() {
			seen = node.Seen.Format(time.DateTime)
		}
		if node.SelfTest.Passed {
			tested = "passed"
		} else if !node.SelfTest.Time.IsZero() {
			tested = "FAILED"
		}
		t.row(node.Name, state, seen, tested, fmt.Sprint(node.Events), fmt.Sprint(node.Rejected), fmt.Sprint(node.Gaps),
			size(node.Bytes), strings.TrimSpace(node.Error+" "+node.SelfTest.Error))
	}
	t.Flush()
	fmt.Fprintf(out, "\nThe store takes %s of %s. %d events have made room for newer ones.\n", size(usage.Bytes), size(usage.Limit), usage.Evicted)
	return askErr
}
