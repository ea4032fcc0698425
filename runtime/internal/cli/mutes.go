package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"honeyfarm/internal/alert"
	"honeyfarm/internal/config"
	"honeyfarm/internal/monitor"
	"honeyfarm/internal/text"
)

// muting asks the monitor to add a mute, or to remove the one of this ID.
type muting struct {
	Mute   alert.Mute
	Length time.Duration
	Who    string
}

func handleMutes(hub *monitor.Hub, dir string) {
	monitor.Handle(hub, callMutes, func(context.Context, any) (alert.Mutes, error) { return alert.ReadMutes(dir) })
	monitor.Handle(hub, callMute, func(_ context.Context, in muting) (alert.Mute, error) {
		mute, err := alert.AddMute(dir, in.Mute, in.Length)
		if err != nil {
			return mute, err
		}
		return mute, hub.Store.Audit(in.Who, callMute, fmt.Sprintf("%s: %s until %s", mute.ID, mute.Subject(), clock(mute.Until)))
	})
	monitor.Handle(hub, callUnmute, func(_ context.Context, in muting) (any, error) {
		if err := alert.RemoveMute(dir, in.Mute.ID); err != nil {
			return nil, err
		}
		return nil, hub.Store.Audit(in.Who, callUnmute, in.Mute.ID)
	})
}

func muteCommand(o *options) *cobra.Command {
	var mute alert.Mute
	var source, lasts string
	command := &cobra.Command{
		Use:   "mute",
		Short: "Hold back some alerts for a while",
		Long: "Hold back the alerts of attacks from a source or on a CVE, or those of a node's faults.\n" +
			"The events are still stored, and still go to outputs that take every event.",
		Example: "  honeyfarm mute --source 198.51.100.0/24 --for 3d --comment 'penetration test'\n  honeyfarm mute --node web-3 --for 30m",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			var network config.Network
			var length config.Duration
			err := length.UnmarshalText([]byte(lasts))
			if command.Flags().Changed("source") {
				err = errors.Join(err, network.UnmarshalText([]byte(source)))
			}
			if mute.Source = network.Prefix; err == nil {
				err = monitor.Call(o.monitorPaths(), callMute, muting{mute, length.Duration, operator()}, &mute)
			}
			if err != nil {
				return err
			} else if o.json {
				return text.WriteJSON(command.OutOrStdout(), mute)
			}
			return printMutes(command.OutOrStdout(), alert.Mutes{mute})
		},
	}
	command.Flags().StringVar(&source, "source", "", "attacks from this address or `network`")
	command.Flags().StringVar(&mute.CVE, "cve", "", "attacks on this `CVE`")
	command.Flags().StringVar(&mute.Node, "node", "", "faults of the node of this `name`")
	command.Flags().StringVar(&lasts, "for", "1h", "the `time` that it lasts, at most 90d")
	command.Flags().StringVar(&mute.Comment, "comment", "", "a `note` of why")
	return o.offerJSON(command)
}

func mutesCommand(o *options) *cobra.Command {
	return o.offerJSON(&cobra.Command{
		Use:   "mutes",
		Short: "List the mutes that are in force",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			var mutes alert.Mutes
			if err := monitor.Call(o.monitorPaths(), callMutes, nil, &mutes); err != nil {
				return err
			} else if o.json {
				return text.WriteJSON(command.OutOrStdout(), mutes)
			}
			return printMutes(command.OutOrStdout(), mutes)
		},
	})
}

func unmuteCommand(o *options) *cobra.Command {
	return &cobra.Command{
		Use:   "unmute ID",
		Short: "End a mute early",
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return monitor.Call(o.monitorPaths(), callUnmute, muting{Mute: alert.Mute{ID: args[0]}, Who: operator()}, nil)
		},
	}
}

func printMutes(out io.Writer, mutes alert.Mutes) error {
	t := newTable(out)
	if len(mutes) == 0 {
		t.row("Nothing is muted.")
	} else {
		t.row("ID", "MUTES", "UNTIL", "COMMENT")
	}
	for _, mute := range mutes {
		t.row(mute.ID, mute.Subject(), clock(mute.Until), mute.Comment)
	}
	return t.Flush()
}
