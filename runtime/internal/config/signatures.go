package config

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Signatures says what a web node learns from attacks.
type Signatures struct {
	Mode   SignatureMode `yaml:"mode"`
	Expiry Duration      `yaml:"expiry"`
	// MinRequests is how many ordinary requests a node must have sampled before its signatures may block.
	MinRequests      uint64 `yaml:"min_requests"`
	SamplesPerSecond uint64 `yaml:"samples_per_second"`
}

// SignatureMode says what comes of a signature that has passed its checks.
type SignatureMode string

// The modes.
const (
	SignaturesOff     SignatureMode = "off"
	SignaturesObserve SignatureMode = "observe"
	SignaturesApprove SignatureMode = "approve"
	SignaturesBlock   SignatureMode = "block"
)

// UnmarshalText reads a mode. YAML 1.1 turns a bare off into false.
func (m *SignatureMode) UnmarshalText(text []byte) error {
	if *m = SignatureMode(strings.ToLower(strings.TrimSpace(string(text)))); *m == "false" {
		*m = SignaturesOff
	}
	if !slices.Contains([]SignatureMode{SignaturesOff, SignaturesObserve, SignaturesApprove, SignaturesBlock}, *m) {
		return fmt.Errorf("%q is no mode for signatures: write observe, approve, block or off", text)
	}
	return nil
}

func defaultSignatures() Signatures {
	return Signatures{Mode: SignaturesOff, Expiry: Duration{30 * 24 * time.Hour}, MinRequests: 1000, SamplesPerSecond: 10}
}

func (s Signatures) validate() error {
	switch {
	case s.Expiry.Duration < time.Second || s.Expiry.Duration > 366*24*time.Hour:
		return fmt.Errorf("signatures.expiry is %v: give one from 1s to a year", s.Expiry)
	case s.MinRequests < 100:
		return fmt.Errorf("signatures.min_requests is %d: give 100 or more", s.MinRequests)
	case s.SamplesPerSecond < 1 || s.SamplesPerSecond > 10000:
		return fmt.Errorf("signatures.samples_per_second is %d: give 1 to 10000", s.SamplesPerSecond)
	}
	return nil
}
