package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"honeyfarm/internal/alert"
	"honeyfarm/internal/health"
	"honeyfarm/internal/metrics"
	"honeyfarm/internal/monitor"
	"honeyfarm/internal/text"
)

// The monitor's commands that this file answers.
const (
	callTest   = "test-alert"
	callMute   = "mute"
	callUnmute = "unmute"
	callMutes  = "mutes"
)

// scrapeWait bounds each step of a scrape.
const scrapeWait = 30 * time.Second

// alertsPart runs the outputs, and serves the metrics.
func alertsPart(hub *monitor.Hub) (func(context.Context) error, error) {
	settings, err := alert.Load(filepath.Join(hub.Paths.Config, alert.SettingsFile))
	if err != nil {
		return nil, err
	}
	started := time.Now()
	name, _ := os.Hostname()
	farm := func(ctx context.Context) (health.Farm, error) {
		end, _ := hub.Credentials.Expiry()
		return health.Farm{Monitor: name, Started: started, CertificateEnd: end}.WithNodes(ctx, hub.Store)
	}
	dir := filepath.Join(hub.Paths.State, "alerts")
	outputs, err := alert.Open(context.Background(), settings, dir, hub.Store, farm)
	if err != nil {
		return nil, err
	}
	monitor.Handle(hub, callTest, outputs.Test)
	handleMutes(hub, dir)

	server := &http.Server{ReadTimeout: scrapeWait, WriteTimeout: scrapeWait, Handler: metrics.Source(func() metrics.Snapshot {
		ctx, cancel := context.WithTimeout(context.Background(), scrapeWait)
		defer cancel()
		snapshot := metrics.Snapshot{Outputs: outputs.Progress(ctx)}
		snapshot.Farm, _ = farm(ctx)
		if usage, err := hub.Store.Usage(ctx); err == nil {
			snapshot.Store = &usage
		}
		return snapshot
	}).Handler(settings.MetricsToken)}
	if settings.MetricsListen != "" {
		listener, err := net.Listen("tcp", settings.MetricsListen)
		if err != nil {
			return nil, fmt.Errorf("metrics cannot be served; change alerts_metrics_address or alerts_metrics_port: %w", err)
		}
		go server.Serve(listener)
	}
	return func(ctx context.Context) error {
		context.AfterFunc(ctx, func() { server.Close() })
		outputs.Run(ctx)
		return nil
	}, nil
}

func testAlertCommand(o *options) *cobra.Command {
	return o.offerJSON(&cobra.Command{
		Use:   "test-alert [OUTPUT...]",
		Short: "Have the monitor send a test message to every output",
		Long: "Have the monitor send a test message to every output, or to those named, past thresholds and mutes.\n" +
			"The exit status is 1 if one fails. Syslog has no receipts, so look for the message there.",
		RunE: func(command *cobra.Command, names []string) error {
			var results []alert.TestResult
			if err := monitor.Call(o.monitorPaths(), callTest, names, &results); err != nil {
				return err
			}
			var failed error
			if slices.ContainsFunc(results, func(r alert.TestResult) bool { return r.Error != "" }) {
				failed = errors.New("not every output took the test: check alerts_outputs and the receiver")
			}
			if o.json {
				return errors.Join(failed, text.WriteJSON(command.OutOrStdout(), results))
			}
			t := newTable(command.OutOrStdout())
			for _, result := range results {
				outcome := "sent"
				if result.Error != "" {
					outcome = "failed: " + result.Error
				}
				t.row(result.Name, result.Type, outcome)
			}
			return errors.Join(failed, t.Flush())
		},
	})
}
