package cli

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"honeyfarm/internal/config"
	"honeyfarm/internal/indicator"
	"honeyfarm/internal/monitor"
)

var indicatorFormats = map[string]func(io.Writer, []*indicator.Indicator) error{"csv": indicator.WriteCSV, "stix": indicator.WriteSTIX}

func indicatorsCommand(o *options) *cobra.Command {
	var format, since string
	var given, known []string
	for _, kind := range indicator.Kinds {
		known = append(known, string(kind))
	}
	command := &cobra.Command{
		Use:   "indicators",
		Short: "Print attackers' addresses, files and URLs as CSV or STIX 2.1",
		Long: "Print attackers' addresses, and the files, URLs and hosts that they brought to decoys. Run it on the monitor.\n" +
			"Self-tests, your own networks and requests that may be someone else's are left out.\n" +
			"An attacker chooses every kind but source, so review those before you block them.",
		Example: "  honeyfarm indicators --since 24h --kind source\n  honeyfarm indicators --format stix >bundle.json",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			write := indicatorFormats[strings.ToLower(strings.TrimSpace(format))]
			if write == nil {
				return fmt.Errorf("%q is no format: write csv or stix", format)
			}
			var age config.Duration
			if age.UnmarshalText([]byte(since)) != nil || age.Duration <= 0 {
				return fmt.Errorf("--since is %q: write a time such as 90m, 24h or 7d", since)
			}
			var kinds []indicator.Kind
			for _, kind := range given {
				if kind = strings.ToLower(strings.TrimSpace(kind)); !slices.Contains(known, kind) {
					return fmt.Errorf("%q is no kind: write one of %s", kind, strings.Join(known, ", "))
				}
				kinds = append(kinds, indicator.Kind(kind))
			}
			stored, err := monitor.OpenStore(o.monitorPaths())
			if err != nil {
				return err
			}
			defer stored.Close()
			settings, err := monitor.LoadSettings(filepath.Join(o.monitorPaths().Config, "monitor.yml"))
			if err != nil {
				return err
			}
			found, err := indicator.Collect(command.Context(), stored, settings.Rules(), time.Now().Add(-age.Duration), kinds)
			if err != nil {
				return err
			}
			return write(command.OutOrStdout(), found)
		},
	}
	command.Flags().StringVar(&format, "format", "csv", "csv or stix")
	command.Flags().StringVar(&since, "since", "7d", "how far back in `time` to look")
	command.Flags().StringSliceVar(&given, "kind", known, "the `kinds` to print")
	command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions([]string{"csv", "stix"}, cobra.ShellCompDirectiveNoFileComp))
	command.RegisterFlagCompletionFunc("kind", cobra.FixedCompletions(known, cobra.ShellCompDirectiveNoFileComp))
	return command
}
