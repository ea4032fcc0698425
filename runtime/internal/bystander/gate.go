package bystander

import (
	"bytes"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// maxHead bounds a later request's head, a trailer, and the line before a chunk.
const maxHead = 64 << 10

type state int

const (
	inHead state = iota
	inBody
	inChunkSize
	inChunk
	inChunkEnd
	inTrailer
	raw  // no HTTP: everything passes
	lost // where the next request starts is unknown, so nothing more passes
)

var (
	requestLine = regexp.MustCompile(`^[^\x00-\x20]+ [^\r]* HTTP/1\.[0-9]$`)
	headerName  = regexp.MustCompile("^[-!#$%&'*+.^_`|~0-9A-Za-z]+$")
	chunkLine   = regexp.MustCompile(`^([0-9A-Fa-f]+)[ \t]*(;[^\r\n]*)?\r?\n$`)
)

// Gate follows the HTTP/1 framing of what a client sends. It holds each head back until it is whole
// and shows no sign of being someone else's, and lets bodies through as they come.
type Gate struct {
	state     state
	err       error
	single    bool // all that follows the first request is dropped
	requests  int
	limit     int
	held      []byte // the unfinished head, trailer or line
	line      int    // where the last line of held starts
	remaining uint64 // of the body or chunk
	digits    int    // hex digits that open held, in a chunk's size; -1 after the last of them
}

// Pass takes the client's next bytes and appends to out those that may go on. After an error, what it
// has appended is still good, and the connection must carry nothing further.
func (g *Gate) Pass(out, in []byte) ([]byte, error) {
	for len(in) > 0 && g.err == nil {
		if g.single && g.requests > 0 && (g.state == inHead || g.state == lost) {
			break
		}
		var taken int
		switch g.state {
		case raw:
			taken, out = len(in), append(out, in...)
		case lost:
			g.err = ErrUnparsable
		case inBody, inChunk:
			taken = int(min(g.remaining, uint64(len(in))))
			out = append(out, in[:taken]...)
			g.countDown(uint64(taken))
		default:
			var complete bool
			if taken, complete = g.hold(in); complete && g.err == nil {
				out = append(out, g.held...)
				g.held, g.line, g.digits = g.held[:0], 0, 0
			}
		}
		in = in[taken:]
	}
	return out, g.err
}

func (g *Gate) countDown(taken uint64) {
	if g.remaining -= taken; g.remaining > 0 {
		return
	}
	if g.state == inBody {
		g.state = inHead
	} else {
		g.state = inChunkEnd
	}
}

// hold takes up to one line, and reports whether that completes something which can be passed on.
func (g *Gate) hold(in []byte) (taken int, complete bool) {
	taken = bytes.IndexByte(in, '\n') + 1
	ended := taken > 0
	if !ended {
		taken = len(in)
	}
	if g.state == inChunkSize {
		if at := g.overflow(in[:taken]); at > 0 && len(g.held)+at <= g.limit {
			// No client can finish such a chunk, so no request can follow it.
			g.held = append(g.held, in[:at]...)
			g.state, g.remaining = inChunk, math.MaxUint64
			return at, true
		}
	}
	if len(g.held)+taken > g.limit {
		g.err = ErrUnparsable
		return taken, false
	}
	g.held = append(g.held, in[:taken]...)
	if !ended {
		return taken, false
	}
	blank := isBlank(g.held[g.line:])
	switch {
	case g.state == inChunkSize:
		g.err = g.startChunk()
	case g.state == inChunkEnd && blank:
		g.state = inChunkSize
	case g.state == inChunkEnd:
		g.err = ErrUnparsable
	case !blank:
		g.line = len(g.held)
		return taken, false
	case g.state == inTrailer:
		_, g.err = inspect(lines(g.held[:g.line]), false)
		g.state = inHead
	case g.line > 0: // else an empty line between requests, which servers skip
		g.err = g.startRequest(lines(g.held[:g.line]))
		g.requests++
	}
	return taken, true
}

// overflow returns how many bytes of in bring a chunk's size past 64 bits, or 0.
func (g *Gate) overflow(in []byte) int {
	for i := 0; i < len(in) && g.digits >= 0; i++ {
		switch {
		case in[i] == '0' && g.digits == 0:
		case strings.IndexByte("0123456789abcdefABCDEF", in[i]) < 0:
			g.digits = -1
		case g.digits == 16:
			return i + 1
		default:
			g.digits++
		}
	}
	return 0
}

func (g *Gate) startChunk() error {
	match := chunkLine.FindSubmatch(g.held)
	if match == nil {
		return ErrUnparsable
	}
	size, err := strconv.ParseUint(string(match[1]), 16, 64)
	if err != nil {
		return ErrUnparsable
	}
	if g.state, g.remaining = inChunk, size; size == 0 {
		g.state = inTrailer
	}
	return nil
}

func (g *Gate) startRequest(head [][]byte) error {
	// A single request has been judged already.
	framing, err := inspect(head[1:], g.single)
	if err != nil {
		return err
	}
	if !requestLine.Match(head[0]) {
		return ErrUnparsable
	}
	g.state = lost
	switch {
	case len(framing.lengths)+len(framing.codings) == 0:
		g.state = inHead
	case len(framing.lengths)+len(framing.codings) > 1: // servers and proxies disagree on these
	case len(framing.codings) == 1:
		if strings.EqualFold(framing.codings[0], "chunked") && bytes.HasSuffix(head[0], []byte("1.1")) {
			g.state = inChunkSize
		}
	default:
		if length, err := strconv.ParseUint(framing.lengths[0], 10, 63); err == nil {
			if g.state, g.remaining = inBody, length; length == 0 {
				g.state = inHead
			}
		}
	}
	return nil
}

// framing holds the values of the headers that say where a body ends.
type framing struct{ lengths, codings []string }

// inspect reads header lines. A folded line, or a carriage return within one, could hide a header.
func inspect(headers [][]byte, allowSigns bool) (found framing, err error) {
	for _, header := range headers {
		rawName, value, hasColon := bytes.Cut(header, []byte(":"))
		if !hasColon || !headerName.Match(rawName) || bytes.IndexByte(value, '\r') >= 0 {
			err = ErrUnparsable
			continue
		}
		name, value := strings.ToLower(string(rawName)), bytes.Trim(value, " \t")
		switch {
		case !allowSigns && isSign(name, value):
			return found, ErrSomeoneElses
		case name == "content-length":
			found.lengths = append(found.lengths, string(value))
		case name == "transfer-encoding":
			found.codings = append(found.codings, string(value))
		}
	}
	return found, err
}

func isBlank(line []byte) bool { return string(line) == "\n" || string(line) == "\r\n" }

// lines splits a block into lines, and drops their endings.
func lines(block []byte) (split [][]byte) {
	for line := range bytes.Lines(block) {
		split = append(split, bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r")))
	}
	return split
}
