// Package thread runs code that changes its thread's namespaces.
package thread

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// Disposable runs f on a thread that ends with it, so that no other goroutine
// ever finds itself in a namespace that f entered. Programs that f starts
// inherit those namespaces.
func Disposable(f func() error) error {
	result := make(chan error, 1)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() != unix.Getpid() {
			result <- f()
			return
		}
		// The main thread never ends, and /proc/self shows its namespaces.
		// Holding it makes the next attempt land on another.
		defer runtime.UnlockOSThread()
		result <- Disposable(f)
	}()
	return <-result
}
