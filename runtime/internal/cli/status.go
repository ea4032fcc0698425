package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"honeyfarm/internal/agent"
	"honeyfarm/internal/config"
	"honeyfarm/internal/fleet"
	"honeyfarm/internal/policy"
	"honeyfarm/internal/text"
)

func statusCommand(o *options) *cobra.Command {
	return o.offerJSON(&cobra.Command{
		Use:   "status",
		Short: "Show what is armed, and the state of the agent, its decoys and its decoy hosts",
		Long: "Show what is armed, and the state of the agent, its decoys and its decoy hosts.\n" +
			"Counts run from the agent's start. The exit status is 1 if the agent does not answer.\n" +
			"On a monitor that runs no agent, this is `honeyfarm nodes`.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			status, askErr := agent.Ask(o.paths(), agent.Report)
			if _, err := os.Stat(filepath.Join(o.paths().Config, "agent.yml")); err != nil && askErr != nil && o.fleetWide() {
				return nodesCommand(o).RunE(command, nil)
			}
			if errors.Is(askErr, fs.ErrPermission) {
				return askErr
			}
			if askErr != nil {
				arming, err := agent.ReadArming(o.paths())
				if err != nil {
					return err
				}
				settings, _ := config.Load(o.paths().Config)
				status = agent.Status{Node: cmp.Or(settings, config.Default()).NodeName, Arming: arming, Refused: map[string]uint64{}, DecoyHosts: []fleet.Status{}}
			}
			if o.json {
				return errors.Join(askErr, text.WriteJSON(command.OutOrStdout(), status))
			}
			return errors.Join(askErr, printStatus(command.OutOrStdout(), status))
		},
	})
}

func describeRule(rule policy.Rule) (state, what string) {
	state, what = "Armed", rule.CVE
	if rule.Observe {
		state = "Observing"
	} else if rule.CVE == "" {
		state, what = "Banner", rule.Banner
	}
	for _, limit := range [][2]string{{"for", spaced(rule.Hosts)}, {"on port", spaced(rule.Ports)}, {"under", spaced(rule.Paths)}} {
		if limit[1] != "" {
			what += " " + limit[0] + " " + limit[1]
		}
	}
	return state, what
}

func spaced[T any](items []T) string {
	list := fmt.Sprint(items)
	return list[1 : len(list)-1]
}

func printStatus(out io.Writer, status agent.Status) error {
	t := newTable(out)
	t.row("Node", status.Node)
	if status.Off {
		t.row("Armed", "nothing: this node is off until `honeyfarm on`")
	} else if len(status.Armed) == 0 {
		t.row("Armed", "nothing")
	}
	for _, rule := range status.Rules {
		t.row(describeRule(rule))
	}
	if len(status.ExemptSources) > 0 {
		t.row("Exempt", spaced(status.ExemptSources))
	}
	if !status.Running {
		t.row("Agent", "down: attacks get the plain patch")
		return t.Flush()
	}
	t.row("Agent", "running since "+clock(status.Started))
	t.row("Decoys", fmt.Sprintf("%d of %d warm, %d in use", status.Pool.Idle, status.Pool.Target, status.Pool.InUse))
	if status.Pool.LastError != "" {
		t.row("", "last error: "+status.Pool.LastError)
	}
	t.row("Sessions", fmt.Sprintf("%d live; recordings take %s", status.Sessions, size(status.RecordingBytes)))
	t.row("Diverted", humanize.Comma(int64(status.Diverted)))
	if len(status.Observing) > 0 || status.Observed > 0 {
		t.row("Observed", humanize.Comma(int64(status.Observed)))
	}
	var refused []string
	for _, reason := range slices.Sorted(maps.Keys(status.Refused)) {
		refused = append(refused, fmt.Sprint(status.Refused[reason], " ", reason))
	}
	t.row("Refused", cmp.Or(strings.Join(refused, ", "), "0"))
	if status.Listen != "" {
		t.row("Listening", status.Listen)
	}
	for _, host := range status.DecoyHosts {
		state := "down: " + host.Error
		if host.Up {
			state = fmt.Sprintf("up, %d live", host.Sessions)
		}
		t.row("Decoy host", fmt.Sprintf("%s (%s) %s", host.Name, host.Address, state))
	}
	if !status.CertificateEnd.IsZero() {
		t.row("Certificate", "valid until "+clock(status.CertificateEnd))
	}
	if status.CRIUError != "" {
		t.row("CRIU", status.CRIUError)
	}
	if status.Lag != nil {
		for _, problem := range status.Lag.Problems {
			t.row("Behind", problem)
		}
	}
	if status.EventsDropped > 0 {
		t.row("Events lost", fmt.Sprint(status.EventsDropped, ": is the disk full?"))
	}
	return t.Flush()
}
