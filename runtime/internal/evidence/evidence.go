// Package evidence lays a session out for reading, and exports it.
package evidence

import (
	"bytes"
	"cmp"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"

	"honeyfarm/internal/event"
	"honeyfarm/internal/mask"
	"honeyfarm/internal/recording"
	"honeyfarm/internal/text"
)

// Story is a session's recording, with its traffic read as HTTP.
type Story struct {
	ID string
	// Revealed says that credentials are left as they were sent.
	Revealed bool
	// Entries is the recording, in order of time.
	Entries   []recording.Entry
	Exchanges []Exchange
	// attacks holds the event that brought each connection.
	attacks map[string]*event.Event
}

// Exchange is a request and its answer. Either can be missing.
type Exchange struct {
	Request, Response *Message
}

// Step is one thing that happened: an event or a message.
type Step struct {
	Time    time.Time    `json:"time"`
	Event   *event.Event `json:"event,omitempty"`
	Message *Message     `json:"message,omitempty"`
}

// Read makes the story of a session. It takes the entries over, and masks them unless told to reveal.
func Read(id string, entries []recording.Entry, reveal bool) *Story {
	slices.SortStableFunc(entries, func(a, b recording.Entry) int { return a.Time.Compare(b.Time) })
	s := &Story{ID: id, Revealed: reveal, Entries: entries, attacks: map[string]*event.Event{}}
	var connections [][2]*stream
	byID := map[string]int{}
	for i := range entries {
		entry := &entries[i]
		if entry.Event != nil {
			if !reveal {
				entry.Event = mask.Event(entry.Event)
			}
			if e := entry.Event; e.Event.Action == event.Diverted {
				s.attacks[cmp.Or(e.Honeyfarm.Attack, e.Event.ID)] = e
			}
			continue
		}
		at, known := byID[entry.Connection]
		if !known {
			at, byID[entry.Connection] = len(connections), len(connections)
			connections = append(connections, [2]*stream{{}, {}})
		}
		if entry.Kind == recording.In {
			connections[at][0].add(entry)
		} else {
			connections[at][1].add(entry)
		}
	}
	r := &reader{reveal: reveal, inflatable: maxInflated, messages: maxMessages}
	for _, ways := range connections {
		s.Exchanges = append(s.Exchanges, r.exchanges(ways[0], ways[1])...)
	}
	slices.SortStableFunc(s.Exchanges, func(a, b Exchange) int { return a.first().Time.Compare(b.first().Time) })
	return s
}

func (x Exchange) first() *Message { return cmp.Or(x.Request, x.Response) }

// Steps returns the events and messages in order of time.
func (s *Story) Steps() []Step {
	steps := []Step{}
	for _, entry := range s.Entries {
		if entry.Event != nil {
			steps = append(steps, Step{Time: entry.Time, Event: entry.Event})
		}
	}
	for _, x := range s.Exchanges {
		for _, m := range []*Message{x.Request, x.Response} {
			if m != nil {
				steps = append(steps, Step{Time: m.Time, Message: m})
			}
		}
	}
	slices.SortStableFunc(steps, func(a, b Step) int { return a.Time.Compare(b.Time) })
	return steps
}

// stream is all that went one way on a connection. A message, or a credential in it, can span entries.
type stream struct {
	data   []byte
	pieces []*recording.Entry
	// ends holds the offset at which each piece ends.
	ends []int
}

func (s *stream) add(entry *recording.Entry) {
	s.data = append(s.data, entry.Data...)
	s.pieces, s.ends = append(s.pieces, entry), append(s.ends, len(s.data))
}

func (s *stream) pieceAt(offset int) *recording.Entry {
	at, _ := slices.BinarySearch(s.ends, offset+1)
	return s.pieces[at]
}

// share makes the entries hold the stream's bytes, so that they are masked with it.
func (s *stream) share() {
	start := 0
	for i, piece := range s.pieces {
		piece.Data, start = s.data[start:s.ends[i]:s.ends[i]], s.ends[i]
	}
}

// Describe tells an event in one line, which is not yet safe to print.
func Describe(e *event.Event) string {
	words := []string{e.Event.Action}
	if e.Event.Reason != "" {
		words = append(words, "("+e.Event.Reason+")")
	}
	switch e.Event.Action {
	case event.Diverted, event.Refused, event.Observed, event.Hosted, event.HoneytokenUsed:
		words = append(words, e.Vulnerability.ID, "from", Endpoint(e.Source), e.HTTP.Request.Method, e.URL.Original)
	case event.CommandRun:
		words = append(words, CommandLine(e))
	case event.NameLookedUp, event.ConnectionAttempted:
		words = append(words, e.Network.Protocol, Endpoint(e.Destination), e.HTTP.Request.Method, e.URL.Original)
	case event.FileLeft:
		words = append(words, quoted(e.File.Path), e.File.Type, size(e.File.Size), cmp.Or(e.File.Hash.SHA256, e.File.TargetPath))
	}
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
}

// CommandLine writes the program and arguments of a command-run event.
func CommandLine(e *event.Event) string {
	words := []string{quoted(e.Process.Executable)}
	for _, arg := range e.Process.Args[min(1, len(e.Process.Args)):] {
		words = append(words, quoted(arg))
	}
	return strings.Join(words, " ")
}

// Endpoint writes a name or an address, with its port.
func Endpoint(e event.Endpoint) string {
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

func size(n int64) string { return humanize.IBytes(uint64(max(n, 0))) }

// Lines returns data's lines, without their ends and with escapes for all that is unprintable.
func Lines(data []byte) (lines []string) {
	for line := range bytes.Lines(data) {
		fields := strings.Split(string(trimLineEnd(line)), "\t")
		for i, field := range fields {
			fields[i] = text.Safe(field)
		}
		lines = append(lines, strings.Join(fields, "\t"))
	}
	return lines
}
