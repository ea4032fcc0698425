// Package decoy keeps a pool of warm, unprivileged LXC containers for clones to
// enter, and records from outside what happens in them. It needs root.
package decoy

import (
	"errors"
	"fmt"
	"path/filepath"

	"honeyfarm/internal/honeytoken"
)

// UID and GID are a clone's identity inside a decoy: www-data.
const (
	UID = 33
	GID = 33
)

// Config is the `decoy` key of the agent's configuration.
type Config struct {
	// PoolSize is the number of idle decoys to keep ready.
	PoolSize int `yaml:"pool_size"`
	// MaxDecoys bounds idle and taken decoys together.
	MaxDecoys int `yaml:"max_decoys"`
	// CreateRate is the most decoys started in a second.
	CreateRate int `yaml:"create_rate"`
	// Image holds the two read-only layers of a decoy's root, `site` over `base`.
	Image string `yaml:"image"`
	// Owner is the user that clones run as. It owns the decoys' user namespaces.
	Owner string `yaml:"owner"`
	// TokenKey makes and checks honeytokens. It is the same throughout a farm.
	TokenKey honeytoken.Key `yaml:"token_key"`

	// Limits of each decoy. Its files count towards its memory, and 100 percent is one CPU.
	MemoryMB   int `yaml:"memory_mb"`
	DiskMB     int `yaml:"disk_mb"`
	Processes  int `yaml:"processes"`
	CPUPercent int `yaml:"cpu_percent"`

	// TotalMemoryPercent is the share of the host's memory that all decoys together may use.
	TotalMemoryPercent int `yaml:"total_memory_percent"`
}

// DefaultConfig suits a web node.
func DefaultConfig() Config {
	return Config{
		PoolSize:           8,
		MaxDecoys:          500,
		CreateRate:         20,
		Image:              "/var/lib/honeyfarm-decoy",
		Owner:              "www-data",
		MemoryMB:           128,
		DiskMB:             32,
		Processes:          64,
		CPUPercent:         50,
		TotalMemoryPercent: 25,
	}
}

// Validate names every setting that is out of range. It does not look at the host.
func (c Config) Validate() error {
	var faults []error
	for _, s := range []struct {
		name             string
		value, low, high int
	}{
		{"max_decoys", c.MaxDecoys, 1, 1000},
		{"pool_size", c.PoolSize, 0, c.MaxDecoys},
		{"create_rate", c.CreateRate, 1, 100},
		{"memory_mb", c.MemoryMB, 32, 16384},
		// Files must not be able to take the memory that the decoy's init needs.
		{"disk_mb", c.DiskMB, 1, c.MemoryMB / 2},
		{"processes", c.Processes, 16, 4096},
		{"cpu_percent", c.CPUPercent, 1, 400},
		{"total_memory_percent", c.TotalMemoryPercent, 1, 90},
	} {
		if s.value < s.low || s.value > s.high {
			faults = append(faults, fmt.Errorf("decoy.%s is %d: use %d to %d", s.name, s.value, s.low, s.high))
		}
	}
	if !filepath.IsAbs(c.Image) {
		faults = append(faults, fmt.Errorf("decoy.image is %q: use an absolute path", c.Image))
	}
	if c.Owner == "" {
		faults = append(faults, errors.New("decoy.owner is empty: name the web server's user"))
	}
	return errors.Join(faults...)
}
