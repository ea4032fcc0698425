// Package call makes typed calls over HTTP: from the monitor to an agent, and from the command to either.
package call

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"honeyfarm/internal/text"
)

const (
	// prefix carries the version of all calls.
	prefix     = "/v1/"
	maxRequest = 16 << 20
)

// Handle answers the calls of a name. Requests and answers are JSON, but an answer of type []byte goes as it is.
func Handle[In, Out any](mux *http.ServeMux, name string, answer func(context.Context, In) (Out, error)) {
	mux.HandleFunc("POST "+prefix+name, func(w http.ResponseWriter, r *http.Request) {
		var (
			in  In
			out Out
		)
		request, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequest))
		if err == nil {
			err = json.Unmarshal(request, &in)
		}
		if err == nil {
			out, err = answer(r.Context(), in)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		} else if raw, ok := any(out).([]byte); ok {
			w.Write(raw)
		} else {
			encode(w, out)
		}
	})
}

func encode(to io.Writer, value any) error {
	encoder := json.NewEncoder(to)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// Serve answers calls on a listener until the server that it returns is closed.
func Serve(listener net.Listener, mux *http.ServeMux) *http.Server {
	server := &http.Server{
		Handler: mux, ReadHeaderTimeout: 5 * time.Second, IdleTimeout: time.Minute,
		// Strangers choose how many handshakes fail.
		ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug),
	}
	go server.Serve(listener)
	return server
}

// Refusal is the other side's own error.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Client calls one peer, which it does not trust.
type Client struct{ transport *http.Transport }

// NewClient makes a client whose connections come from dial.
func NewClient(dial func(context.Context) (net.Conn, error)) Client {
	return Client{&http.Transport{
		DialContext:        func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx) },
		DisableCompression: true, MaxResponseHeaderBytes: 4 << 10, MaxIdleConnsPerHost: 8, IdleConnTimeout: 30 * time.Second,
	}}
}

// Unix makes a client for a socket.
func Unix(path string) Client {
	return NewClient(func(ctx context.Context) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "unix", path) })
}

// Close closes the connections that are not in use.
func (c Client) Close() { c.transport.CloseIdleConnections() }

// Do makes a call, and reads an answer of at most limit bytes into out, unless that is nil.
func (c Client) Do(ctx context.Context, name string, in, out any, limit int64) error {
	var body bytes.Buffer
	if err := encode(&body, in); err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, (&url.URL{Scheme: "http", Host: "honeyfarm", Path: prefix + name}).String(), &body)
	if err != nil {
		return err
	}
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		limit = 4 << 10
	}
	answer, err := io.ReadAll(io.LimitReader(response.Body, limit+1))
	raw, wantsRaw := out.(*[]byte)
	switch {
	case err != nil:
		return err
	case response.StatusCode == http.StatusNotFound:
		return Refusal(fmt.Sprintf("the call %q is unknown there: bring honeyfarm to one version everywhere, and restart it", name))
	case response.StatusCode != http.StatusOK:
		return Refusal(text.Clip(strings.TrimSpace(string(answer)), int(limit)))
	case int64(len(answer)) > limit:
		return errors.New("the answer to " + name + " is too long")
	case wantsRaw:
		*raw = answer
	case out != nil:
		return json.Unmarshal(answer, out)
	}
	return nil
}
