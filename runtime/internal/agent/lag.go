package agent

import (
	"context"
	"time"

	"honeyfarm/internal/lag"
)

const checkLagEvery = 30 * time.Second

// watchLag keeps the report that the status carries current, until ctx ends.
func (a *Agent) watchLag(ctx context.Context) {
	checker := lag.Checker{Root: a.paths.Root}
	for {
		// The report names what could not be checked.
		found, _ := checker.Check(len(a.config.Load().CVEs) > 0)
		a.lag.Store(&found)
		select {
		case <-time.After(checkLagEvery):
		case <-ctx.Done():
			return
		}
	}
}
