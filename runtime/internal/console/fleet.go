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
	note(len(n.Status) > 0 && json.Unmarshal(n.Status, status) != nil, "Its status cannot be read.")
	note(!n.Up, "It does not answer: %s", n.Error)
	note(!n.SelfTest.Time.IsZero() && !n.SelfTest.Passed, "Its self-test failed: %s", n.SelfTest.Error)
	note(!n.CertificateEnd.IsZero() && time.Until(n.CertificateEnd) < certificateWarning,
		"Its certificate ends on %s: run site.yml.", n.CertificateEnd.UTC().Format(time.DateOnly))
	note(status.Pool.Idle < status.Pool.Target && status.Pool.LastError != "", "Its pool does not fill: %s", status.Pool.LastError)
	note(status.CRIUError != "", "CRIU does not work: %s", status.CRIUError)
	note(status.EventsDropped > 0, "It lost %d events: is its disk full?", status.EventsDropped)
	note(n.Rejected > 0, "%d of its events were damaged, or not its to report.", n.Rejected)
	note(n.Gaps > 0, "Its log dropped events %d times before the monitor had them.", n.Gaps)
	for _, host := range status.DecoyHosts {
		note(!host.Up, "It cannot reach %s: %s", host.Name, host.Error)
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
