package alert

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"honeyfarm/internal/event"
	"honeyfarm/internal/health"
	"honeyfarm/internal/store"
	"honeyfarm/internal/store/storetest"
)

const patience = 30 * time.Second

type bench struct {
	*testing.T
	store *store.Store
	dir   string
}

func newBench(t *testing.T) bench {
	t.Parallel()
	return bench{t, storetest.New(t), t.TempDir()}
}

func (b bench) start(format string, args ...any) (service *Service, stop func()) {
	ctx, cancel := context.WithCancel(b.Context())
	service, err := Open(ctx, settingsOf(b, format, args...), b.dir, b.store, func(context.Context) (health.Farm, error) { return health.Farm{}, nil })
	if err != nil {
		b.Fatal(err)
	}
	service.firstRetry = time.Millisecond
	var running sync.WaitGroup
	running.Go(func() { service.Run(ctx) })
	stop = func() { cancel(); running.Wait() }
	b.Cleanup(stop)
	return service, stop
}

func (b bench) add(action, ip string) string {
	e := storetest.Event(action, ip, "")
	storetest.Add(b, b.store, "web-1", e)
	return e.Event.ID
}

func (b bench) until(what string, holds func() bool) {
	b.Helper()
	for start := time.Now(); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > patience {
			b.Fatal("waited in vain for ", what)
		}
	}
}

func (b bench) next(from <-chan string, want string) {
	b.Helper()
	select {
	case got := <-from:
		if !strings.Contains(got, want) {
			b.Fatalf("got %q, want %q", got, want)
		}
	case <-time.After(patience):
		b.Fatal("waited in vain for ", want)
	}
}

// hook is a receiver that answers with status, and passes on the ids of what it takes.
func (b bench) hook(status *atomic.Int32) (string, <-chan string) {
	taken := make(chan string, 100)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := int(status.Load())
		w.Header().Set("Location", "/elsewhere")
		if r.URL.Path == "/elsewhere" {
			b.Error("a redirect was followed")
		} else if w.WriteHeader(answer); answer == http.StatusOK {
			taken <- r.Header.Get("Idempotency-Key")
		}
	}))
	b.Cleanup(server.Close)
	return server.URL, taken
}

func TestAWebhookGetsWhatItMissedEvenAfterARestart(t *testing.T) {
	b := newBench(t)
	var status atomic.Int32
	status.Store(http.StatusFound)
	url, taken := b.hook(&status)
	const settings = "outputs: [{type: webhook, url: '%s'}, {type: file, path: %s/all}]"
	b.add(event.HoneytokenUsed, "192.0.2.9") // before the output was there
	service, stop := b.start(settings, url, b.dir)
	first := b.add(event.HoneytokenUsed, "192.0.2.1")
	b.until("retries, and the other output", func() bool {
		progress := service.Progress(t.Context())
		return progress[0].Failed > maxRejections && progress[0].Backlog == 1 && progress[1].Sent == 1
	})
	stop()
	second := b.add(event.HoneytokenUsed, "192.0.2.2")
	status.Store(http.StatusOK)
	b.start(settings, url, b.dir)
	b.next(taken, first)
	b.next(taken, second)
	AddMute(b.dir, Mute{Source: netip.MustParsePrefix("192.0.2.3/32")}, time.Hour)
	b.add(event.HoneytokenUsed, "192.0.2.3")
	b.add(event.HoneytokenUsed, "192.0.2.1")
	b.next(taken, b.add(event.HoneytokenUsed, "192.0.2.4"))
}

func TestARejectedMessageBlocksNoOther(t *testing.T) {
	b := newBench(t)
	var status atomic.Int32
	status.Store(http.StatusBadRequest)
	url, taken := b.hook(&status)
	service, _ := b.start("outputs: [{type: webhook, url: '%s', send: events, threshold: medium}]", url)
	b.add(event.CommandRun, "192.0.2.1")
	b.until("the drop", func() bool { return service.Progress(t.Context())[0].Dropped == 1 })
	status.Store(http.StatusOK)
	b.add(event.Diverted, "192.0.2.1")
	b.next(taken, b.add(event.CommandRun, "192.0.2.1"))
}

func TestAFileHasEachEventOnceThoughACrashLosesTheCursor(t *testing.T) {
	b := newBench(t)
	path := filepath.Join(b.dir, "all")
	var early []byte
	for round := 1; round <= 2; round++ {
		service, stop := b.start("outputs: [{type: file, path: %s}]", path)
		state := service.outlets[0].statePath()
		if early == nil {
			early, _ = os.ReadFile(state)
		}
		last := b.add(event.Diverted, "192.0.2.1")
		var lines []byte
		b.until("the line", func() bool { lines, _ = os.ReadFile(path); return strings.Contains(string(lines), last) })
		if strings.Count(string(lines), "\n") != round {
			t.Fatalf("%s", lines)
		}
		stop()
		os.WriteFile(state, early, 0o600)
	}
	full := fileSink{path, 1}
	full.send(t.Context(), []message{notice(actionTest, "", time.Now(), 0, "")})
	if lines, _ := os.ReadFile(path); strings.Count(string(lines), "\n") != 1 || full.written() != 2 {
		t.Errorf("after rotation: %d, %s", full.written(), lines)
	}
}

func TestSyslogNoticesThatItsReceiverHungUp(t *testing.T) {
	b := newBench(t)
	listener, _ := net.Listen("tcp", "127.0.0.1:0")
	defer listener.Close()
	lines := make(chan string, 2)
	sink := &syslogSink{Output: Output{URL: "tcp://" + listener.Addr().String()}}
	for _, title := range []string{"first", "second"} {
		go func() {
			if conn, err := listener.Accept(); err == nil {
				line, _ := bufio.NewReader(conn).ReadString('\n')
				conn.Close()
				lines <- line
			}
		}()
		if _, err := sink.send(t.Context(), []message{notice(actionTest, "", time.Now(), 0, title)}); err != nil {
			t.Fatal(err)
		}
		b.next(lines, title)
		<-sink.ended
	}
}

func TestTLSIsVerifiedAndErrorsHoldNoSecret(t *testing.T) {
	b := newBench(t)
	got := make(chan string, 1)
	server := httptest.NewTLSServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { got <- r.Header.Get("Authorization") }))
	defer server.Close()
	listener, _ := tls.Listen("tcp", "127.0.0.1:0", server.TLS)
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			frame, _ := io.ReadAll(conn)
			if length, line, _ := strings.Cut(string(frame), " "); length == fmt.Sprint(len(line)) {
				got <- line
			}
			conn.Close()
		}
	}()
	ca := filepath.Join(b.dir, "ca.pem")
	os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600)
	for want, output := range map[string]Output{
		"Bearer SECRET": {Type: "slack", URL: server.URL + "/SECRET", Headers: map[string]string{"Authorization": "Bearer SECRET"}},
		"|test-alert|":  {Type: "syslog", URL: "tls://" + listener.Addr().String()},
	} {
		if err := output.test(t.Context()); err == nil || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("with an unknown CA: %v", err)
		}
		output.CAFile = ca
		if err := output.test(t.Context()); err != nil {
			t.Fatal(err)
		}
		b.next(got, want)
	}
}
