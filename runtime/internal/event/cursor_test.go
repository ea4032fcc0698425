package event

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
)

func drain(t *testing.T, dir string, cursor *string) (ids []string, gap bool) {
	for {
		run, err := Read(dir, *cursor)
		if *cursor, gap = run.Cursor, gap || run.Gap; err != nil {
			t.Fatal(err)
		} else if len(run.Lines) == 0 {
			return ids, gap
		}
		for line := range bytes.Lines(run.Lines) {
			var e Event
			json.Unmarshal(line, &e)
			ids = append(ids, e.Event.ID)
		}
	}
}

func addSome(log *Log, count int) (ids []string) {
	for range count {
		e := New(Diverted)
		e.Source.IP, ids = "192.0.2.1", append(ids, e.Event.ID)
		log.Add(e)
	}
	log.Flush()
	return ids
}

func TestACursorGivesEachEventOnceThroughRotationAndErasure(t *testing.T) {
	dir, random, cursor := t.TempDir(), rand.New(rand.NewPCG(3, 4)), ""
	log, _ := OpenLog(dir, "web-1", 64<<10)
	for round := range 60 {
		want := addSome(log, random.IntN(200))
		if round%7 == 0 {
			log.Erase(func(e *Event) bool { return e.Source.IP != "" })
			if data, _ := os.ReadFile(generation(dir, 1)); bytes.Contains(data, []byte("192.0.2.1")) {
				t.Fatal("the address is still there")
			}
		}
		if have, gap := drain(t, dir, &cursor); gap || !slices.Equal(have, want) {
			t.Fatalf("round %d: %d events in place of %d, gap %v", round, len(have), len(want), gap)
		}
		if end, _ := End(dir); end != cursor {
			t.Fatalf("the end is %q, not %q", end, cursor)
		}
	}
	addSome(log, 1000)
	if have, gap := drain(t, dir, &cursor); !gap || len(have) == 0 {
		t.Error("an overrun log shows no gap")
	}
}

func TestQueuedEventsOutliveTheAgent(t *testing.T) {
	dir, run, cursor := t.TempDir(), t.TempDir(), ""
	killed, _ := OpenLog(dir, "web-1", 1<<20)
	killed.Recover(run)
	want := addSome(killed, 2)
	// One was written but not ticked off, and one was never written.
	logged, _ := os.ReadFile(generation(dir, 0))
	killed.journal.note(logged)
	killed.files.Lock()
	e := New(CommandRun)
	killed.Add(e)
	for range 2 {
		next, _ := OpenLog(dir, "web-1", 1<<20)
		next.Recover(run)
	}
	if have, _ := drain(t, dir, &cursor); !slices.Equal(have, append(want, e.Event.ID)) {
		t.Errorf("the log has %v after %v", have, want)
	}
}

func FuzzCursor(f *testing.F) {
	dir := f.TempDir()
	log, _ := OpenLog(dir, "web-1", 1<<20)
	addSome(log, 3)
	end, _ := End(dir)
	for _, seed := range []string{"", end, end[:17] + "-5", end[:17] + "7", end + "99999999999999", "x y"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, cursor string) {
		if run, err := Read(dir, cursor); err != nil || run.Cursor != end || len(run.Lines) > 0 && run.Lines[0] != '{' {
			t.Errorf("%q gives %q, %v", cursor, run.Cursor, err)
		}
	})
}
