package decoy

import (
	"sync"
	"time"

	"honeyfarm/internal/decoy/seccomp"
	"honeyfarm/internal/decoy/sink"
)

// Kind says what an Observation is of.
type Kind string

// The kinds of Observation.
const (
	KindCommand    Kind = "command"    // Path, Args, Cwd
	KindDNS        Kind = "dns"        // Name, Protocol, Address
	KindConnection Kind = "connection" // Protocol, Address, Data; Name, Method and URL where known
	KindLimit      Kind = "limit"      // Name is "commands" or "network": no more of these follow
)

// An Observation is one thing done inside a decoy. All its text is the attacker's.
type Observation struct {
	Time      time.Time `json:"time"`
	Kind      Kind      `json:"kind"`
	Path      string    `json:"path,omitempty"`
	Args      []string  `json:"args,omitempty"`
	Cwd       string    `json:"cwd,omitempty"`
	Name      string    `json:"name,omitempty"`
	Protocol  string    `json:"protocol,omitempty"`
	Address   string    `json:"address,omitempty"`
	Method    string    `json:"method,omitempty"`
	URL       string    `json:"url,omitempty"`
	Data      []byte    `json:"data,omitempty"`
	Truncated bool      `json:"truncated,omitempty"`
}

// A decoy has one allowance for commands and one for the network, in bytes.
const (
	allowance       = 2 << 20
	observationCost = 128
)

func (o Observation) cost() int {
	n := observationCost + len(o.Path) + len(o.Cwd) + len(o.Name) + len(o.Method) + len(o.URL) + len(o.Data)
	for _, arg := range o.Args {
		n += len(arg) + 3
	}
	return n
}

// A recorder passes on one decoy's observations until their allowance is spent.
type recorder struct {
	mu                sync.Mutex
	receive           func(Observation)
	commands, network int // bytes spent
}

func (r *recorder) sendTo(receive func(Observation)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.receive = receive
}

// command records a command and says whether it may run: one that is not recorded may not.
func (r *recorder) command(c seccomp.Command) bool {
	return r.record(&r.commands, "commands", Observation{Kind: KindCommand, Path: c.Path, Args: c.Args, Cwd: c.Cwd, Truncated: c.Truncated})
}

func (r *recorder) attempt(a sink.Attempt) {
	kind := KindConnection
	if a.Lookup {
		kind = KindDNS
	}
	r.record(&r.network, "network", Observation{
		Kind: kind, Name: a.Name, Protocol: a.Protocol, Address: a.Address.String(),
		Method: a.Method, URL: a.URL, Data: a.Data, Truncated: a.Truncated,
	})
}

func (r *recorder) record(spent *int, name string, o Observation) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if *spent > allowance {
		return false
	}
	if *spent += o.cost(); *spent > allowance {
		o = Observation{Kind: KindLimit, Name: name}
	}
	if r.receive != nil {
		o.Time = time.Now()
		r.receive(o)
	}
	return o.Kind != KindLimit
}
