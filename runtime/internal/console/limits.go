package console

import (
	"context"
	"maps"
	"net/http"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	maxLimited = 10_000
	turnWait   = 20 * time.Second
)

// limiter rations something for each of a bounded number of keys.
type limiter struct {
	rate  rate.Limit
	burst int

	mu    sync.Mutex
	byKey map[string]*rate.Limiter
}

func newLimiter(limit rate.Limit, burst int) *limiter {
	return &limiter{rate: limit, burst: burst, byKey: map[string]*rate.Limiter{}}
}

// take spends one of a key's allowance, if it has any. Calling refund gives it back.
func (l *limiter) take(key string) (refund func(), allowed bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	if l.byKey[key] == nil {
		if len(l.byKey) >= maxLimited {
			maps.DeleteFunc(l.byKey, func(_ string, own *rate.Limiter) bool { return own.TokensAt(now) >= float64(l.burst) })
		}
		if len(l.byKey) >= maxLimited {
			return nil, false
		}
		l.byKey[key] = rate.NewLimiter(l.rate, l.burst)
	}
	if l.byKey[key].TokensAt(now) < 1 {
		return nil, false
	}
	spent := l.byKey[key].ReserveN(now, 1)
	return func() { spent.CancelAt(now) }, true
}

// turn is a lock for which a request waits only so long.
type turn chan struct{}

func (t turn) take(ctx context.Context) error {
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(turnWait):
		return refusal{http.StatusServiceUnavailable, "the monitor is busy: try again"}
	}
}

func (t turn) done() { <-t }
