// Package mask hides the credentials in what clients and decoys wrote.
//
// A credential is known by its place: a header, a named value, a URL, a command's option or a PEM block.
// Each of its bytes becomes a star, so that lengths and offsets in a recording stay true.
package mask

import (
	"bytes"
	"slices"
	"strings"

	"honeyfarm/internal/event"
)

// Text returns s with its credentials hidden.
func Text(s string) string { return string(Bytes([]byte(s))) }

// Bytes returns a copy of data with its credentials hidden. It takes linear time.
func Bytes(data []byte) []byte {
	s := scanner{data: data, masked: bytes.Clone(data)}
	for at := 0; at < len(data); {
		if end := s.while(at, inName); end > at {
			at = max(end, s.name(at, end))
		} else {
			at++
		}
	}
	return s.masked
}

// Event returns a copy of e with its credentials hidden.
func Event(e *event.Event) *event.Event {
	masked := *e
	for _, field := range []*string{
		&masked.URL.Original, &masked.URL.Domain, &masked.UserAgent.Original, &masked.Honeyfarm.Payload,
		&masked.File.Path, &masked.File.TargetPath,
	} {
		*field = Text(*field)
	}
	// An option and its value are two arguments, and no argument holds a NUL.
	line := Text(strings.Join(e.Process.Args, "\x00"))
	masked.Process.Args = slices.Clone(e.Process.Args)
	for i, arg := range e.Process.Args {
		masked.Process.Args[i], line = line[:len(arg)], line[min(len(arg)+1, len(line)):]
	}
	return &masked
}
