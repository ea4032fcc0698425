package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"honeyfarm/internal/console"
	"honeyfarm/internal/event"
	"honeyfarm/internal/monitor"
	"honeyfarm/internal/store"
	"honeyfarm/internal/store/storetest"
)

func TestAccountsAndExportsOnTheMonitor(t *testing.T) {
	root := t.TempDir()
	expect := func(status int, want string, args ...string) string {
		t.Helper()
		var out bytes.Buffer
		if got := Main(append(args, "--root", root), &out, &out); got != status || !strings.Contains(out.String(), want) {
			t.Errorf("%q gave %d: %s", args, got, &out)
		}
		return strings.TrimSpace(out.String())
	}
	expect(1, "no monitor", "console")
	expect(1, "no monitor", "export", "c41d")

	paths := monitor.PathsUnder(root)
	book := console.Accounts(paths)
	book.Begin()
	events, err := store.Open(filepath.Join(paths.State, "monitor.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer events.Close()
	storetest.Add(t, events, "web-1", storetest.Event(event.Diverted, "192.0.2.7", "c41d09e6a2b85f70"))

	first, _ := book.FirstPassword()
	expect(0, first, "console")
	if _, err := book.CheckPassword("admin", expect(0, "", "console", "user", "reset", "Admin")); err != nil || strings.Contains(expect(0, "", "console"), "Password") {
		t.Errorf("after a reset: %v", err)
	}
	expect(0, "honeyfarm_", "console", "token", "add", "siem", "--role", " Admin")
	expect(1, "exists", "console", "token", "add", "SIEM")
	expect(1, "viewer or admin", "console", "user", "add", "ann", "--role", "root")
	expect(1, "is no name", "console", "user", "add", "a b")
	expect(1, "there is no user", "console", "user", "remove", "siem")
	expect(1, "chain and its key", "console", "--check-certificate", os.DevNull)

	file := filepath.Join(root, "case.zip")
	expect(1, "bundle, har or asciicast", "export", "c41d", "--format", "pdf")
	expect(1, `session "ffff"`, "export", "ffff", "-o", file)
	expect(0, file, "export", " C41D ", "-o", file)
	expect(1, "exists", "export", "c41d", "-o", file, "--reveal")
	expect(0, "credentials revealed", "export", "c41d", "-o", "-", "--format", "HAR", "--reveal")
	var actions []string
	entries, _ := events.AuditLog(t.Context(), 0, 10)
	for _, entry := range entries {
		actions = append(actions, entry.Action)
	}
	if got := strings.Join(actions, " "); got != "reveal add-token reset-user" {
		t.Errorf("the audit log has %s", got)
	}
}
