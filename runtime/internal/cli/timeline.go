package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"honeyfarm/internal/event"
	"honeyfarm/internal/recording"
	"honeyfarm/internal/text"
)

// shownBytes is how much of one request or answer is printed without --full.
const shownBytes = 2 << 10

func (s *story) print(to io.Writer, full bool) error {
	out := bufio.NewWriter(to)
	t := newTable(out)
	if e := s.Event; e != nil {
		t.row("Event", e.Event.ID)
		t.row("Time", clock(e.Timestamp))
		t.row("What", describe(e))
		if e.URL.Domain != "" || e.UserAgent.Original != "" {
			t.row("Host", e.URL.Domain)
			t.row("User agent", e.UserAgent.Original)
		}
	}
	if session := s.Session; session != nil {
		t.row("Session", session.ID)
		t.row("Source", session.Source)
		t.row("Placement", session.where())
		if session.Severity != "" {
			t.row("Nodes", strings.Join(session.Nodes, ", "))
			t.row("Severity", session.Severity)
		}
		if session.Hold != "" {
			t.row("Hold", session.Hold)
		}
		t.row("Started", clock(session.Started))
		switch session.State {
		case "live":
			if session.Deadline.IsZero() {
				t.row("State", "live")
			} else {
				t.row("State", "live until "+clock(session.Deadline))
			}
		case "ended":
			t.row("State", fmt.Sprintf("ended %s (%s)", clock(session.Ended), session.EndReason))
		default:
			t.row("State", session.State)
		}
		if session.BytesIn > 0 {
			t.row("Traffic", fmt.Sprintf("%s in, %s out", size(session.BytesIn), size(session.BytesOut)))
		}
	}
	for _, note := range s.Notes {
		t.row("Note", note)
	}
	t.Flush()
	if len(s.Timeline) > 0 {
		fmt.Fprintln(out)
	}
	for _, entry := range joinTraffic(s.Timeline) {
		stamp := entry.Time.UTC().Format("15:04:05.000")
		if entry.Event != nil {
			fmt.Fprintf(out, "%s  %s\n", stamp, text.Safe(describe(entry.Event)))
		} else {
			printTraffic(out, stamp, entry, full)
		}
	}
	return out.Flush()
}

// joinTraffic makes one entry of the pieces in which a request or an answer happened to be read.
func joinTraffic(entries []recording.Entry) (joined []recording.Entry) {
	for _, entry := range entries {
		if last := len(joined) - 1; last >= 0 && entry.Event == nil && joined[last].Kind == entry.Kind && joined[last].Connection == entry.Connection {
			joined[last].Data = append(joined[last].Data, entry.Data...)
		} else {
			entry.Data = slices.Clip(entry.Data)
			joined = append(joined, entry)
		}
	}
	return joined
}

func printTraffic(out io.Writer, stamp string, entry recording.Entry, full bool) {
	what, mark := "client sent", ">"
	if entry.Kind == recording.Out {
		what, mark = "decoy sent", "<"
	}
	fmt.Fprintf(out, "%s  %s %s on connection %.8s\n", stamp, what, size(int64(len(entry.Data))), text.Safe(entry.Connection))
	shown := entry.Data
	if !full {
		shown = shown[:min(len(shown), shownBytes)]
	}
	for line := range bytes.Lines(shown) {
		line = bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
		fmt.Fprintf(out, "    %s %s\n", mark, text.Safe(string(line)))
	}
	if hidden := len(entry.Data) - len(shown); hidden > 0 {
		fmt.Fprintf(out, "    (%s more: use --full)\n", size(int64(hidden)))
	}
}

// describe tells an event in one line, which is not yet safe to print.
func describe(e *event.Event) string {
	words := []string{e.Event.Action}
	if e.Event.Reason != "" {
		words = append(words, "("+e.Event.Reason+")")
	}
	switch e.Event.Action {
	case event.Diverted, event.Refused, event.Observed, event.Hosted, event.HoneytokenUsed:
		words = append(words, e.Vulnerability.ID, "from", endpoint(e.Source), e.HTTP.Request.Method, e.URL.Original)
	case event.CommandRun:
		words = append(words, quoted(e.Process.Executable))
		for _, arg := range e.Process.Args[min(1, len(e.Process.Args)):] {
			words = append(words, quoted(arg))
		}
	case event.NameLookedUp, event.ConnectionAttempted:
		words = append(words, e.Network.Protocol, endpoint(e.Destination), e.HTTP.Request.Method, e.URL.Original)
	case event.FileLeft:
		words = append(words, quoted(e.File.Path), e.File.Type, size(e.File.Size), cmp.Or(e.File.Hash.SHA256, e.File.TargetPath))
	}
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
}

func endpoint(e event.Endpoint) string {
	if e.Port == 0 {
		return cmp.Or(e.Domain, e.IP)
	}
	return net.JoinHostPort(cmp.Or(e.Domain, e.IP), strconv.Itoa(int(e.Port)))
}

// quoted marks where an argument starts and ends. It is for reading, not for pasting into a shell.
func quoted(word string) string {
	if word == "" || strings.ContainsFunc(word, unicode.IsSpace) {
		return "'" + word + "'"
	}
	return word
}
