package agent

import (
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"honeyfarm/internal/config"
	"honeyfarm/internal/decoy"
	"honeyfarm/internal/event"
	"honeyfarm/internal/recording"
	"honeyfarm/internal/rundir"
	"honeyfarm/internal/wire"
)

func (n *node) recorded(session string) (traffic string) {
	Ask(n.paths, Report)
	entries, _ := recording.ReadEntries(n.paths.Sessions, session)
	for _, entry := range entries {
		traffic += string(entry.Data)
	}
	return traffic
}

// spool reports a refusal as a clone does.
func (n *node) spool(id string) {
	message := describe(wire.Refusal, id, "192.0.2.1", wire.Text(wire.TagReason, "agent-unreachable")).Encode()
	file, _ := os.OpenFile(filepath.Join(n.paths.Run, "refusals"), os.O_WRONLY|os.O_APPEND, 0)
	defer file.Close()
	file.Write(append(binary.LittleEndian.AppendUint32(nil, uint32(len(message))), message...))
}

func TestAnAttackIsRelayedRecordedAndEndedAtItsTimeout(t *testing.T) {
	n := newNode(t, "cves: {CVE-2021-41773: {timeout: 2}}")
	a := n.hello("192.0.2.1").enter(request)
	if a.answer.Number(wire.TagExecutes) != 0 {
		t.Error("the clone may run programs on a web node")
	}
	a.answers("root:x:0:0")
	taken := <-n.pool.taken
	taken.observe(decoy.Observation{Kind: decoy.KindConnection, Time: time.Now(), Address: "198.51.100.1:80", URL: "http://a/b"})
	a.ends(a.client)
	<-taken.destroyed

	ended, diverted := n.events(event.SessionEnded, 1)[0], n.events(event.Diverted, 1)
	session := ended.Honeyfarm.Session
	if len(diverted) != 1 || diverted[0].Event.ID != a.id || diverted[0].Honeyfarm.Session != session || ended.Event.Reason != "timeout" {
		t.Error(diverted, ended)
	}
	if e := n.events(event.ConnectionAttempted, 1)[0]; e.Source.IP != "192.0.2.1" || e.Destination.Port != 80 || e.URL.Original != "http://a/b" {
		t.Error(e)
	}
	if e := n.events(event.FileLeft, 1)[0]; e.File.Hash.SHA256 != "ab" {
		t.Error(e)
	}
	if got := n.recorded(session); got != request+"root:x:0:0" {
		t.Errorf("recorded %q", got)
	}
}

func TestASourceKeepsItsDecoyAndSharesItWithNoOther(t *testing.T) {
	n := newNode(t, armed)
	for _, from := range []string{"192.0.2.1", "::ffff:192.0.2.1", "2001:db8::1", "2001:db8::2", "2001:db8:0:1::1"} {
		n.hello(from).enter(request).answers("ok")
	}
	var sessions []string
	for _, e := range n.events(event.Diverted, 5) {
		sessions = append(sessions, e.Honeyfarm.Session)
	}
	if sessions[0] != sessions[1] || sessions[2] != sessions[3] || sessions[1] == sessions[2] || sessions[3] == sessions[4] {
		t.Error(sessions)
	}
	n.hello("192.0.2.9").refused("pool-empty")
}

func TestRefusals(t *testing.T) {
	n := newNode(t, armed+"shared_proxies: [203.0.113.0/24]\nlimits: {sessions: 1, connections_per_session: 1}")
	n.hello("192.0.2.1", wire.Text(wire.TagCVE, "CVE-2014-6271")).refused("not-armed")
	n.hello("unix:").refused("no-source-address")
	n.hello("192.0.2.1", wire.Text(wire.TagID, "../x")).refused("agent-error")
	n.hello("::ffff:203.0.113.7", wire.Number(wire.TagMultiplexed, 1)).refused("someone-elses")
	n.hello("192.0.2.1", wire.Number(wire.TagExecutes, 1)).refused("no-decoy-host")
	if len(n.pool.taken) > 0 {
		t.Error("a refusal took a decoy")
	}
	n.hello("192.0.2.1").enter(request)
	n.hello("192.0.2.1").refused("too-many-connections")
	n.hello("192.0.2.2").refused("too-many-sessions")
	if refused := n.events(event.Refused, 0); len(refused) > 0 {
		t.Error("the clone reports a refusal too, so this one is doubled:", refused[0])
	}
}

func TestAnotherUsersLaterRequestReachesNeitherCloneNorRecording(t *testing.T) {
	n := newNode(t, armed)
	a := n.hello("192.0.2.1").enter(request)
	a.client.Write([]byte(request + "GET /private HTTP/1.1\r\nCookie: secret\r\n\r\n"))
	a.reads(a.standIn, request)
	a.ends(a.standIn)
	a.answers("ok")
	cut := n.events(event.ConnectionCut, 1)[0]
	if got := n.recorded(cut.Honeyfarm.Session); got != request+request+"ok" || cut.Event.Reason != "someone-elses" {
		t.Errorf("recorded %q: %v", got, cut)
	}
}

func TestALuredBrowserLosesNoCookieAndGetsNoPage(t *testing.T) {
	n := newNode(t, armed)
	a := n.hello("192.0.2.1", wire.Text(wire.TagHead, "GET /x HTTP/1.1\r\nCookie: secret\r\n\r\n"))
	a.enter("GET /x HTTP/1.1\r\nConnection: close\r\n\r\n")
	a.standIn.Write([]byte("HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 3\r\n\r\n<b>more"))
	answer, err := io.ReadAll(a.client)
	if got := string(answer); err != nil || strings.Contains(got, "html") || !strings.HasSuffix(got, "\r\n\r\n<b>") {
		t.Errorf("%q, %v", got, err)
	}
	if e := n.events(event.Diverted, 1)[0]; !e.Honeyfarm.SomeoneElses || strings.Contains(n.recorded(e.Honeyfarm.Session), "secret") {
		t.Error(e)
	}
}

