package cli

import (
	"cmp"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"os/user"
	"runtime/debug"
	"syscall"

	"github.com/coreos/go-systemd/v22/daemon"
	"github.com/spf13/cobra"

	"honeyfarm/internal/console"
	"honeyfarm/internal/monitor"
)

// monitorMemory is where Go's collector starts to work harder. SQLite's caches come on top.
const monitorMemory = 96 << 20

// monitorParts run in the monitor, beside collection.
var monitorParts = []monitor.Part{alertsPart, console.Part}

func (o *options) monitorPaths() monitor.Paths { return monitor.PathsUnder(o.root) }

// fleetWide reports whether a command speaks of the whole farm, or else of this node.
func (o *options) fleetWide() bool { return !o.local && monitor.IsHere(o.monitorPaths()) }

// operator names the person at the terminal, for the audit log.
func operator() string {
	name := fmt.Sprint("uid ", os.Getuid())
	if account, err := user.Current(); err == nil {
		name = account.Username
	}
	return cmp.Or(os.Getenv("SUDO_USER"), name) + " (command)"
}

func monitorCommand(o *options) *cobra.Command {
	var check string
	command := &cobra.Command{
		Use:   "monitor",
		Short: "Run the monitor, as the unit honeyfarm-monitor does",
		Long:  "Run the monitor in the foreground. It reads /etc/honeyfarm/monitor/ once. SIGTERM stops it.",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if check != "" {
				_, err := monitor.LoadSettings(check)
				return err
			}
			slog.SetDefault(slog.New(slog.NewTextHandler(command.ErrOrStderr(), nil)))
			if os.Getenv("GOMEMLIMIT") == "" {
				debug.SetMemoryLimit(monitorMemory)
			}
			ctx, stop := signal.NotifyContext(command.Context(), syscall.SIGTERM, syscall.SIGINT)
			defer stop()
			return monitor.Run(ctx, o.monitorPaths(), monitorParts, func(*monitor.Hub) { daemon.SdNotify(true, daemon.SdNotifyReady) })
		},
	}
	command.Flags().StringVar(&check, "check", "", "only check this `file` as a monitor.yml")
	return command
}
