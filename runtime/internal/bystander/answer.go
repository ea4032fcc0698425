package bystander

import (
	"bufio"
	"io"
	"math"
	"net/http"

	"honeyfarm/internal/relay"
)

// defused is a clone's stream that yields one answer, rebuilt.
type defused struct {
	relay.Stream
	answer *io.PipeReader
}

func defuse(clone relay.Stream, method string) relay.Stream {
	answer, out := io.Pipe()
	go func() { out.CloseWithError(rebuild(out, clone, method)) }()
	return defused{clone, answer}
}

func (d defused) Read(into []byte) (int, error) { return d.answer.Read(into) }

func (d defused) Close() error {
	d.answer.Close()
	return d.Stream.Close()
}

// rebuild writes the first answer so that it cannot be cached, set a cookie, redirect or render as a page.
// An attacker's program may have written it, so its framing is made anew, and what does not parse is dropped.
func rebuild(out io.Writer, clone io.Reader, method string) error {
	limited := &io.LimitedReader{R: clone, N: maxHead}
	in, request := bufio.NewReader(limited), &http.Request{Method: method}
	answer, err := http.ReadResponse(in, request)
	for err == nil && answer.StatusCode < http.StatusOK {
		answer, err = http.ReadResponse(in, request)
	}
	if err != nil {
		return err
	}
	limited.N = math.MaxInt64
	header := http.Header{
		"Cache-Control":           {"no-store"},
		"Content-Type":            {"text/plain"},
		"X-Content-Type-Options":  {"nosniff"},
		"Content-Security-Policy": {"sandbox"},
	}
	for _, name := range []string{"Date", "Server", "Content-Range"} {
		if value := answer.Header.Get(name); value != "" {
			header.Set(name, value)
		}
	}
	return (&http.Response{
		ProtoMajor: 1, ProtoMinor: 1, StatusCode: answer.StatusCode, Header: header, Close: true,
		ContentLength: answer.ContentLength, Body: io.NopCloser(answer.Body), Request: request,
	}).Write(out)
}
