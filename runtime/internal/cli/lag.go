package cli

import (
	"errors"
	"fmt"
	"io"
	"log/syslog"
	"strings"

	"github.com/spf13/cobra"

	"honeyfarm/internal/config"
	"honeyfarm/internal/lag"
	"honeyfarm/internal/text"
)

func lagCommand(o *options) *cobra.Command {
	var check, aptHook bool
	command := &cobra.Command{
		Use:   "lag",
		Short: "Show where this node is behind on updates, or has lost its honey-patches",
		Long: "Show a server that is not the honey-patched build although CVEs are armed, newer versions of the server\n" +
			"and of the decoys' system in apt's lists, and processes that still run replaced files.\n" +
			"It changes nothing and needs no agent. Run apt-get update first for the latest.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			settings, err := config.Load(o.paths().Config)
			if err != nil {
				return err
			}
			checker, armed := lag.Checker{Root: o.root}, len(settings.CVEs) > 0
			if aptHook && armed {
				return warnOfUnpatched(command.ErrOrStderr(), &checker)
			} else if aptHook {
				return nil
			}
			report, err := checker.Check(armed)
			if err == nil && check && len(report.Problems) > 0 {
				err = errors.New("this node is behind")
			}
			if o.json {
				return errors.Join(err, text.WriteJSON(command.OutOrStdout(), report))
			}
			return errors.Join(err, printLag(command.OutOrStdout(), report))
		},
	}
	command.Flags().BoolVar(&check, "check", false, "exit with status 1 if the node is behind")
	command.Flags().BoolVar(&aptHook, "apt-hook", false, "only warn of a server that has lost its honey-patches")
	command.Flags().MarkHidden("apt-hook")
	return o.offerJSON(command)
}

// warnOfUnpatched also tells the system's log, since nobody watches an unattended upgrade.
func warnOfUnpatched(out io.Writer, checker *lag.Checker) error {
	unpatched, err := checker.Unpatched()
	rule := strings.Repeat("*", 78)
	for _, p := range unpatched {
		problem := text.Safe(lag.UnpatchedProblem(p))
		fmt.Fprintf(out, "\n%s\nWARNING from honeyfarm: THE HONEY-PATCHES ARE GONE\n%s\nThe server has Debian's fixes, and serves as usual.\n%s\n\n", rule, problem, rule)
		if log, err := syslog.New(syslog.LOG_DAEMON, "honeyfarm"); err == nil {
			log.Err(problem)
			log.Close()
		}
	}
	return err
}

func printLag(out io.Writer, report lag.Report) error {
	t := newTable(out)
	for _, p := range report.Unpatched {
		t.row("Not honey-patched", p.Name+" "+p.Installed)
	}
	for _, p := range report.Updates {
		t.row("Update", p.Name+" "+p.Installed+" -> "+p.Available)
	}
	for _, p := range report.StaleProcesses {
		t.row("Runs replaced files", fmt.Sprintf("%s (%d): %s", p.Program, p.PID, strings.Join(p.Files, " ")))
	}
	for _, p := range report.DecoyBase {
		t.row("Update for decoys", p.Name+" "+p.Installed+" -> "+p.Available)
	}
	if !report.ListsUpdated.IsZero() {
		t.row("apt's lists", "fetched "+clock(report.ListsUpdated))
	}
	if len(report.Problems) == 0 {
		t.row("Nothing is behind.")
	}
	for _, problem := range report.Problems {
		t.row(problem)
	}
	return t.Flush()
}
