package cli

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"honeyfarm/internal/event"
	"honeyfarm/internal/monitor"
	"honeyfarm/internal/recording"
	"honeyfarm/internal/store"
	"honeyfarm/internal/store/storetest"
)

func TestCommandsCoverTheFarmOnAMonitor(t *testing.T) {
	root := t.TempDir()
	paths := monitor.PathsUnder(root)
	os.MkdirAll(paths.Config, 0o700)
	os.MkdirAll(paths.State, 0o700)
	os.WriteFile(filepath.Join(paths.Config, "monitor.yml"), nil, 0o600)
	s, err := store.Open(filepath.Join(paths.State, "monitor.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	const first, second = "aaaa000000000001", "aaaa000000000002"
	attack, command, end := storetest.Event(event.Diverted, "192.0.2.1", first), storetest.Event(event.CommandRun, "192.0.2.1", first), storetest.Event(event.SessionEnded, "192.0.2.1", first)
	attack.Event.ID, attack.URL.Original, command.Process.Executable, end.Event.Reason = "bbbb000000000001", hostile, hostile, hostile
	storetest.Add(t, s, "web-1", attack, command, end)
	storetest.Add(t, s, "web-2", storetest.Event(event.Diverted, "198.51.100.1", second))
	storetest.Record(t, s, "web-1", first, []recording.Entry{{Kind: recording.Out, Connection: hostile, Data: []byte("answer" + hostile)}}, nil)
	s.SetNode(store.NodeState{Name: "web-1", Error: hostile})

	for _, test := range []struct {
		args         string
		status       int
		want, absent string
	}{
		{"sessions", 0, "web-2", "older"},
		{"sessions --limit 1", 0, "raise --limit", first},
		{"sessions --live --since 7d", 0, second, first},
		{"sessions --severity MEDIUM --json", 0, `"nodes":["web-1"]`, second},
		{"sessions --node web-2 --cve cve-2021-41773", 0, second, first},
		{"sessions --since soon", 1, "--since", first},
		{"sessions --local", 0, "No sessions.", first},
		{"sessions --local --held", 1, "need the whole farm", first},
		{"hold aaaa", 1, "more digits", first},
		{"hold " + first + " --reason evidence", 0, "", first},
		{"sessions --held", 0, "ended, held", second},
		{"show BBBB", 0, "< answer", second},
		{"show " + first, 0, "evidence", second},
		{"show cccc", 1, "no such", first},
		{"tail --no-follow -n 3", 0, "command-run", `diverted CVE-2021-41773 from 192.0.2.1`},
		{"tail --no-follow --json", 0, "bbbb000000000001", "self_test"},
		{"status", 1, "web-1  unknown", first},
		{"end " + second, 1, "monitor is not running", first},
		{"erase 2001:db8::1", 1, "--yes to erase all of 2001:db8::/64", first},
		{"backup " + root + "/copy", 0, "", first},
		{"backup " + root + "/copy", 1, "name a new file", first},
	} {
		var out strings.Builder
		status := Main(append(strings.Fields(test.args), "--root", root), &out, &out)
		if got := out.String(); status != test.status || !strings.Contains(got, test.want) || strings.Contains(got, test.absent) || strings.Contains(got, "\nforged") ||
			strings.ContainsFunc(got, func(r rune) bool { return r != '\n' && !strconv.IsPrint(r) }) {
			t.Errorf("%q: status %d: %q", test.args, status, got)
		}
	}
	var out strings.Builder
	if Main([]string{"__complete", "end", "--root", root, "aa"}, &out, &out); !strings.HasPrefix(out.String(), second+"\n:") {
		t.Errorf("completion offers %q", out.String())
	}
}