func TestACloneThatNeverEntersLeavesNothingBehind(t *testing.T) {
	n := newNode(t, armed)
	n.hello("192.0.2.1").control.Close()
	<-(<-n.pool.taken).destroyed
	n.stop()
	log, _ := os.ReadFile(filepath.Join(n.paths.Log, "events.jsonl"))
	if stored, _ := os.ReadDir(n.paths.Sessions); len(log) > 0 || len(stored) > 0 {
		t.Errorf("%s %v", log, stored)
	}
}

func TestAnAttackIsCountedOnceWhetherItsCloneReportsItOrDies(t *testing.T) {
	t.Parallel()
	n := newNode(t, armed)
	n.spool(n.hello("192.0.2.1", wire.Number(wire.TagExecutes, 1)).id)
	n.events(event.Refused, 1)
	dying := n.hello("192.0.2.2")
	dying.control.Close()
	if refused := n.events(event.Refused, 2); len(refused) != 2 || refused[1].Event.ID != dying.id || refused[1].Event.Reason != "clone-lost" {
		t.Error(refused)
	}
}

func TestScriptsAreProvidedAndLaterAttacksLoggedForTheTrueSource(t *testing.T) {
	n := newNode(t, "cves: {CVE-2021-41773: {timeout: 300, execute_placement: local}}")
	a := n.hello("192.0.2.1", wire.Number(wire.TagExecutes, 1), wire.Text(wire.TagScript, "/a")).enter(request, os.Stdin)
	a.control.Send(describe(wire.Again, event.NewID(), "198.51.100.9", wire.Text(wire.TagScript, "/b")))
	taken := <-n.pool.taken
	for _, script := range []string{"/a", "/b"} {
		if _, err := a.control.Expect(wire.Settled, time.Now().Add(patient)); err != nil || len(taken.provided) == 0 || <-taken.provided != script {
			t.Fatal(script, "was not there before SETTLED:", err)
		}
	}
	if again := n.events(event.Diverted, 2)[1]; again.Source.IP != "192.0.2.1" || again.Honeyfarm.Attack != a.id {
		t.Error(again)
	}
	for range maxAgain {
		a.control.Send(describe(wire.Again, event.NewID(), ""))
	}
	a.ends(a.client)
	if got := len(n.events(event.Diverted, 1+maxAgain)); got != 1+maxAgain {
		t.Error(got, "events")
	}
}

func TestACloneThatMayRunProgramsUnwatchedIsCutOff(t *testing.T) {
	n := newNode(t, "cves: {CVE-2021-41773: {timeout: 300, execute_placement: local}}")
	a := n.hello("192.0.2.1", wire.Number(wire.TagExecutes, 1)).enter(request)
	if packet, err := a.control.Receive(); err == nil {
		t.Error("got message", packet.Kind)
	}
}

func TestReloadKeepsSessionsAndABadFileChangesNothing(t *testing.T) {
	n := newNode(t, armed)
	a := n.hello("192.0.2.1").enter(request)
	n.configure("cves: [")
	_, refusal := Ask(n.paths, Reload)
	if status, err := Ask(n.paths, Report); refusal == nil || len(status.Armed) != 1 {
		t.Error(status, err)
	}
	n.configure("")
	if status, err := Ask(n.paths, Reload); err != nil || len(status.Armed) != 0 || status.Sessions != 1 {
		t.Error(status, err)
	}
	a.answers("still here")
}

func TestADeadDecoyEndsItsSession(t *testing.T) {
	n := newNode(t, armed)
	n.hello("192.0.2.1").enter(request).answers("ok")
	close((<-n.pool.taken).died)
	if e := n.events(event.SessionEnded, 1)[0]; e.Event.Reason != "decoy-died" {
		t.Error(e)
	}
	n.hello("192.0.2.1").enter(request)
}

func TestTheNextAgentFinishesWhatAKilledOneLeft(t *testing.T) {
	n := newNode(t, armed)
	spool := func() { n.spool(event.NewID()) }
	spool()
	n.events(event.Refused, 1)
	n.stop()

	// As if it had died with a session open, and between logging the refusal and noting that.
	os.Remove(filepath.Join(n.paths.Run, "cursor"))
	store, _, _ := recording.Open(n.paths.Sessions, 1<<20, 1<<20)
	recorder, _ := store.Begin(recording.Summary{ID: event.NewID(), Source: "192.0.2.7", Placement: string(config.Local)})
	recorder.Event(event.New(event.Diverted))
	store.Flush()
	if left, _ := rundir.Policy(n.paths.Run); len(left.Rules) != 1 {
		t.Error("attacks go unnoticed while the agent is down")
	}
	spool()

	n.start()
	if e := n.events(event.SessionEnded, 1)[0]; e.Event.Reason != "agent-died" || e.Source.IP != "192.0.2.7" {
		t.Error(e)
	}
	if refused := n.events(event.Refused, 2); len(refused) != 2 || refused[0].Event.ID == refused[1].Event.ID {
		t.Error(refused)
	}
}

func TestASecondAgentStandsBack(t *testing.T) {
	n := newNode(t, armed)
	if err := Run(t.Context(), n.paths, n.openPool, nil); err == nil || !strings.Contains(err.Error(), "another agent") {
		t.Error(err)
	}
	n.hello("192.0.2.1").enter(request)
}
