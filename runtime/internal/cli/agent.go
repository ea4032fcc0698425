package cli

import (
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/coreos/go-systemd/v22/daemon"
	"github.com/spf13/cobra"

	"honeyfarm/internal/agent"
	"honeyfarm/internal/config"
)

func agentCommand(o *options) *cobra.Command {
	return &cobra.Command{
		Use:   "agent",
		Short: "Run the agent, as the unit honeyfarm-agent does",
		Long:  "Run the agent in the foreground. SIGHUP reloads its settings. SIGTERM ends every session and stops it.",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			slog.SetDefault(slog.New(slog.NewTextHandler(command.ErrOrStderr(), nil)))
			ctx, stop := signal.NotifyContext(command.Context(), syscall.SIGTERM, syscall.SIGINT)
			defer stop()
			hangUps := make(chan os.Signal, 1)
			signal.Notify(hangUps, syscall.SIGHUP)
			return agent.Run(ctx, o.paths(), agent.LXC, func(running *agent.Agent) {
				daemon.SdNotify(true, daemon.SdNotifyReady)
				go func() {
					for range hangUps {
						if err := running.Reload(); err != nil {
							slog.Error("the old settings stay in force", "error", err)
						}
					}
				}()
			})
		},
	}
}

func reloadCommand(o *options) *cobra.Command {
	return &cobra.Command{
		Use:   "reload",
		Short: "Make the agent read its settings and certificates again",
		Long:  "Make the agent read its settings and certificates again. Sessions go on.\nIf the settings have a fault, the old ones stay in force and this command fails.",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := agent.Ask(o.paths(), agent.Reload)
			return err
		},
	}
}

func checkCommand(o *options) *cobra.Command {
	return &cobra.Command{
		Use:   "check-config [FILE...]",
		Short: "Check the agent's settings",
		Long:  "Check these files, or else /etc/honeyfarm/conf.d/*.yml. Prints nothing if they are good.",
		RunE: func(_ *cobra.Command, files []string) (err error) {
			if len(files) > 0 {
				_, err = config.LoadFiles(files...)
			} else {
				_, err = config.Load(o.paths().Config)
			}
			return err
		},
	}
}
