package alert

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"honeyfarm/internal/disk"
)

const (
	// batchSize is how many events an output holds in memory.
	batchSize = 256
	// turnLength is how long an output sends before it looks for more severe news.
	turnLength = 500 * time.Millisecond
	// judgeEvery is how often health is checked, and how long a count may stay unsaved.
	judgeEvery = time.Second
	firstRetry = time.Second
	lastRetry  = time.Minute
	// maxBusy bounds what a receiver's Retry-After can ask for.
	maxBusy = 15 * time.Minute
	// maxRejections is how often a message is offered to a receiver that calls it bad. Those behind it wait that long.
	maxRejections = 3
)

// outlet runs one output. Each reads the store at its own pace, so one that is down holds up no other.
type outlet struct {
	Output
	triage
	service *Service
	sink    sink
	// stream has the events that were read for an output of Events. Only the store keeps them over a restart.
	stream []message
	// read is the last event that was read. The cursor catches up with it when the stream is empty.
	read int64

	judged, retry time.Time
	backoff       time.Duration
	// rejections are those of the message with the id rejectedID. A more severe one can overtake it.
	rejections int
	rejectedID string
	lastFault  map[string]string

	sent, failed, dropped atomic.Uint64
	waiting, cursor       atomic.Int64
	failing               atomic.Bool
}

func (o *outlet) statePath() string { return filepath.Join(o.service.dir, "output-"+o.Name+".json") }

// resume takes up the saved state. A new output starts with the events that come after it.
func (o *outlet) resume(newest int64) {
	o.triage = newTriage(o.service.settings, o.Output, newest)
	data, err := os.ReadFile(o.statePath())
	var saved state
	if err == nil {
		err = json.Unmarshal(data, &saved)
	}
	if err == nil && (saved.Version != stateVersion || saved.Told == nil || saved.Faults == nil) {
		err = errors.New("it is of another version")
	}
	if err == nil {
		o.state = saved
		if file, isFile := o.sink.(fileSink); isFile && o.Send == Events {
			o.Cursor = max(o.Cursor, file.written())
		}
		// The store is older than the cursor once a backup has been restored.
		o.Cursor = min(o.Cursor, newest)
	} else if !errors.Is(err, fs.ErrNotExist) {
		o.report("its saved state is unusable, so it starts anew", err)
	}
	o.read = o.Cursor
	o.save()
}

// save goes on after an error: a full disk must not stop alerts.
func (o *outlet) save() {
	if !o.unsaved {
		return
	}
	data, err := json.Marshal(o.state)
	if err == nil {
		err = disk.Replace(o.statePath(), data, 0o600, -1)
	}
	o.unsaved = err != nil
	o.report("its state was not saved", err)
}

// report logs an error, unless it was also the last of its kind.
func (o *outlet) report(what string, err error) {
	if err == nil {
		delete(o.lastFault, what)
	} else if o.lastFault[what] != err.Error() {
		o.lastFault[what] = err.Error()
		slog.Warn("an output has a fault: "+what, "output", o.Name, "error", err)
	}
}

func (o *outlet) run(ctx context.Context) {
	defer o.sink.close()
	defer o.save()
	for ctx.Err() == nil {
		changed := o.service.store.Changed()
		if o.turn(ctx) {
			continue
		}
		wait := judgeEvery
		if retry := time.Until(o.retry); retry > 0 {
			wait = min(wait, retry)
		}
		select {
		case <-changed:
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
}

// turn reads, decides and sends for a moment. It reports whether more is ready.
func (o *outlet) turn(ctx context.Context) bool {
	now, queued := time.Now(), len(o.Waiting)
	more := o.take(ctx, now)
	due := now.Sub(o.judged) >= judgeEvery
	if due {
		o.judged = now
		farm, err := o.service.farm(ctx)
		if err == nil {
			o.watch(farm, o.mutes(), now)
		}
		o.tick(farm.Monitor, now)
	}
	// Saved before it is sent, a digest or notice has the same id if a crash has it sent twice.
	if due || len(o.Waiting) != queued {
		o.save()
	}
	for len(o.Waiting)+len(o.stream) > 0 && time.Now().After(o.retry) && ctx.Err() == nil {
		o.deliver(ctx)
		if time.Since(now) > turnLength {
			more = true
			break
		}
	}
	if len(o.stream) == 0 {
		o.advance(o.read)
	}
	o.waiting.Store(int64(len(o.Waiting)))
	o.cursor.Store(o.Cursor)
	return more
}

func (o *outlet) advance(cursor int64) {
	o.unsaved = o.unsaved || cursor != o.Cursor
	o.Cursor = cursor
}

// mutes is empty for an output of Events: a record must have no gaps.
func (o *outlet) mutes() Mutes {
	if o.Send == Events {
		return nil
	}
	mutes, err := ReadMutes(o.service.dir)
	o.report("nothing is muted", err)
	return mutes
}

// take reads a batch of events, and reports whether there were any.
func (o *outlet) take(ctx context.Context, now time.Time) bool {
	if len(o.stream) > 0 {
		return false
	}
	batch, err := o.service.store.After(ctx, o.read, batchSize)
	if ctx.Err() == nil {
		o.report("events were not read", err)
	}
	if len(batch) == 0 {
		return false
	}
	mutes := o.mutes()
	for _, stored := range batch {
		o.read = stored.Seq
		if o.Send == Alerts && !mutes.coverEvent(stored.Event, now) {
			o.consider(stored, now)
		} else if o.Send == Events && stored.Severity >= o.threshold {
			o.stream = append(o.stream, ofEvent(stored.Event, stored.Severity, stored.Seq))
		}
	}
	if len(o.stream) == 0 {
		o.advance(o.read)
	}
	return true
}

// deliver makes one try. After a failure it sets the time of the next.
func (o *outlet) deliver(ctx context.Context) {
	queue := &o.Waiting
	if len(o.Waiting) == 0 {
		queue = &o.stream
	}
	count, err := o.sink.send(ctx, *queue)
	if err != nil && ctx.Err() != nil {
		return
	}
	o.report("a message was not delivered", err)
	o.failing.Store(err != nil)
	o.sent.Add(uint64(count))
	if err != nil {
		o.failed.Add(1)
		if id := (*queue)[0].Event.Event.ID; id != o.rejectedID {
			o.rejectedID, o.rejections = id, 0
		}
		if _, bad := errors.AsType[rejected](err); bad {
			o.rejections++
		}
		if o.rejections < maxRejections {
			o.backoff = min(max(2*o.backoff, o.service.firstRetry), lastRetry)
			asked, _ := errors.AsType[busy](err)
			o.retry = time.Now().Add(max(o.backoff, min(asked.wait, maxBusy)))
			return
		}
		slog.Error("an output rejects a message, which is dropped", "output", o.Name, "id", o.rejectedID)
		o.dropped.Add(1)
		count = 1
	}
	last := (*queue)[count-1]
	*queue, o.backoff, o.rejections = (*queue)[count:], 0, 0
	if queue == &o.stream {
		o.advance(last.Sequence)
	} else {
		o.unsaved = true
		o.save()
	}
}
