package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"honeyfarm/internal/config"
	"honeyfarm/internal/pull"
	"honeyfarm/internal/source"
	"honeyfarm/internal/store"
)

func holdCommand(o *options) *cobra.Command {
	var (
		reason  string
		release bool
	)
	command := &cobra.Command{
		Use:               "hold ID",
		Short:             "On the monitor: keep a session whatever its age, or release it",
		Long:              "Keep a session from eviction, expiry and erasure. `honeyfarm sessions --held` lists those on hold.",
		Example:           "  honeyfarm hold 5f1c0a9e --reason 'case 112'\n  honeyfarm hold 5f1c0a9e --release",
		Args:              oneID("session"),
		ValidArgsFunction: o.completeSession(false),
		RunE: func(command *cobra.Command, args []string) error {
			return o.withStore(func(s *store.Store) error {
				session, err := s.Session(command.Context(), args[0])
				if err != nil {
					return fmt.Errorf("%s: %w", args[0], err)
				} else if release {
					return s.Release(session.ID, operator())
				}
				return s.Hold(session.ID, operator(), reason)
			})
		},
	}
	command.Flags().StringVar(&reason, "reason", "", "say why, in some `words`")
	command.Flags().BoolVar(&release, "release", false, "take the hold off")
	command.MarkFlagsMutuallyExclusive("reason", "release")
	return command
}

func eraseCommand(o *options) *cobra.Command {
	var sure bool
	command := &cobra.Command{
		Use:   "erase ADDRESS",
		Short: "Erase all that came from an address or a network",
		Long: "End a source's sessions, and erase its events and recordings. An IPv6 address stands for its /64.\n" +
			"On the monitor this reaches every node, and spares sessions on hold. Access logs, backups and what\n" +
			"outputs have sent are not touched.",
		Example:           "  honeyfarm erase 192.0.2.7 --yes",
		ValidArgsFunction: cobra.NoFileCompletions,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("give one address, or one network such as 192.0.2.0/24")
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error {
			var network config.Network
			if err := network.UnmarshalText([]byte(args[0])); err != nil {
				return err
			}
			what := source.String(source.Widen(network.Prefix))
			if !sure {
				return fmt.Errorf("this cannot be undone: add --yes to erase all of %s", what)
			}
			var erased store.Erased
			if err := o.call(pull.Erase, pull.Erasure{Network: network.Prefix, Who: operator()}, &erased); err != nil {
				return err
			} else if o.fleetWide() {
				what += fmt.Sprintf(" everywhere: %d events and %d sessions on the monitor. %d sessions on hold stay", erased.Events, erased.Sessions, erased.Held)
			} else {
				what += " on this node"
			}
			_, err := fmt.Fprintf(command.OutOrStdout(), "Erased %s.\n", what)
			return err
		},
	}
	command.Flags().BoolVar(&sure, "yes", false, "really erase")
	return command
}

func backupCommand(o *options) *cobra.Command {
	return &cobra.Command{
		Use:   "backup FILE",
		Short: "On the monitor: copy the store to a new file",
		Long: "Write a consistent copy of the store while the monitor runs. It holds credentials that attackers sent.\n" +
			"To restore it, stop honeyfarm-monitor, remove /var/lib/honeyfarm-monitor/monitor.db*, and install\n" +
			"the copy as monitor.db there, for the user honeyfarm-monitor.",
		Example: "  honeyfarm backup /var/backups/honeyfarm-$(date +%F).db",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("name one new file for the copy")
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error {
			return o.withStore(func(s *store.Store) error {
				if err := s.Backup(command.Context(), args[0]); err != nil {
					return err
				} else if err := s.Audit(operator(), "backup", args[0]); err != nil {
					fmt.Fprintln(command.ErrOrStderr(), "The copy is made, but is not in the audit log:", err)
				}
				return nil
			})
		},
	}
}
