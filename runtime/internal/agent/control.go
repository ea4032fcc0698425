package agent

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"os"
	"sync"
	"time"

	"honeyfarm/internal/call"
	"honeyfarm/internal/config"
	"honeyfarm/internal/decoy"
	"honeyfarm/internal/fleet"
	"honeyfarm/internal/lag"
	"honeyfarm/internal/policy"
	"honeyfarm/internal/rundir"
	"honeyfarm/internal/wire"
)

// maxReasons bounds the counters, since servers choose the reasons.
const maxReasons = 64

// ErrDown says that no agent is running.
var ErrDown = errors.New("the agent is not running: start it with `systemctl start honeyfarm-agent`")

// Command is what the honeyfarm command can ask of a running agent. Each is answered with its status.
type Command string

// The commands.
const (
	// Report writes out waiting events and recordings, so that the stored data is current.
	Report Command = "report"
	Reload Command = "reload"
	// Halt reloads, and ends every session.
	Halt Command = "halt"
)

// Status is a node's state. With the agent down, only Node and Arming are known.
type Status struct {
	Node    string    `json:"node"`
	Running bool      `json:"running"`
	PID     int       `json:"pid,omitempty"`
	Started time.Time `json:"started,omitzero"`
	Arming
	Pool           decoy.Stats       `json:"pool"`
	Sessions       int               `json:"sessions"`
	Diverted       uint64            `json:"diverted"`
	Observed       uint64            `json:"observed"`
	Refused        map[string]uint64 `json:"refused"`
	EventsDropped  uint64            `json:"events_dropped"`
	RecordingBytes int64             `json:"recording_bytes"`
	DecoyHosts     []fleet.Status    `json:"decoy_hosts"`
	Listen         string            `json:"listen,omitempty"`
	CertificateEnd time.Time         `json:"certificate_end,omitzero"`
	// Sampled is how many ordinary requests are in the model that signatures are checked against.
	Sampled   uint64      `json:"sampled"`
	CRIUError string      `json:"criu_error,omitempty"`
	Latency   Latencies   `json:"latency,omitzero"`
	Lag       *lag.Report `json:"lag,omitempty"`
}

// Arming is the policy that workers act on.
type Arming struct {
	Off           bool           `json:"off"`
	Armed         []string       `json:"armed"`
	Observing     []string       `json:"observing"`
	Rules         []policy.Rule  `json:"rules"`
	ExemptSources []netip.Prefix `json:"exempt_sources"`
}

// ReadArming works whether or not an agent runs.
func ReadArming(paths config.Paths) (Arming, error) {
	p, err := rundir.Policy(paths.Run)
	return Arming{isOff(paths), p.CVEs(false), p.CVEs(true), append([]policy.Rule{}, p.Rules...), append([]netip.Prefix{}, p.Exempt...)}, err
}

// counts tallies attacks since the agent started.
type counts struct {
	mu       sync.Mutex
	diverted uint64
	observed uint64
	refused  map[string]uint64
}

// add counts one attack, which was diverted unless there is a reason.
func (c *counts) add(reason string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.refused == nil {
		c.refused = map[string]uint64{}
	}
	switch {
	case reason == "":
		c.diverted++
	case reason == wire.Observed:
		c.observed++
	case c.refused[reason] > 0 || len(c.refused) < maxReasons:
		c.refused[reason]++
	default:
		c.refused["other"]++
	}
}

// commands answers root on the node: with the monitor's calls, and with those that no monitor may make.
func (a *Agent) commands() *http.ServeMux {
	mux := http.NewServeMux()
	mux.Handle("/", a.calls.mux)
	for command, obey := range map[Command]func() error{
		Report: func() error {
			a.log.Flush()
			a.store.Flush()
			return nil
		},
		Reload: a.Reload,
		Halt: func() error {
			defer a.sessions.EndAll("switched-off")
			return a.Reload()
		},
	} {
		call.Handle(mux, string(command), func(context.Context, any) (Status, error) {
			err := obey()
			return a.status(), err
		})
	}
	return mux
}

func (a *Agent) status() Status {
	status := Status{
		Node: a.config.Load().NodeName, Running: true, PID: os.Getpid(), Started: a.started.UTC(),
		Pool: a.pool.Stats(), Sessions: a.sessions.Len(), Refused: map[string]uint64{},
		EventsDropped: a.log.Dropped(), RecordingBytes: a.store.Used(),
	}
	status.Arming, _ = ReadArming(a.paths)
	status.Listen, status.DecoyHosts = a.config.Load().Listen, []fleet.Status{}
	for _, host := range a.fleet.Hosts() {
		status.DecoyHosts = append(status.DecoyHosts, host.Status())
	}
	status.CertificateEnd, _ = a.credentials.Expiry()
	status.Sampled = a.learner.Sampled()
	status.CRIUError, _ = a.criuFault.Load().(string)
	status.Latency, status.Lag = a.latency.read(), a.lag.Load()
	a.counts.mu.Lock()
	defer a.counts.mu.Unlock()
	status.Diverted, status.Observed = a.counts.diverted, a.counts.observed
	maps.Copy(status.Refused, a.counts.refused)
	return status
}

// Ask sends a command to this node's agent.
func Ask(paths config.Paths, command Command) (Status, error) {
	wait := 3 * time.Second
	if command == Reload {
		wait = 30 * time.Second
	}
	ctx, cancel := context.WithTimeout(context.Background(), wait)
	defer cancel()
	var status Status
	err := Call(ctx, paths, string(command), nil, &status)
	if err != nil && !errors.Is(err, ErrDown) && !errors.As(err, new(call.Refusal)) {
		err = fmt.Errorf("the agent does not answer; see `systemctl status honeyfarm-agent`: %w", err)
	}
	return status, err
}
