package cli

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"honeyfarm/internal/evidence"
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
		t.row("What", evidence.Describe(e))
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
			fmt.Fprintf(out, "%s  %s\n", stamp, text.Safe(evidence.Describe(entry.Event)))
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
