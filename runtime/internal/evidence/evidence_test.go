package evidence

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"honeyfarm/internal/event"
	"honeyfarm/internal/recording"
)

const secret = "hunter2hunter2"

func zipped(data []byte) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	w.Write(data)
	w.Close()
	return out.String()
}

var (
	sent = "POST /a/%%32%65?token=" + secret + " HTTP/1.1\r\nHost: a\r\nno colon\r\nContent-Length: 23\r\n\r\npassword=" + secret +
		"HEAD / HTTP/1.1\r\n\r\n" +
		"PUT /b HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n4\r\npass\r\nf\r\n=" + secret + "\r\n0\r\n\r\n" +
		"GET /c HTTP/1.1\r\nUser-Agent: \x1b[2J\xff\xc2\x9b\r\n\r\n"
	packed   = zipped([]byte("DB_PASSWORD=" + secret))
	answered = "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok" +
		"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n" +
		fmt.Sprintf("HTTP/1.1 201 Created\r\nContent-Encoding: gzip\r\nContent-Length: %d\r\n\r\n%s", len(packed), packed) +
		"HTTP/1.0 404 Not Found\r\n\r\n\xffrest"
)

// record cuts two streams into entries at random places.
func record(in, out string, seed uint64) (entries []recording.Entry) {
	random, at := rand.New(rand.NewPCG(seed, 0)), time.Unix(1_800_000_000, 0)
	for _, way := range [][2]string{{recording.In, in}, {recording.Out, out}} {
		for rest := way[1]; rest != ""; {
			size := min(len(rest), 1+random.IntN(40+len(way[1])/100))
			at = at.Add(time.Millisecond)
			entries = append(entries, recording.Entry{Time: at, Kind: way[0], Connection: "c", Data: []byte(rest[:size])})
			rest = rest[size:]
		}
	}
	return entries
}

func joined(entries []recording.Entry) (all string) {
	for _, entry := range entries {
		all += string(entry.Data)
	}
	return all
}

func TestMessagesAreFoundAndMaskedHoweverTheyWereCut(t *testing.T) {
	stars := strings.Repeat("*", len(secret))
	for seed := range uint64(50) {
		story := Read("id", record(sent, answered, seed), false)
		var got []string
		for _, x := range story.Exchanges {
			got = append(got, fmt.Sprintf("%s|%s|%d|%s", x.Request.Line(), x.Request.Body, x.Response.Status(), x.Response.Body))
		}
		want := []string{
			"POST /a/%%32%65?token=" + stars + " HTTP/1.1|password=" + stars + "|200|ok",
			"HEAD / HTTP/1.1||200|",
			"PUT /b HTTP/1.1|pass=" + stars + "|201|DB_PASSWORD=" + stars,
			"GET /c HTTP/1.1||404|\xffrest",
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %q", got)
		}
		if raw := joined(story.Entries); strings.Contains(raw, secret) || strings.Contains(raw, packed) || len(raw) != len(sent+answered) {
			t.Fatalf("the recording is %q", raw)
		}
		if raw := joined(Read("id", record(sent, answered, seed), true).Entries); raw != sent+answered {
			t.Fatalf("revealed, the recording is %q", raw)
		}
	}
}

func TestABombIsCutShort(t *testing.T) {
	bomb := zipped(make([]byte, maxInflated))
	answer := fmt.Sprintf("HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: %d\r\n\r\n%s", len(bomb), bomb)
	total := 0
	for _, x := range Read("id", record("", strings.Repeat(answer, 100), 1), true).Exchanges {
		total += len(x.Response.Body)
	}
	if total < maxInflated || total > 2*maxInflated {
		t.Errorf("the bodies take %d bytes", total)
	}
}

