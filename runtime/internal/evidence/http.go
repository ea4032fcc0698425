package evidence

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"io"
	"net/http/httputil"
	"regexp"
	"strconv"
	"strings"
	"time"

	"honeyfarm/internal/mask"
)

// A recording is bounded, and these bound what reading it can make of it.
const (
	maxInflated = 4 << 20
	maxMessages = 20_000
	maxHead     = 128 << 10
)

var (
	requestLine = regexp.MustCompile(`^[!-~]+ .* HTTP/\d\.\d$`)
	statusLine  = regexp.MustCompile(`^HTTP/\d\.\d \d{3}( |$)`)
)

// Message is a request or an answer. One with no Head is bytes that are not HTTP.
type Message struct {
	Time       time.Time `json:"-"`
	End        time.Time `json:"-"`
	Kind       string    `json:"kind"`
	Connection string    `json:"connection"`
	// Head is the first line and the headers, as they were sent.
	Head []byte `json:"head"`
	// Body is free of chunking and gzip.
	Body []byte `json:"body"`
	// Size is the length on the wire.
	Size int `json:"size"`
	// Omitted is how much of the body an excerpt lacks.
	Omitted int `json:"omitted,omitempty"`
}

// Excerpt returns a copy with only the start of the body. It shares no memory with the story.
func (m Message) Excerpt(limit int) *Message {
	m.Omitted = max(len(m.Body)-limit, 0)
	m.Head, m.Body = bytes.Clone(m.Head), bytes.Clone(m.Body[:len(m.Body)-m.Omitted])
	return &m
}

// Header is one line of a head.
type Header struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

func trimLineEnd(line []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
}

// Line returns the request line or the status line.
func (m *Message) Line() string {
	line, _, _ := bytes.Cut(m.Head, []byte("\n"))
	return string(trimLineEnd(line))
}

// Fields returns the head without its first line.
func (m *Message) Fields() []byte {
	_, fields, _ := bytes.Cut(m.Head, []byte("\n"))
	return fields
}

// Status returns an answer's code, or 0.
func (m *Message) Status() (code int) {
	if line := m.Line(); statusLine.MatchString(line) {
		code, _ = strconv.Atoi(line[9:12])
	}
	return code
}

// Headers returns the headers in their order. It keeps malformed ones, which net/http would refuse.
func (m *Message) Headers() []Header {
	headers := []Header{}
	for line := range bytes.Lines(m.Fields()) {
		if line = trimLineEnd(line); len(line) > 0 {
			name, value, _ := strings.Cut(string(line), ":")
			headers = append(headers, Header{name, strings.Trim(value, " \t")})
		}
	}
	return headers
}

func valueOf(headers []Header, name string) string {
	for _, header := range headers {
		if strings.EqualFold(header.Name, name) {
			return header.Value
		}
	}
	return ""
}

// reader cuts a session's streams into messages.
type reader struct {
	reveal bool
	// inflatable and messages are what is left of the allowances.
	inflatable, messages int
}

func (r *reader) exchanges(in, out *stream) (exchanges []Exchange) {
	for _, request := range r.split(in, requestLine, func(*Message) (bool, bool) { return true, false }) {
		exchanges = append(exchanges, Exchange{Request: request})
	}
	answered := 0
	r.split(out, statusLine, func(response *Message) (hasBody, toEnd bool) {
		status := response.Status()
		if 100 <= status && status < 200 && status != 101 {
			return false, false
		}
		if answered == len(exchanges) {
			exchanges = append(exchanges, Exchange{})
		}
		x := &exchanges[answered]
		x.Response, answered = response, answered+1
		asksForHead := x.Request != nil && strings.HasPrefix(x.Request.Line(), "HEAD ")
		return !asksForHead && status != 204 && status != 304, true
	})
	return exchanges
}

// split masks a stream and reads its messages. For each, framing says whether it can have a body,
// and whether a body of no stated length runs to the end.
func (r *reader) split(s *stream, firstLine *regexp.Regexp, framing func(*Message) (hasBody, toEnd bool)) (messages []*Message) {
	for at := 0; at < len(s.data); {
		piece, rest := s.pieceAt(at), s.data[at:]
		m := &Message{Time: piece.Time, Kind: piece.Kind, Connection: piece.Connection}
		if r.messages--; r.messages > 0 {
			m.Head = rest[:headLength(rest, firstLine)]
		}
		wire, headers := rest[len(m.Head):], m.Headers()
		if hasBody, toEnd := framing(m); len(m.Head) == 0 {
			m.Body = wire
		} else if hasBody {
			m.Body, wire = readBody(wire, headers, toEnd)
		} else {
			wire = nil
		}
		zipped := strings.Contains(strings.ToLower(valueOf(headers, "Content-Encoding")), "gzip")
		unread := zipped && r.inflatable == 0
		if zipped {
			m.Body = r.inflate(m.Body)
		}
		if m.Size = len(m.Head) + len(wire); !r.reveal {
			copy(m.Head, mask.Bytes(m.Head))
			maskBody(m.Body, wire)
			// What could not be inflated could not be searched either.
			if unread {
				star(m.Body)
			}
			if zipped && r.inflatable == 0 {
				star(wire)
			}
		}
		at += m.Size
		m.End = s.pieceAt(at - 1).Time
		messages = append(messages, m)
	}
	s.share()
	return messages
}

func star(data []byte) { copy(data, bytes.Repeat([]byte("*"), len(data))) }

// maskBody hides a body's credentials in place. If it has any and was encoded, its encoded form goes whole.
func maskBody(body, wire []byte) {
	masked := mask.Bytes(body)
	if !bytes.Equal(masked, body) && !bytes.Equal(body, wire) {
		star(wire)
	}
	copy(body, masked)
}

// headLength is 0 for bytes that do not start a message.
func headLength(data []byte, firstLine *regexp.Regexp) (length int) {
	started := false
	for line := range bytes.Lines(data[:min(len(data), maxHead)]) {
		length += len(line)
		if line = trimLineEnd(line); !started && !firstLine.Match(line) {
			return 0
		} else if len(line) == 0 {
			break
		}
		started = true
	}
	return length
}

// readBody returns the body at the start of data, and the bytes that carried it.
func readBody(data []byte, headers []Header, toEnd bool) (body, wire []byte) {
	if strings.Contains(strings.ToLower(valueOf(headers, "Transfer-Encoding")), "chunked") {
		source := bytes.NewReader(data)
		buffered := bufio.NewReader(source)
		body, err := io.ReadAll(httputil.NewChunkedReader(buffered))
		if err != nil {
			return data, data
		}
		length := len(data) - source.Len() - buffered.Buffered()
		for trailer := range bytes.Lines(data[length:]) {
			if length += len(trailer); len(trimLineEnd(trailer)) == 0 {
				break
			}
		}
		return body, data[:length]
	}
	if length, err := strconv.ParseUint(valueOf(headers, "Content-Length"), 10, 63); err == nil {
		data = data[:min(length, uint64(len(data)))]
	} else if !toEnd {
		data = nil
	}
	return data, data
}

// inflate returns as much of a gzipped body as is there and allowed, or the body itself if it is not gzip.
func (r *reader) inflate(body []byte) []byte {
	unzipped, err := gzip.NewReader(bytes.NewReader(body))
	if err != nil {
		return body
	}
	plain, _ := io.ReadAll(io.LimitReader(unzipped, int64(r.inflatable)))
	if r.inflatable -= len(plain); len(plain) == 0 {
		return body
	}
	return plain
}
