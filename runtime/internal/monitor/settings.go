package monitor

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"time"

	"honeyfarm/internal/config"
	"honeyfarm/internal/severity"
	"honeyfarm/internal/store"
)

// Paths says where the monitor keeps things, below a root that is / outside tests.
type Paths struct{ Config, PKI, State, Log, Run string }

// PathsUnder returns the paths below root.
func PathsUnder(root string) Paths {
	return Paths{
		Config: filepath.Join(root, "etc/honeyfarm/monitor"),
		PKI:    filepath.Join(root, "etc/honeyfarm/monitor/pki"),
		State:  filepath.Join(root, "var/lib/honeyfarm-monitor"),
		Log:    filepath.Join(root, "var/log/honeyfarm-monitor"),
		Run:    filepath.Join(root, "run/honeyfarm-monitor"),
	}
}

func (p Paths) store() string  { return filepath.Join(p.State, "monitor.db") }
func (p Paths) socket() string { return filepath.Join(p.Run, "calls.sock") }

// Settings are those of monitor.yml. docs/monitor.md describes them.
type Settings struct {
	Nodes            []Node           `yaml:"nodes"`
	MaxAge           config.Duration  `yaml:"max_age"`
	MaxSize          config.Size      `yaml:"max_size"`
	SelfTestEvery    config.Duration  `yaml:"self_test_every"`
	InternalNetworks []config.Network `yaml:"internal_networks"`
}

// Node is a machine to collect from.
type Node struct {
	// Name and Kind are those in its certificate.
	Name    string     `yaml:"name"`
	Kind    store.Kind `yaml:"kind"`
	Address string     `yaml:"address"`
}

// ReadSettings reads the file NAME.yml over the defaults in settings. It need not exist.
func ReadSettings(paths Paths, name string, settings any) error {
	err := readYAML(filepath.Join(paths.Config, name+".yml"), settings)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func readYAML(path string, into any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := config.Decode(data, into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// LoadSettings reads and checks a monitor.yml.
func LoadSettings(path string) (Settings, error) {
	s := Settings{
		MaxAge: config.Duration{Duration: store.DefaultLimits.Age}, MaxSize: config.Size(store.DefaultLimits.Size),
		SelfTestEvery: config.Duration{Duration: 15 * time.Minute},
	}
	if err := readYAML(path, &s); err != nil {
		return s, err
	}
	var faults []error
	require := func(holds bool, format string, args ...any) {
		if !holds {
			faults = append(faults, fmt.Errorf(format, args...))
		}
	}
	require(s.MaxAge.Duration >= time.Hour, "max_age is %v: give 1h or more", s.MaxAge)
	require(s.MaxSize >= 16<<20, "max_size is %d bytes: give 16MiB or more", s.MaxSize)
	require(s.SelfTestEvery.Duration == 0 || s.SelfTestEvery.Duration >= time.Second, "self_test_every is %v: give 1s or more, or 0 for never", s.SelfTestEvery)
	names := map[string]bool{}
	for _, node := range s.Nodes {
		_, _, err := net.SplitHostPort(node.Address)
		require(err == nil, "node %q has the address %q: write host:port", node.Name, node.Address)
		require(node.Name != "" && !names[node.Name], "node %q needs a name of its own, as in its certificate", node.Address)
		require(node.Kind == store.WebNode || node.Kind == store.DecoyHost, "node %q is of kind %q: write web-node or decoy-host", node.Name, node.Kind)
		names[node.Name] = true
	}
	return s, errors.Join(faults...)
}

// limits gives all decoy hosts together a quarter of the space.
func (s Settings) limits() store.Limits {
	var hosts int64
	for _, node := range s.Nodes {
		if node.Kind == store.DecoyHost {
			hosts++
		}
	}
	return store.Limits{Age: s.MaxAge.Duration, Size: int64(s.MaxSize), DecoyHostSize: int64(s.MaxSize) / 4 / max(hosts, 1)}
}

// Rules says which networks are the operator's own.
func (s Settings) Rules() (rules severity.Rules) {
	if s.InternalNetworks != nil {
		rules.Internal = []netip.Prefix{}
	}
	for _, network := range s.InternalNetworks {
		rules.Internal = append(rules.Internal, network.Prefix)
	}
	return rules
}
