package disk

import (
	"sync"
	"time"
)

// delay outlasts a local diversion, which would otherwise share its cores with the write.
const delay = 10 * time.Millisecond

// Queue collects items and hands them on shortly afterwards, in order, one batch at a time.
type Queue[T any] struct {
	limit int
	write func([]T)

	writing sync.Mutex
	mu      sync.Mutex
	items   []T
}

// NewQueue makes a queue that holds at most limit items while write is busy.
func NewQueue[T any](limit int, write func([]T)) *Queue[T] {
	return &Queue[T]{limit: limit, write: write}
}

// Add queues an item and reports whether there was room. It never waits for the disk.
func (q *Queue[T]) Add(item T) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.items) >= q.limit {
		return false
	}
	if len(q.items) == 0 {
		time.AfterFunc(delay, q.Flush)
	}
	q.items = append(q.items, item)
	return true
}

// Flush returns once all that was added before has been written.
func (q *Queue[T]) Flush() {
	q.writing.Lock()
	defer q.writing.Unlock()
	q.mu.Lock()
	items := q.items
	q.items = nil
	q.mu.Unlock()
	if len(items) > 0 {
		q.write(items)
	}
}
