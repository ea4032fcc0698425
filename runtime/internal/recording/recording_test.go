package recording

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"honeyfarm/internal/event"
)

const sessionLimit = 256 << 10

func id(n int) string { return fmt.Sprintf("%016x", n) }

func begin(t *testing.T, store *Store, n int) *Recorder {
	recorder, err := store.Begin(Summary{ID: id(n), Source: "192.0.2.1", DecoyHost: "decoy-1", Started: time.Unix(int64(n), 0)})
	if err != nil {
		t.Fatal(err)
	}
	recorder.Event(event.New(event.Diverted))
	return recorder
}

func TestBytesComeBackExactly(t *testing.T) {
	dir := t.TempDir()
	store, _, _ := Open(dir, sessionLimit, 1<<20)
	recorder := begin(t, store, 1)
	data := []byte("\x00\xff\r\n")
	recorder.Traffic("c", In, data)
	data[0] = 'x' // the relay uses its buffer again
	recorder.End("timeout")
	entries, err := ReadEntries(dir, id(1))
	if err != nil || len(entries) != 2 || string(entries[1].Data) != "\x00\xff\r\n" {
		t.Error(entries, err)
	}
	if summary, _ := ReadSummary(dir, id(1)); summary.BytesIn != 4 || summary.Attacks != 1 || summary.EndReason != "timeout" || summary.Truncated {
		t.Error(summary)
	}
}

func TestASessionIsBoundedAndTrafficLeavesRoomForCommands(t *testing.T) {
	dir := t.TempDir()
	store, _, _ := Open(dir, sessionLimit, 1<<30)
	recorder := begin(t, store, 1)
	for range 100 {
		recorder.Traffic("c", Out, make([]byte, 32<<10))
	}
	recorder.Event(event.New(event.CommandRun))
	recorder.KeepFiles(func(files string) {
		os.Mkdir(files, 0o700)
		os.WriteFile(filepath.Join(files, "large"), make([]byte, sessionLimit), 0o600)
		os.WriteFile(filepath.Join(files, "small"), []byte("x"), 0o600)
	})
	recorder.End("timeout")
	entries, _ := ReadEntries(dir, id(1))
	summary, _ := ReadSummary(dir, id(1))
	files, _ := os.ReadDir(filepath.Join(dir, id(1), filesDir))
	if last := entries[len(entries)-1]; last.Event == nil || !summary.Truncated || summary.BytesOut != 100*32<<10 {
		t.Error(last.Kind, summary)
	}
	if size := sizeOf(dir); size > sessionLimit || len(files) != 1 || files[0].Name() != "small" {
		t.Error(size, files)
	}
}

func TestTheOldestEndedSessionsMakeRoomAcrossRestarts(t *testing.T) {
	const limit = 1 << 20
	dir := t.TempDir()
	for round := range 3 {
		store, unfinished, _ := Open(dir, sessionLimit, limit)
		if round == 0 {
			begin(t, store, 0)
		} else if len(unfinished) != 1 {
			t.Fatal("unfinished:", unfinished)
		}
		for n := range 20 {
			recorder := begin(t, store, 1+20*round+n)
			recorder.Traffic("c", In, make([]byte, 50<<10))
			recorder.End("timeout")
		}
	}
	left, _ := List(dir, "")
	if size := sizeOf(dir); size > limit || len(left) < 10 || left[0].ID != id(0) || left[1].ID != id(62-len(left)) {
		t.Errorf("%d bytes hold %v", size, left)
	}
}

func TestAnIDIsTakenUpOnlyByItsOwnSession(t *testing.T) {
	store, _, _ := Open(t.TempDir(), sessionLimit, 1<<20)
	begin(t, store, 1).End("agent-stopped")
	for _, other := range []Summary{{Source: "192.0.2.2", DecoyHost: "decoy-1"}, {Source: "192.0.2.1", DecoyHost: "decoy-2"}} {
		other.ID = id(1)
		if _, err := store.Begin(other); err == nil {
			t.Error("taken up by", other)
		}
	}
	if summary := begin(t, store, 1).Summary(); summary.Attacks != 2 || !summary.Ended.IsZero() {
		t.Error(summary)
	}
}

func TestOtherVersionsAndPathsAreRefused(t *testing.T) {
	dir := t.TempDir()
	os.Mkdir(filepath.Join(dir, id(1)), 0o700)
	os.WriteFile(filepath.Join(dir, id(1), summaryFile), []byte(`{"version":2}`), 0o600)
	if _, err := ReadSummary(dir, id(1)); err == nil || !strings.Contains(err.Error(), "format 2") {
		t.Error(err)
	}
	if _, err := ReadEntries(dir, "../"+id(1)); err != ErrNotFound {
		t.Error(err)
	}
}

func FuzzEntries(f *testing.F) {
	f.Add([]byte(`{"kind":"event"}` + "\n" + `{"kind":"in","da`))
	dir := f.TempDir()
	os.Mkdir(filepath.Join(dir, id(1)), 0o700)
	f.Fuzz(func(t *testing.T, damage []byte) {
		os.WriteFile(filepath.Join(dir, id(1), entriesFile), append(damage, "\n"+`{"kind":"in","data":"b2s="}`+"\n"...), 0o600)
		entries, err := ReadEntries(dir, id(1))
		if err != nil || !bytes.Equal(entries[len(entries)-1].Data, []byte("ok")) {
			t.Fatal(entries, err)
		}
	})
}
