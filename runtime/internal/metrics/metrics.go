// Package metrics describes nodes and outputs to Prometheus. docs/metrics.md lists the series.
package metrics

import (
	"crypto/subtle"
	"io"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/common/expfmt"

	"honeyfarm/internal/agent"
	"honeyfarm/internal/alert"
	"honeyfarm/internal/health"
	"honeyfarm/internal/store"
	"honeyfarm/internal/wire"
)

// maxLabels bounds the values of a label that a node chooses: a decoy host may be in an attacker's hands.
const maxLabels = 80

// usualReasons are exported from 0, because Prometheus sees no increase in a series' first sample.
var usualReasons = []string{
	"agent-error", "agent-timeout", "agent-unreachable", "budget", "busy", "clone-lost", "confinement-failed",
	"decoy-host-unreachable", "dump-failed", "fork-failed", "no-decoy-host", "pool-empty", "pool-full", "restore-failed", "too-many-sessions",
}

// Snapshot is all that one scrape shows.
type Snapshot struct {
	health.Farm
	// Store is nil on a node, which has no monitor's view.
	Store   *store.Usage
	Outputs []alert.Progress
}

// Source takes a Snapshot.
type Source func() Snapshot

// Describe names no series ahead of a scrape.
func (Source) Describe(chan<- *prometheus.Desc) {}

// Collect makes the series of one scrape.
func (source Source) Collect(out chan<- prometheus.Metric) {
	snapshot := source()
	for _, node := range snapshot.Nodes {
		series{out, prometheus.Labels{"node": node.Name}}.node(node)
	}
	for node, end := range snapshot.Certificates() {
		series{out, prometheus.Labels{"node": node}}.moment("certificate_expiry", "When the certificate for the farm's own links ends.", end)
	}
	if usage := snapshot.Store; usage != nil {
		series{out, nil}.gauge("store_bytes", "Disk space of the monitor's store.", float64(usage.Bytes))
		series{out, nil}.gauge("store_limit_bytes", "The size at which the store evicts.", float64(usage.Limit))
		for _, node := range snapshot.Nodes {
			s := series{out, prometheus.Labels{"node": node.Name}}
			s.counter("events_stored_total", "Events that the monitor stored.", uint64(node.Events))
			s.counter("event_gaps_total", "Times that the node's log dropped events before the monitor had them.", uint64(node.Gaps))
			s.dropped("monitor", uint64(node.Rejected))
		}
	}
	for _, output := range snapshot.Outputs {
		s := series{out, prometheus.Labels{"output": output.Name}}
		s.counter("output_sent_total", "Messages that an output took.", output.Sent)
		s.counter("output_failures_total", "Tries that failed.", output.Failed)
		s.counter("output_dropped_total", "Messages that the receiver called bad, and that were given up.", output.Dropped)
		s.gauge("output_backlog", "Messages and events that wait for an output.", float64(output.Backlog))
		s.flag("output_failing", "1 if the last try failed.", output.Failing)
	}
}

func (source Source) registry() *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(source)
	return registry
}

// Handler answers scrapes of /metrics. If there is a token, they must bring it.
func (source Source) Handler(token string) http.Handler {
	scrape := promhttp.HandlerFor(source.registry(), promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError, MaxRequestsInFlight: 8})
	routes := http.NewServeMux()
	routes.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		if token != "" && subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) != 1 {
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "send alerts_metrics_token as a bearer token", http.StatusUnauthorized)
			return
		}
		scrape.ServeHTTP(w, r)
	})
	return routes
}

// Write prints one scrape, as node_exporter's textfile collector takes it.
func (source Source) Write(out io.Writer) error {
	families, err := source.registry().Gather()
	if err != nil {
		return err
	}
	for _, family := range families {
		if _, err := expfmt.MetricFamilyToText(out, family); err != nil {
			return err
		}
	}
	return nil
}

// series makes those that share some labels.
type series struct {
	out    chan<- prometheus.Metric
	labels prometheus.Labels
}

func (s series) with(label, value string) series {
	s.labels = maps.Clone(s.labels)
	s.labels[label] = value
	return s
}

func (s series) describe(name, help string) *prometheus.Desc {
	return prometheus.NewDesc("honeyfarm_"+name, help, nil, s.labels)
}

