// Package config reads the agent's settings from a folder of YAML files.
package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"honeyfarm/internal/decoy"
)

// MaxTimeout is the longest that a session can last.
const MaxTimeout = 7 * 24 * time.Hour

// MaxWait is the longest that a clone can be told to wait.
const MaxWait = 10 * time.Second

// Paths says where the agent keeps things, below a root that is / outside tests.
type Paths struct{ Root, Config, PKI, Run, Log, Sessions, Code string }

// PathsUnder returns the paths below root.
func PathsUnder(root string) Paths {
	return Paths{
		Root:     root,
		Config:   filepath.Join(root, "etc/honeyfarm/conf.d"),
		PKI:      filepath.Join(root, "etc/honeyfarm/pki"),
		Run:      filepath.Join(root, "run/honeyfarm"),
		Log:      filepath.Join(root, "var/log/honeyfarm"),
		Sessions: filepath.Join(root, "var/lib/honeyfarm/sessions"),
		Code:     filepath.Join(root, "var/lib/honeyfarm/code"),
	}
}

// Config is all of the agent's settings. docs/command.md describes them.
type Config struct {
	CVEs           map[string]CVE `yaml:"cves"`
	Banners        []Banner       `yaml:"banners"`
	ExemptSources  []Network      `yaml:"exempt_sources"`
	NodeName       string         `yaml:"node_name"`
	ServerPrograms []string       `yaml:"server_programs"`
	SharedProxies  []Network      `yaml:"shared_proxies"`
	Budget         Budget         `yaml:"budget"`
	Limits         Limits         `yaml:"limits"`
	DecoyHosts     []DecoyHost    `yaml:"decoy_hosts"`
	Listen         string         `yaml:"listen"`
	KeepImages     string         `yaml:"keep_images"`
	Monitor        Monitor        `yaml:"monitor"`
	SelfTest       SelfTest       `yaml:"self_test"`
	Signatures     Signatures     `yaml:"signatures"`
	HeapGuard      HeapGuard      `yaml:"heap_guard"`
	Decoy          decoy.Config   `yaml:"decoy"`
}

// Budget rations forks: so many a second, and so many at once.
type Budget struct {
	NodeRate    uint32 `yaml:"node_rate"`
	NodeBurst   uint32 `yaml:"node_burst"`
	SourceRate  uint32 `yaml:"source_rate"`
	SourceBurst uint32 `yaml:"source_burst"`
}

// Limits bounds what attacks can cost a node.
type Limits struct {
	Sessions         int      `yaml:"sessions"`
	Connections      int      `yaml:"connections_per_session"`
	Idle             Duration `yaml:"idle"`
	LocalWait        Duration `yaml:"local_wait"`
	RemoteWait       Duration `yaml:"remote_wait"`
	SessionRecording Size     `yaml:"session_recording"`
	Recordings       Size     `yaml:"recordings"`
	EventLog         Size     `yaml:"event_log"`
	CodeCache        Size     `yaml:"code_cache"`
}

// DecoyHost is a machine that restores this node's clones.
type DecoyHost struct {
	// Name is the name in its certificate.
	Name    string `yaml:"name"`
	Address string `yaml:"address"`
}

// Default returns the settings of a node without any file: nothing is armed.
func Default() *Config {
	hostname, _ := os.Hostname()
	return &Config{
		NodeName:       hostname,
		ServerPrograms: []string{"nginx", "apache2", "lighttpd"},
		Budget:         Budget{NodeRate: 100, NodeBurst: 300, SourceRate: 20, SourceBurst: 100},
		Limits: Limits{
			Sessions: 1000, Connections: 32, Idle: Duration{time.Minute},
			LocalWait: Duration{75 * time.Millisecond}, RemoteWait: Duration{220 * time.Millisecond},
			SessionRecording: 16 << 20, Recordings: 1 << 30, EventLog: 256 << 20, CodeCache: 1 << 30,
		},
		Signatures: defaultSignatures(),
		HeapGuard:  DefaultHeapGuard(),
		Decoy:      decoy.DefaultConfig(),
	}
}

