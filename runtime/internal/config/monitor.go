package config

import (
	"fmt"
	"net"
)

// Monitor says where the agent answers the monitor, and which.
type Monitor struct {
	Listen string `yaml:"listen"`
	// Names are those in the monitors' certificates.
	Names []string `yaml:"names"`
}

func (m Monitor) validate() error {
	if _, _, err := net.SplitHostPort(m.Listen); m.Listen != "" && (err != nil || len(m.Names) == 0) {
		return fmt.Errorf("monitor.listen is %q: write address:port, and list the monitor under monitor.names", m.Listen)
	}
	return nil
}

// SelfTest says how to make this node's server divert.
type SelfTest struct {
	HTTPPort  uint16  `yaml:"http_port"`
	HTTPSPort uint16  `yaml:"https_port"`
	Probes    []Probe `yaml:"probes"`
}

// Probe is a harmless request that trips a check.
type Probe struct {
	CVE string `yaml:"cve"`
	// Request has one character for each byte.
	Request  string `yaml:"request"`
	Executes bool   `yaml:"executes"`
	// Status is that of a decoy's answer, or 0 if it gives none.
	Status int `yaml:"status"`
}
