package cli

import (
	"context"
	"encoding"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"honeyfarm/internal/agent"
	"honeyfarm/internal/config"
	"honeyfarm/internal/monitor"
	"honeyfarm/internal/recording"
	"honeyfarm/internal/store"
	"honeyfarm/internal/text"
)

// session is a stored summary, and what is known of it now.
type session struct {
	recording.Summary
	// State is live, ended, or interrupted: the agent died and has not been started since.
	State string `json:"state"`
	// Only the monitor knows these.
	Nodes    []string `json:"nodes,omitempty"`
	Severity string   `json:"severity,omitempty"`
	Hold     string   `json:"hold,omitempty"`
}

// readSessions lists the stored sessions, oldest first, after a running agent has written out what it holds.
func readSessions(paths config.Paths, prefix string) ([]session, error) {
	_, askErr := agent.Ask(paths, agent.Report)
	summaries, err := recording.List(paths.Sessions, prefix)
	sessions := make([]session, len(summaries))
	for i, summary := range summaries {
		sessions[i] = session{Summary: summary, State: "live"}
		if !summary.Ended.IsZero() {
			sessions[i].State = "ended"
		} else if errors.Is(askErr, agent.ErrDown) {
			sessions[i].State = "interrupted"
		}
	}
	return sessions, err
}

func sessionsCommand(o *options) *cobra.Command {
	var (
		filter             store.Filter
		from, since, level string
	)
	command := &cobra.Command{
		Use:   "sessions",
		Short: "List sessions, oldest first",
		Long: "List this node's sessions, or on the monitor the farm's, oldest first. A session is one source's stay in one decoy.\n" +
			"This works with the agent or the monitor down.",
		Example: "  honeyfarm sessions --live\n  honeyfarm sessions --source 192.0.2.0/24 --since 2h --json",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			var (
				wanted config.Network
				age    config.Duration
			)
			for flag, into := range map[string]encoding.TextUnmarshaler{"source": &wanted, "since": &age, "severity": &filter.MinSeverity} {
				if given := command.Flag(flag).Value.String(); given != "" {
					if err := into.UnmarshalText([]byte(given)); err != nil {
						return fmt.Errorf("--%s: %w", flag, err)
					}
				}
			}
			if filter.Source = wanted.Prefix; since != "" {
				filter.Since = time.Now().Add(-age.Duration)
			}
			if filter.Limit < 1 {
				return errors.New("--limit must be 1 or more")
			}
			list := o.farmSessions
			if !o.fleetWide() {
				if list = o.nodeSessions; !command.Flag("limit").Changed {
					filter.Limit = math.MaxInt
				}
			}
			sessions, more, err := list(command.Context(), filter)
			if err != nil {
				return err
			} else if more {
				defer fmt.Fprintln(command.ErrOrStderr(), "There may be older sessions: raise --limit, or narrow the list.")
			}
			if o.json {
				return text.WriteJSON(command.OutOrStdout(), sessions)
			}
			return printSessions(command.OutOrStdout(), sessions)
		},
	}
	flags := command.Flags()
	flags.BoolVar(&filter.Live, "live", false, "list only sessions that have not ended")
	flags.StringVar(&from, "source", "", "list only sessions from this `address` or network")
	flags.StringVar(&filter.CVE, "cve", "", "list only sessions with an attack on this `CVE`")
	flags.StringVar(&since, "since", "", "list only sessions of this last `time`, such as 90m or 7d")
	flags.StringVar(&level, "severity", "", "on the monitor: list only sessions of this `level` or above")
	flags.StringVar(&filter.Node, "node", "", "on the monitor: list only sessions in which this `node` had a part")
	flags.BoolVar(&filter.Held, "held", false, "on the monitor: list only sessions on hold")
	flags.IntVar(&filter.Limit, "limit", 1000, "list this `number` of the newest; a node lists all unless this is given")
	command.RegisterFlagCompletionFunc("severity", cobra.FixedCompletions([]string{"low", "medium", "high", "critical"}, cobra.ShellCompDirectiveNoFileComp))
	return o.offerJSON(command)
}

// nodeSessions is farmSessions for this node.
func (o *options) nodeSessions(_ context.Context, f store.Filter) ([]session, bool, error) {
	if f.MinSeverity > 0 || f.Node != "" || f.Held {
		return nil, false, fmt.Errorf("--severity, --node and --held need the whole farm, and %w", monitor.ErrNotHere)
	}
	sessions, err := readSessions(o.paths(), "")
	sessions = slices.DeleteFunc(sessions, func(s session) bool {
		var source config.Network
		source.UnmarshalText([]byte(s.Source))
		return f.Live && s.State != "live" || f.Source.IsValid() && !f.Source.Overlaps(source.Prefix) ||
			!s.Ended.IsZero() && s.Ended.Before(f.Since) || f.CVE != "" && !slices.Contains(s.CVEs, strings.ToUpper(tidy(f.CVE)))
	})
	return sessions[max(0, len(sessions)-f.Limit):], len(sessions) > f.Limit, err
}

func printSessions(out io.Writer, sessions []session) error {
	if len(sessions) == 0 {
		_, err := fmt.Fprintln(out, "No sessions.")
		return err
	}
	t, columns := newTable(out), 7
	if sessions[0].Severity != "" {
		columns = 9
	}
	t.row([]string{"SESSION", "STARTED (UTC)", "SOURCE", "STATE", "PLACEMENT", "ATTACKS", "CVES", "SEVERITY", "NODES"}[:columns]...)
	for _, s := range sessions {
		if s.Hold != "" {
			s.State += ", held"
		}
		t.row([]string{
			s.ID, s.Started.UTC().Format(time.DateTime), s.Source, s.State, s.where(), fmt.Sprint(s.Attacks),
			strings.Join(s.CVEs, ","), s.Severity, strings.Join(s.Nodes, ","),
		}[:columns]...)
	}
	return t.Flush()
}

func (s session) where() string {
	if s.DecoyHost == "" {
		return s.Placement
	}
	return s.Placement + " on " + s.DecoyHost
}
