package console

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"honeyfarm/internal/agent"
	"honeyfarm/internal/store"
)

// certificateWarning is how long before its end a certificate is a problem.
const certificateWarning = 30 * 24 * time.Hour

type fleet struct {
	Nodes []node      `json:"nodes"`
	Store store.Usage `json:"store"`
}

type node struct {
	store.Node
	// Problems says in words what needs an operator.
	Problems []string     `json:"problems"`
	Agent    agent.Status `json:"-"`
}

func (c *Console) fleet(r *request) (any, error) { return c.readFleet(r.Context()) }

func (c *Console) readFleet(ctx context.Context) (fleet, error) {
	stored, nodesErr := c.store.Nodes(ctx)
	usage, err := c.store.Usage(ctx)
	f := fleet{Nodes: []node{}, Store: usage}
	for _, one := range stored {
		n := node{Node: one, Problems: []string{}}
		n.examine()
		f.Nodes = append(f.Nodes, n)
	}
	return f, errors.Join(nodesErr, err)
}

func (n *node) examine() {
	note := func(wrong bool, format string, args ...any) {
		if wrong && len(n.Problems) < shortList {
			n.Problems = append(n.Problems, fmt.Sprintf("%.400s", fmt.Sprintf(format, args...)))
		}
	}
	status := &n.Agent
	note(len(n.Status) > 0 && json.Unmarshal(n.Status, status) != nil, "The status cannot be read.")
	note(!n.Up, "The node does not answer: %s", n.Error)
	note(!n.SelfTest.Time.IsZero() && !n.SelfTest.Passed, "The self-test failed: %s", n.SelfTest.Error)
	note(!n.CertificateEnd.IsZero() && time.Until(n.CertificateEnd) < certificateWarning,
		"The certificate ends on %s: run site.yml.", n.CertificateEnd.UTC().Format(time.DateOnly))
	note(status.Pool.Idle < status.Pool.Target && status.Pool.LastError != "", "The pool does not fill: %s", status.Pool.LastError)
	note(status.CRIUError != "", "CRIU does not work: %s", status.CRIUError)
	note(status.EventsDropped > 0, "The agent lost %d events: is the disk full?", status.EventsDropped)
	note(n.Rejected > 0, "%d events were damaged, or not the node's to report.", n.Rejected)
	note(n.Gaps > 0, "The log dropped events %d times before the monitor had them.", n.Gaps)
	if status.Lag != nil {
		for _, problem := range status.Lag.Problems {
			note(true, "%s", problem)
		}
	}
	for _, host := range status.DecoyHosts {
		note(!host.Up, "%s cannot be reached: %s", host.Name, host.Error)
	}
}

// Refused counts the attacks that got the plain patch since the agent started.
func (n node) Refused() (sum int64) {
	for _, count := range n.Agent.Refused {
		sum += int64(count)
	}
	return sum
}

func (f fleet) Up() (count int) {
	for _, n := range f.Nodes {
		if n.Up {
			count++
		}
	}
	return count
}

func (f fleet) Troubled() []node {
	return slices.DeleteFunc(slices.Clone(f.Nodes), func(n node) bool { return len(n.Problems) == 0 })
}

// Problems gives the nodes that have each problem.
func (f fleet) Problems() map[string][]string {
	nodes := map[string][]string{}
	for _, n := range f.Nodes {
		for _, problem := range n.Problems {
			nodes[problem] = append(nodes[problem], n.Name)
		}
	}
	return nodes
}

// arming is where one CVE is armed, and where it is only observed.
type arming struct {
	CVE              string
	Armed, Observing []string
}

// Arming goes by the word of web nodes alone, the newest CVE first.
func (f fleet) Arming() (list []*arming) {
	byCVE := map[string]*arming{}
	of := func(cve string) *arming {
		if byCVE[cve] == nil {
			byCVE[cve] = &arming{CVE: cve}
		}
		return byCVE[cve]
	}
	for _, n := range f.Nodes {
		if n.Kind != store.WebNode || n.Agent.Off {
			continue
		}
		for _, cve := range n.Agent.Armed {
			of(cve).Armed = append(of(cve).Armed, n.Name)
		}
		for _, cve := range n.Agent.Observing {
			of(cve).Observing = append(of(cve).Observing, n.Name)
		}
	}
	for _, cve := range slices.Backward(slices.Sorted(maps.Keys(byCVE))) {
		list = append(list, byCVE[cve])
	}
	return list
}
