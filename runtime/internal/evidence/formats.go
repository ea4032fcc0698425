package evidence

import (
	"fmt"
	"io"
	"strings"
)

// Format is a way to export a session.
type Format struct {
	Name, Extension, MediaType string
	Write                      func(*Story, io.Writer, Origin) error
}

// Formats lists them, the default first.
var Formats = []Format{
	{"bundle", ".zip", "application/zip", (*Story).WriteBundle},
	{"har", ".har", "application/json", func(s *Story, out io.Writer, _ Origin) error { return s.WriteHAR(out) }},
	{"asciicast", ".cast", "application/x-asciicast", func(s *Story, out io.Writer, _ Origin) error { return s.WriteAsciicast(out) }},
}

// ParseFormat reads a format's name as people type it.
func ParseFormat(name string) (Format, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	for _, format := range Formats {
		if name == "" || name == format.Name || "."+name == format.Extension {
			return format, nil
		}
	}
	return Format{}, fmt.Errorf("%.40q is no format: give bundle, har or asciicast", name)
}

// FileName is what an export of a session is called.
func (f Format) FileName(id string) string { return "honeyfarm-" + id + f.Extension }
