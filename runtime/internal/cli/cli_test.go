package cli

import (
	"encoding/json"
	"net/netip"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"honeyfarm/internal/config"
	"honeyfarm/internal/event"
	"honeyfarm/internal/recording"
	"honeyfarm/internal/wire"
)

const hostile = "\x1b[2J\r\u009b\u202e\xff\tx\nforged"

// stored makes a node whose agent has died with one session open.
func stored(t *testing.T) (run func(args ...string) (string, int)) {
	root := t.TempDir()
	paths := config.PathsUnder(root)
	log, _ := event.OpenLog(paths.Log, "web-1", 1<<20)
	store, _, _ := recording.Open(paths.Sessions, 1<<20, 1<<20)
	recorder, _ := store.Begin(recording.Summary{ID: "aaaa000000000001", Source: "192.0.2.1", Placement: "local", Started: time.Now()})
	attack := wire.Attack{ID: "bbbb000000000001", CVE: "CVE-2014-6271", Source: netip.MustParseAddrPort("192.0.2.1:5"),
		Host: hostile, Method: hostile, URL: hostile, UserAgent: hostile}
	diverted, command := event.OfAttack(attack), event.New(event.CommandRun)
	diverted.Honeyfarm.Session = "aaaa000000000001"
	command.Process.Executable, command.Process.Args = "/bin/sh", []string{"sh", "-c", "id -u", hostile}
	log.Add(diverted)
	recorder.Event(diverted)
	recorder.Traffic(attack.ID, recording.In, []byte("GET / HT"))
	recorder.Traffic(attack.ID, recording.In, []byte("TP/1.1\r\n"+hostile+strings.Repeat("x", shownBytes)+"tail"))
	recorder.Event(command)
	attack.ID, attack.Reason = "bbbb000000000002", "budget"
	log.Add(event.OfAttack(attack))
	log.Flush()
	store.Flush()
	return func(args ...string) (string, int) {
		var out strings.Builder
		status := Main(append(args, "--root", root), &out, &out)
		if strings.ContainsFunc(out.String(), func(r rune) bool { return r != '\n' && !strconv.IsPrint(r) }) || strings.Contains(out.String(), "\nforged") {
			t.Errorf("%v is not safe for a terminal: %q", args, out.String())
		}
		return out.String(), status
	}
}

func TestCommandsWorkOnStoredData(t *testing.T) {
	run := stored(t)
	for _, test := range []struct {
		args   string
		status int
		want   string
	}{
		{"status", 1, "systemctl start"},
		{"status --json", 1, `"running":false`},
		{"sessions", 0, "192.0.2.1  interrupted  local"},
		{"sessions --live", 0, "No sessions."},
		{"sessions --json --source 192.0.3.0/24", 0, "[]"},
		{"sessions --source ::ffff:192.0.2.1", 0, "aaaa000000000001"},
		{"sessions --source x", 1, "no network"},
		{"show AAAA", 0, "> GET / HTTP/1.1\n"},
		{"show aaaa", 0, "command-run /bin/sh -c 'id -u'"},
		{"show aaaa", 0, "use --full"},
		{"show aaaa --full", 0, "xtail"},
		{"show bbbb000000000001", 0, "aaaa000000000001"},
		{"show bbbb000000000002", 0, "refused (budget) CVE-2014-6271 from 192.0.2.1:5"},
		{"show bbbb", 1, "more digits"},
		{"show cccc", 1, "another node"},
		{"show ../../x", 1, "no id"},
		{"show", 1, "honeyfarm sessions"},
		{"reload", 1, "not running"},
		{"status --x=\x1b[2J", 1, "--help"},
	} {
		if out, status := run(strings.Fields(test.args)...); status != test.status || !strings.Contains(out, test.want) {
			t.Errorf("%q: status %d: %.1500s", test.args, status, out)
		}
	}
}

func TestJSONKeepsTheBytes(t *testing.T) {
	out, _ := stored(t)("show", "bbbb000000000001", "--json")
	var shown story
	if err := json.Unmarshal([]byte(out), &shown); err != nil || len(shown.Timeline) != 4 || !strings.Contains(string(shown.Timeline[3].Data), hostile) {
		t.Errorf("%v: %.500s", err, out)
	}
}

func TestCheckConfigNamesTheFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "bad.yml")
	os.WriteFile(path, []byte("limits: {idle: soon}"), 0o600)
	if out, status := stored(t)("check-config", path); status != 1 || !strings.Contains(out, `bad.yml: "soon" is no duration`) {
		t.Error(status, out)
	}
}