// put leaves out a series with a label that is not text.
func (s series) put(metric prometheus.Metric, err error) {
	if err == nil {
		s.out <- metric
	}
}

func (s series) gauge(name, help string, value float64) {
	s.put(prometheus.NewConstMetric(s.describe(name, help), prometheus.GaugeValue, value))
}

func (s series) counter(name, help string, value uint64) {
	s.put(prometheus.NewConstMetric(s.describe(name, help), prometheus.CounterValue, float64(value)))
}

func (s series) flag(name, help string, set bool) {
	s.gauge(name, help, map[bool]float64{true: 1}[set])
}

func (s series) moment(name, help string, at time.Time) {
	if !at.IsZero() {
		s.gauge(name+"_timestamp_seconds", help, float64(at.Unix()))
	}
}

func (s series) dropped(where string, count uint64) {
	s.with("where", where).counter("events_dropped_total", "Events that were lost, on the node or at the monitor.", count)
}

func (s series) node(node health.Node) {
	s.flag("node_up", "1 if the node's agent answers.", node.Up)
	if !node.SelfTest.Time.IsZero() {
		s.moment("self_test", "When the last self-test ran.", node.SelfTest.Time)
		s.flag("self_test_passed", "1 if the last self-test was diverted.", node.SelfTest.Passed)
	}
	status := node.Agent
	if status == nil {
		return
	}
	s.flag("off", "1 if the off switch is set.", status.Off)
	s.gauge("armed_cves", "CVEs that are armed.", float64(len(status.Armed)))
	if lag := status.Lag; lag != nil {
		for kind, count := range map[string]int{"unpatched": len(lag.Unpatched), "server": len(lag.Updates), "decoy_base": len(lag.DecoyBase)} {
			s.with("kind", kind).gauge("package_lag", "Packages that are not our build, or are behind apt's lists.", float64(count))
		}
		s.gauge("stale_processes", "Processes that run replaced files.", float64(len(lag.StaleProcesses)))
		s.gauge("apt_lists_timestamp_seconds", "When apt last fetched its lists, or 0.", float64(max(lag.ListsUpdated.Unix(), 0)))
	}
	if node.Up {
		s.agent(status)
	}
}

func (s series) agent(status *agent.Status) {
	s.counter("diversions_total", "Attacks that were answered from a decoy.", status.Diverted)
	s.counter("observed_total", "Attacks on CVEs that are only observed.", status.Observed)
	reasons := slices.Clone(usualReasons)
	for _, reason := range slices.Sorted(maps.Keys(status.Refused)) {
		if wire.ValidReason(reason) && len(reasons) < maxLabels && !slices.Contains(usualReasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	for _, reason := range reasons {
		s.with("reason", reason).counter("fallbacks_total", "Attacks that got the plain patch.", status.Refused[reason])
	}
	s.with("placement", "local").latency(status.Latency.Local)
	s.with("placement", "remote").latency(status.Latency.Remote)
	s.gauge("pool_warm", "Decoys that are ready.", float64(status.Pool.Idle))
	s.gauge("pool_target", "Decoys that should be ready.", float64(status.Pool.Target))
	s.gauge("pool_in_use", "Decoys that hold a session.", float64(status.Pool.InUse))
	s.counter("pool_failures_total", "Decoys that did not start.", status.Pool.Failed)
	s.gauge("sessions", "Live sessions.", float64(status.Sessions))
	s.gauge("recording_bytes", "Disk space of the node's recordings.", float64(status.RecordingBytes))
	s.dropped("node", status.EventsDropped)
	up := 0
	for _, host := range status.DecoyHosts {
		if host.Up {
			up++
		}
	}
	s.gauge("decoy_hosts", "Decoy hosts that the node is set to use.", float64(len(status.DecoyHosts)))
	s.gauge("decoy_hosts_up", "Decoy hosts that answer the node.", float64(up))
}

func (s series) latency(latency agent.Latency) {
	var count uint64
	buckets := map[float64]uint64{}
	for i, inBucket := range latency.Buckets {
		if count += inBucket; i < len(agent.LatencyBounds) {
			buckets[agent.LatencyBounds[i]] = count
		}
	}
	desc := s.describe("diversion_duration_seconds", "Time from a clone's call to the agent until it was in its decoy.")
	s.put(prometheus.NewConstHistogram(desc, count, latency.Seconds, buckets))
}
