// Package cli is the honeyfarm command.
package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"honeyfarm/internal/config"
	"honeyfarm/internal/text"
)

// options holds the flags that several commands share.
type options struct {
	root  string
	json  bool
	local bool
}

func (o *options) paths() config.Paths { return config.PathsUnder(o.root) }

func (o *options) offerJSON(command *cobra.Command) *cobra.Command {
	command.Flags().BoolVar(&o.json, "json", false, "print JSON")
	return command
}

// Main runs the command line, and returns the exit status.
func Main(args []string, stdout, stderr io.Writer) int {
	o := &options{}
	root := &cobra.Command{
		Use:   "honeyfarm",
		Short: "See what attackers did in the decoys",
		Long: "honeyfarm diverts attacks on honey-patched web servers into decoys, and records them.\n" +
			"These commands show one node, or on the monitor the whole farm. They need root.",
		Example:       "  honeyfarm status\n  honeyfarm sessions --live\n  honeyfarm show 5f1c0a9e",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.PersistentFlags().StringVar(&o.root, "root", "/", "look for honeyfarm's files below this `folder`, such as a mounted disk")
	root.AddCommand(statusCommand(o), sessionsCommand(o), showCommand(o), offCommand(o), onCommand(o), agentCommand(o), reloadCommand(o), checkCommand(o), patchCommand(), keysCommand())
	root.AddCommand(consoleCommand(o), exportCommand(o))
	root.AddCommand(lagCommand(o), metricsCommand(o), testAlertCommand(o), muteCommand(o), mutesCommand(o), unmuteCommand(o), indicatorsCommand(o))
	root.PersistentFlags().BoolVar(&o.local, "local", false, "on a monitor that is also a web node, speak of this node and not of the farm")
	root.AddCommand(signaturesCommand(o))
	root.AddCommand(heapCommand(o))
	root.AddCommand(monitorCommand(o), learnedCommand(o, "learned", ""), nodesCommand(o), tailCommand(o), endCommand(o), selfTestCommand(o))
	root.AddCommand(holdCommand(o), eraseCommand(o), backupCommand(o))
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w: see `%s --help`", err, command.CommandPath())
	})
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.Execute()
	if err == nil {
		return 0
	}
	if errors.Is(err, fs.ErrPermission) && os.Geteuid() != 0 {
		err = fmt.Errorf("%w: run this as root", err)
	}
	fmt.Fprint(stderr, "honeyfarm: ")
	for line := range strings.Lines(strings.ReplaceAll(err.Error(), "\t", "  ")) {
		fmt.Fprintln(stderr, text.Safe(strings.TrimSuffix(line, "\n")))
	}
	return 1
}
