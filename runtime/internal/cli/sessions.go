package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"honeyfarm/internal/agent"
	"honeyfarm/internal/config"
	"honeyfarm/internal/recording"
)

// session is a stored summary, and what is known of it now.
type session struct {
	recording.Summary
	// State is live, ended, or interrupted: the agent died and has not been started since.
	State string `json:"state"`
}

// readSessions lists the stored sessions, oldest first, after a running agent has written out what it holds.
func readSessions(paths config.Paths, prefix string) ([]session, error) {
	_, askErr := agent.Ask(paths, agent.Report)
	summaries, err := recording.List(paths.Sessions, prefix)
	sessions := make([]session, len(summaries))
	for i, summary := range summaries {
		sessions[i] = session{summary, "live"}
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
		liveOnly bool
		from     string
	)
	command := &cobra.Command{
		Use:     "sessions",
		Short:   "List this node's sessions, oldest first",
		Long:    "List this node's sessions, oldest first. A session is one source's stay in one decoy.\nThis works with the agent down.",
		Example: "  honeyfarm sessions --live\n  honeyfarm sessions --source 192.0.2.0/24 --json",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			var wanted config.Network
			if from != "" {
				if err := wanted.UnmarshalText([]byte(from)); err != nil {
					return fmt.Errorf("--source: %w", err)
				}
			}
			sessions, err := readSessions(o.paths(), "")
			if err != nil {
				return err
			}
			sessions = slices.DeleteFunc(sessions, func(s session) bool {
				var source config.Network
				source.UnmarshalText([]byte(s.Source))
				return liveOnly && s.State != "live" || from != "" && !wanted.Overlaps(source.Prefix)
			})
			if o.json {
				return printJSON(command.OutOrStdout(), sessions)
			}
			return printSessions(command.OutOrStdout(), sessions)
		},
	}
	command.Flags().BoolVar(&liveOnly, "live", false, "list only sessions that have not ended")
	command.Flags().StringVar(&from, "source", "", "list only sessions from this `address` or network")
	return o.offerJSON(command)
}

func printSessions(out io.Writer, sessions []session) error {
	if len(sessions) == 0 {
		_, err := fmt.Fprintln(out, "No sessions.")
		return err
	}
	t := newTable(out)
	t.row("SESSION", "STARTED (UTC)", "SOURCE", "STATE", "PLACEMENT", "ATTACKS", "CVES")
	for _, s := range sessions {
		t.row(s.ID, s.Started.UTC().Format(time.DateTime), s.Source, s.State, s.where(), fmt.Sprint(s.Attacks), strings.Join(s.CVEs, ","))
	}
	return t.Flush()
}

func (s session) where() string {
	if s.DecoyHost == "" {
		return s.Placement
	}
	return s.Placement + " on " + s.DecoyHost
}
