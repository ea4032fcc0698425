package signature

import (
	"fmt"
	"slices"
	"strings"
)

// The fields of a request that are not headers.
const (
	Method = ":method"
	Path   = ":path"
	Query  = ":query"
	Body   = ":body"
)

// BodyMax is how much of a body a worker passes on.
const BodyMax = 32 << 10

// maxFields bounds the work that one request can cause.
const maxFields = 128

// framing are the headers that say how a request travels, and not what it asks. A replay makes its own.
var framing = []string{"content-length", "transfer-encoding", "connection", "keep-alive", "expect", "upgrade", "http2-settings"}

// Field is one of the four above, or a header under its name in lower case.
type Field struct{ Name, Value string }

// Request is a request as the filter sees it. Its body, if it has one, comes last.
type Request []Field

// Parse reads a head in the workers' form, which is a line of "name: value" for each field.
func Parse(head, body []byte) Request {
	request := make(Request, 0, 8).withLines(string(head), "")
	if len(body) > 0 {
		request = append(request, Field{Body, string(body)})
	}
	return request
}

// ParseHTTP reads the head of an HTTP/1 request.
func ParseHTTP(head []byte) Request {
	line, headers, _ := strings.Cut(string(head), "\n")
	words := strings.Fields(line)
	if len(words) < 2 {
		return nil
	}
	path, query, hasQuery := strings.Cut(words[1], "?")
	request := append(make(Request, 0, 8), Field{Method, words[0]}, Field{Path, path})
	if hasQuery {
		request = append(request, Field{Query, query})
	}
	return request.withLines(headers, "\r")
}

func (r Request) withLines(lines, ending string) Request {
	for line := range strings.SplitSeq(lines, "\n") {
		name, value, found := strings.Cut(strings.TrimSuffix(line, ending), ": ")
		name = strings.ToLower(name)
		if found && validName(name) && name != Body && !slices.Contains(framing, name) && len(r) < maxFields {
			r = append(r, Field{name, value})
		}
	}
	return r
}

func validName(name string) bool {
	return slices.Contains([]string{Method, Path, Query, Body}, name) || name != "" && len(name) <= 64 && Word.holds(name)
}

// Get returns the first field of this name.
func (r Request) Get(name string) (string, bool) {
	for _, field := range r {
		if field.Name == name {
			return field.Value, true
		}
	}
	return "", false
}

// Value is Get for a field that may as well be empty.
func (r Request) Value(name string) string {
	value, _ := r.Get(name)
	return value
}

// Target returns the path and the query.
func (r Request) Target() string {
	if query, found := r.Get(Query); found {
		return r.Value(Path) + "?" + query
	}
	return r.Value(Path)
}

// HTTP returns the request as the only one of an HTTP/1.1 connection.
func (r Request) HTTP() []byte {
	out := fmt.Appendf(nil, "%s %s HTTP/1.1\r\n", r.Value(Method), r.Target())
	if _, found := r.Get("host"); !found {
		out = append(out, "host: localhost\r\n"...)
	}
	for _, field := range r {
		if field.Name[0] != ':' {
			out = fmt.Appendf(out, "%s: %s\r\n", field.Name, field.Value)
		}
	}
	body := r.Value(Body)
	if method := r.Value(Method); body != "" || method != "GET" && method != "HEAD" {
		out = fmt.Appendf(out, "content-length: %d\r\n", len(body))
	}
	return append(append(out, "connection: close\r\n\r\n"...), body...)
}

// Holds reports whether any field has these bytes.
func (r Request) Holds(text string) bool {
	return slices.ContainsFunc(r, func(field Field) bool { return strings.Contains(field.Value, text) })
}

// with returns a copy in which one field has another value.
func (r Request) with(index int, value string) Request {
	changed := slices.Clone(r)
	changed[index].Value = value
	return changed
}
