package agent

import (
	"slices"
	"sync"
	"time"

	"honeyfarm/internal/config"
)

// LatencyBounds are the upper ends of a Latency's buckets, in seconds.
var LatencyBounds = [...]float64{.001, .002, .005, .01, .025, .05, .1, .25, 1}

// Latency tallies the time from a clone's call until it was in its decoy.
type Latency struct {
	// Buckets has a count for each of LatencyBounds, and one for all that took longer.
	Buckets [len(LatencyBounds) + 1]uint64 `json:"buckets"`
	Seconds float64                        `json:"seconds"`
}

// Latencies has a tally for each placement.
type Latencies struct {
	Local  Latency `json:"local"`
	Remote Latency `json:"remote"`
}

type stopwatch struct {
	mu sync.Mutex
	Latencies
}

func (s *stopwatch) add(placement config.Placement, took time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	tally := &s.Local
	if placement == config.Remote {
		tally = &s.Remote
	}
	bucket, _ := slices.BinarySearch(LatencyBounds[:], took.Seconds())
	tally.Buckets[bucket]++
	tally.Seconds += took.Seconds()
}

func (s *stopwatch) read() Latencies {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.Latencies
}