func TestABombHidesNoCredentialFromTheMask(t *testing.T) {
	var answers string
	secret := zipped([]byte("password=hunter2"))
	for _, body := range []string{zipped(make([]byte, maxInflated)), secret} {
		answers += fmt.Sprintf("HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
	}
	entries := record("", answers, 1)
	exchanges := Read("id", entries, false).Exchanges
	if last := exchanges[len(exchanges)-1].Response; string(last.Body) != strings.Repeat("*", len(secret)) {
		t.Errorf("the body is %q", last.Body)
	}
}

func unpack(t *testing.T, reveal bool) (members fs.FS, script string) {
	content := "#!/bin/sh\nTOKEN=" + secret + "\n"
	script = fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
	entries := record(sent, answered, 1)
	for _, sum := range []string{script, script, "../../forged"} {
		e := event.New(event.FileLeft)
		e.File.Path, e.File.Hash.SHA256 = "/tmp/\x1b]0;a\a", sum
		entries = append(entries, recording.Entry{Time: e.Timestamp, Kind: recording.Event, Event: e})
	}
	var out bytes.Buffer
	origin := Origin{Summary: 1, By: "ann", File: func(string) ([]byte, error) { return []byte(content), nil }}
	if err := Read("id", entries, reveal).WriteBundle(&out, origin); err != nil {
		t.Fatal(err)
	}
	archive, err := zip.NewReader(bytes.NewReader(out.Bytes()), int64(out.Len()))
	if err != nil || len(archive.File) != 8 {
		t.Fatal(err, len(archive.File))
	}
	members, _ = fs.Sub(archive, "honeyfarm-id")
	return members, script
}

func TestABundleMatchesItsSums(t *testing.T) {
	for reveal, suffix := range map[bool]string{true: "", false: ".masked"} {
		members, script := unpack(t, reveal)
		sums, _ := fs.ReadFile(members, "SHA256SUMS")
		var all []byte
		for line := range strings.Lines(string(sums)) {
			sum, path, _ := strings.Cut(strings.TrimSpace(line), "  ")
			data, err := fs.ReadFile(members, path)
			if err != nil || fmt.Sprintf("%x", sha256.Sum256(data)) != sum {
				t.Errorf("%s does not match: %v", path, err)
			}
			all = append(all, data...)
		}
		if bytes.Count(sums, []byte("\n")) != 7 || !bytes.Contains(sums, []byte("files/"+script+suffix+"\n")) {
			t.Errorf("the sums are %s", sums)
		}
		if bytes.Contains(all, []byte(secret)) != reveal || !bytes.Contains(all, []byte(`"missing_files":["../../forged"]`)) {
			t.Errorf("with reveal %v, the bundle holds %s", reveal, all)
		}
	}
}

func TestTheArchiveHasEachExchange(t *testing.T) {
	members, _ := unpack(t, true)
	data, _ := fs.ReadFile(members, "session.har")
	var har struct {
		Log struct {
			Entries []struct {
				Request struct {
					Method, URL string
					PostData    struct{ Text string }
				}
				Response struct {
					Status  int
					Content struct{ Text, Encoding string }
				}
			}
		}
	}
	if err := json.Unmarshal(data, &har); err != nil {
		t.Fatal(err)
	}
	want := "[{{POST http://a/a/%%32%65?token=S {password=S}} {200 {ok }}} {{HEAD http://unknown.invalid/ {}} {200 { }}} " +
		"{{PUT http://unknown.invalid/b {pass=S}} {201 {DB_PASSWORD=S }}} {{GET http://unknown.invalid/c {}} {404 {/3Jlc3Q= base64}}}]"
	if got := strings.ReplaceAll(fmt.Sprint(har.Log.Entries), secret, "S"); got != want {
		t.Errorf("got %s", got)
	}
}

var (
	ownCodes = regexp.MustCompile("\x1b\\[(0|1|2|33|36)m|\r\n|\t")
	controls = regexp.MustCompile(`\p{C}`)
)

func checkCast(t *testing.T, cast []byte) (screen string) {
	for line := range bytes.Lines(cast[bytes.IndexByte(cast, '\n')+1:]) {
		var frame [3]any
		if err := json.Unmarshal(line, &frame); err != nil || frame[1] != "o" {
			t.Fatal(err, frame)
		}
		screen += frame[2].(string)
	}
	if found := controls.FindString(ownCodes.ReplaceAllString(screen, "")); found != "" {
		t.Fatalf("%q reaches the terminal", found)
	}
	return screen
}

func TestACastKeepsEscapesFromTheTerminal(t *testing.T) {
	members, _ := unpack(t, true)
	cast, _ := fs.ReadFile(members, "session.cast")
	if screen := checkCast(t, cast); !strings.Contains(screen, `\x1b[2J\xff\u009b`) || !strings.Contains(screen, `/tmp/\x1b]0;a\a`) {
		t.Errorf("the screen is %q", screen)
	}
}

func FuzzRead(f *testing.F) {
	for end := 0; end < len(sent); end += 3 {
		f.Add(sent[:end], answered[:min(end, len(answered))])
	}
	f.Fuzz(func(t *testing.T, in, out string) {
		story := Read("id", record(in, out, 1), false)
		var cast bytes.Buffer
		if story.WriteHAR(io.Discard) != nil || story.WriteAsciicast(&cast) != nil || len(joined(story.Entries)) != len(in+out) {
			t.Fatal("the export failed")
		}
		checkCast(t, cast.Bytes())
	})
}
