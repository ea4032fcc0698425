package config

import (
	"errors"
	"fmt"
	"math/bits"
	"time"
)

// The least and the most padding that a heap patch can have.
const (
	MinPadding = 4 << 10
	MaxPadding = 256 << 10
)

// HeapGuard says how the preloaded allocator watches buffers, and what becomes of its patches.
type HeapGuard struct {
	Enabled bool `yaml:"enabled"`
	// Sampling is the share of buffers that get a guard page of their own.
	Sampling   float64  `yaml:"sampling"`
	MaxPadding Size     `yaml:"max_padding"`
	Lifetime   Duration `yaml:"lifetime"`
	// NeedsApproval keeps a patch on the nodes that found it until an operator approves.
	NeedsApproval bool `yaml:"needs_approval"`
	// Users may report overflows, as root and the server's user may.
	Users []string `yaml:"users"`
}

// DefaultHeapGuard is off.
func DefaultHeapGuard() HeapGuard {
	return HeapGuard{Sampling: 0.05, MaxPadding: MaxPadding, Lifetime: Duration{30 * 24 * time.Hour}}
}

func (h HeapGuard) validate() (fault error) {
	if !(h.Sampling >= 0 && h.Sampling <= 1) {
		fault = fmt.Errorf("heap_guard.sampling is %v: give a share from 0 to 1", h.Sampling)
	}
	if h.MaxPadding < MinPadding || h.MaxPadding > MaxPadding || bits.OnesCount64(uint64(h.MaxPadding)) != 1 {
		fault = errors.Join(fault, fmt.Errorf("heap_guard.max_padding is %d: give a power of two from 4KiB to 256KiB", h.MaxPadding))
	}
	if h.Lifetime.Duration < time.Second {
		fault = errors.Join(fault, fmt.Errorf("heap_guard.lifetime is %v: give 1s or more", h.Lifetime))
	}
	return fault
}