// Load reads every *.yml of dir in the order of their names. A later file overrides single settings.
func Load(dir string) (*Config, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !os.IsNotExist(err) {
		return nil, err
	}
	var files []string
	for _, entry := range entries {
		if name := entry.Name(); filepath.Ext(name) == ".yml" && name[0] != '.' {
			files = append(files, filepath.Join(dir, name))
		}
	}
	return LoadFiles(files...)
}

// LoadFiles reads these files over the defaults, and checks the result.
func LoadFiles(files ...string) (*Config, error) {
	config := Default()
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		if err := config.merge(data); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
	}
	if err := config.validate(); err != nil {
		return nil, err
	}
	return config, nil
}

func (c *Config) merge(data []byte) error {
	armed := c.CVEs
	if c.CVEs = nil; armed == nil {
		armed = map[string]CVE{}
	}
	if err := Decode(data, c); err != nil {
		return err
	}
	for id, cve := range c.CVEs {
		if cve.Timeout.Duration < time.Second || cve.Timeout.Duration > MaxTimeout {
			return fmt.Errorf("the timeout of %s is %v: give one from 1s to %v", id, cve.Timeout, MaxTimeout)
		}
		cve.Placement, cve.ExecutePlacement = cmp.Or(cve.Placement, Local), cmp.Or(cve.ExecutePlacement, Remote)
		armed[strings.ToUpper(strings.TrimSpace(id))] = cve
	}
	c.CVEs = armed
	return nil
}

func (c *Config) validate() error {
	var faults []error
	require := func(holds bool, format string, args ...any) {
		if !holds {
			faults = append(faults, fmt.Errorf(format, args...))
		}
	}
	budget, limits := c.Budget, c.Limits
	require(min(budget.NodeRate, budget.NodeBurst, budget.SourceRate, budget.SourceBurst) > 0,
		"a number under budget is 0: give 1 or more, or disarm the CVEs")
	require(min(limits.Sessions, limits.Connections) > 0, "limits.sessions and limits.connections_per_session must be 1 or more")
	require(limits.Idle.Duration >= time.Second, "limits.idle is %v: give 1s or more", limits.Idle)
	for _, wait := range []Duration{limits.LocalWait, limits.RemoteWait} {
		require(wait.Duration >= 10*time.Millisecond && wait.Duration <= MaxWait,
			"a wait of %v under limits is not from 10ms to 10s: a bare number is seconds", wait)
	}
	require(min(limits.SessionRecording, limits.EventLog, limits.CodeCache) >= 64<<10,
		"limits.session_recording, event_log and code_cache must be 64KiB or more")
	require(limits.Recordings >= limits.SessionRecording, "limits.recordings is below limits.session_recording: raise it")
	names := map[string]bool{}
	for _, host := range c.DecoyHosts {
		_, _, err := net.SplitHostPort(host.Address)
		require(err == nil, "decoy host %q has the address %q: write host:port", host.Name, host.Address)
		require(host.Name != "" && !names[host.Name], "decoy host %q needs a name of its own, as in its certificate", host.Address)
		names[host.Name] = true
	}
	_, _, err := net.SplitHostPort(c.Listen)
	require(c.Listen == "" || err == nil, "listen is %q: write address:port", c.Listen)
	require(c.KeepImages == "" || filepath.IsAbs(c.KeepImages), "keep_images is %q: give an absolute path", c.KeepImages)
	return errors.Join(append(faults, c.validateRules(), c.Monitor.validate(), c.Signatures.validate(), c.HeapGuard.validate(), c.Decoy.Validate())...)
}

// Proxies returns the shared proxies.
func (c *Config) Proxies() []netip.Prefix { return prefixes(c.SharedProxies) }

// Decode reads YAML, which may be empty, and refuses keys that it does not know.
func Decode(data []byte, into any) error {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	if err := decoder.Decode(into); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}
