package cli

import (
	"errors"
	"io/fs"

	"github.com/spf13/cobra"

	"honeyfarm/internal/agent"
	"honeyfarm/internal/config"
	"honeyfarm/internal/health"
	"honeyfarm/internal/lag"
	"honeyfarm/internal/metrics"
)

func metricsCommand(o *options) *cobra.Command {
	return &cobra.Command{
		Use:   "metrics",
		Short: "Print this node's metrics for Prometheus",
		Long: "Print this node's metrics, as node_exporter's textfile collector takes them. The monitor serves the whole farm's.\n" +
			"If the agent does not answer, honeyfarm_node_up is 0 and the exit status is still 0.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			status, err := agent.Ask(o.paths(), agent.Report)
			if errors.Is(err, fs.ErrPermission) {
				return err
			} else if err != nil {
				settings, err := config.Load(o.paths().Config)
				if err != nil {
					return err
				}
				report, _ := (&lag.Checker{Root: o.root}).Check(len(settings.CVEs) > 0)
				status = agent.Status{Node: settings.NodeName, Lag: &report}
				status.Arming, _ = agent.ReadArming(o.paths())
			}
			node := health.Node{Agent: &status}
			node.Name, node.Up, node.CertificateEnd = status.Node, status.Running, status.CertificateEnd
			return metrics.Source(func() metrics.Snapshot {
				return metrics.Snapshot{Farm: health.Farm{Nodes: []health.Node{node}}}
			}).Write(command.OutOrStdout())
		},
	}
}
