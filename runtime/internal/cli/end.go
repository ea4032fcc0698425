package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"honeyfarm/internal/monitor"
	"honeyfarm/internal/pull"
)

func endCommand(o *options) *cobra.Command {
	return &cobra.Command{
		Use:   "end ID",
		Short: "End a live session now",
		Long: "Close a session's connections, record the files that it left, and destroy its decoy.\n" +
			"Its source is not blocked: its next attack gets a new decoy.",
		Example:           "  honeyfarm end 5f1c0a9e",
		Args:              oneID("session"),
		ValidArgsFunction: o.completeSession(true),
		RunE: func(_ *cobra.Command, args []string) error {
			if o.fleetWide() {
				return o.call(pull.End, monitor.Ending{Session: args[0], Who: operator()}, nil)
			}
			found, err := find(o.paths(), args[0])
			if err != nil {
				return err
			}
			s := found.Session
			if s == nil {
				return fmt.Errorf("%s is an event outside any session", args[0])
			} else if s.DecoyHost != "" && s.State == "live" {
				return fmt.Errorf("the decoy is on %s: run this there, or on the monitor", s.DecoyHost)
			}
			var ended bool
			if err := o.call(pull.End, s.ID, &ended); err != nil || ended {
				return err
			}
			return fmt.Errorf("session %s has already ended", s.ID)
		},
	}
}

func selfTestCommand(o *options) *cobra.Command {
	return &cobra.Command{
		Use:   "self-test",
		Short: "Prove that attacks are diverted",
		Long: "Send harmless probes to this node's server, or from the monitor to each web node's own.\n" +
			"Prints nothing if a decoy answered and the event was logged. Its events are no alerts.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			outcome := pull.Outcome{Tested: true}
			if err := o.call(pull.SelfTest, nil, &outcome); err != nil {
				return err
			} else if outcome.Error != "" {
				return errors.New(outcome.Error)
			} else if !outcome.Tested {
				fmt.Fprintln(command.OutOrStdout(), "Nothing was tested: no armed CVE has a probe in plain HTTP.")
			}
			return nil
		},
	}
}
