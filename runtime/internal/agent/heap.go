package agent

import (
	"context"
	"net"

	"honeyfarm/internal/call"
	"honeyfarm/internal/heap"
)

// InstallHeapPatches is the call that takes patches which were made offline.
const InstallHeapPatches = "install-heap-patches"

const maxHeapReports = 256

// openHeapGuard hears of overflows until the listener is closed. The guard follows the rules once it is configured.
func (a *Agent) openHeapGuard() (listener net.Listener, err error) {
	if a.heap, listener, err = heap.Open(heap.Folder(a.paths), a.learned, a.log.Add); err != nil {
		return nil, err
	}
	call.Handle(a.calls.mux, InstallHeapPatches, func(_ context.Context, patches []heap.Patch) (any, error) {
		defer a.learned.Flush()
		return nil, a.heap.Install(patches)
	})
	return listener, nil
}

func (a *Agent) serveHeapGuard(ctx context.Context, listener net.Listener) {
	go a.heap.Follow(ctx)
	accept(listener, maxHeapReports, func(conn net.Conn) {
		report("an overflow got no patch", a.heap.Hear(conn.(*net.UnixConn)))
	})
}
