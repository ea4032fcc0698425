// Package health judges whether the farm can still catch attacks. Its failures are silent: clients get the plain patch.
package health

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"honeyfarm/internal/agent"
	"honeyfarm/internal/lag"
	"honeyfarm/internal/store"
)

// Node is what is known of one machine.
type Node struct {
	store.Node
	// Agent is the last status that it gave, if any. A decoy host's may be false in every part.
	Agent *agent.Status
}

// Farm is the monitor's view.
type Farm struct {
	Monitor        string
	Started        time.Time
	CertificateEnd time.Time
	Nodes          []Node
}

// WithNodes returns the farm with the nodes as the store has them now.
func (f Farm) WithNodes(ctx context.Context, from *store.Store) (Farm, error) {
	stored, err := from.Nodes(ctx)
	f.Nodes = make([]Node, len(stored))
	for i, node := range stored {
		if f.Nodes[i].Node = node; json.Unmarshal(node.Status, &f.Nodes[i].Agent) != nil {
			f.Nodes[i].Agent = nil
		}
	}
	return f, err
}

// Certificates returns when each machine's certificate ends. A monitor that is also a node has two, and the earlier counts.
func (f Farm) Certificates() map[string]time.Time {
	ends := map[string]time.Time{}
	add := func(name string, end time.Time) {
		if other, known := ends[name]; !end.IsZero() && (!known || end.Before(other)) {
			ends[name] = end
		}
	}
	add(f.Monitor, f.CertificateEnd)
	for _, node := range f.Nodes {
		add(node.Name, node.CertificateEnd)
	}
	return ends
}

// Check names something that can be wrong with a node. It is the action of the alert.
type Check string

// The checks.
const (
	Silent      Check = "node-silent"
	SelfTesting Check = "self-test-failed"
	Certificate Check = "certificate-expiring"
	Unpatched   Check = "honey-patches-lost"
	Behind      Check = "server-behind"
)

// Finding is the outcome of one check. One that cannot be made just now has no Finding.
type Finding struct {
	Node   string
	Check  Check
	Failed bool
	// Detail may quote the node.
	Detail string
}

// Limits says when a check fails.
type Limits struct{ Silence, Certificate time.Duration }

// Judge makes every check that it can.
func (f Farm) Judge(limits Limits, now time.Time) []Finding {
	var findings []Finding
	note := func(node string, check Check, failed bool, detail string) {
		findings = append(findings, Finding{node, check, failed, detail})
	}
	for node, end := range f.Certificates() {
		note(node, Certificate, end.Sub(now) < limits.Certificate,
			fmt.Sprintf("It is valid until %s. Run site.yml to renew it.", end.UTC().Format(time.RFC3339)))
	}
	for _, node := range f.Nodes {
		// A node is not to blame for the time that the monitor was down.
		if node.Up {
			note(node.Name, Silent, false, "")
		} else if now.Sub(node.Seen) > limits.Silence && now.Sub(f.Started) > limits.Silence {
			note(node.Name, Silent, true, "See `systemctl status honeyfarm-agent` there. "+node.Error)
		}
		if !node.SelfTest.Time.IsZero() && node.Up {
			note(node.Name, SelfTesting, !node.SelfTest.Passed, node.SelfTest.Error)
		}
		if node.Agent != nil && node.Agent.Lag != nil {
			report := node.Agent.Lag
			var lost, behind string
			if len(report.Unpatched) > 0 {
				lost = lag.UnpatchedProblem(report.Unpatched[0])
			}
			if len(report.Updates) > 0 {
				behind = lag.UpdateProblem(report.Updates[0])
			}
			note(node.Name, Unpatched, lost != "", lost)
			note(node.Name, Behind, behind != "", behind)
		}
	}
	return findings
}
