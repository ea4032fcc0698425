package alert

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// webhookSink posts each message as ECS, or in Slack's shape.
type webhookSink struct {
	Output
	client *http.Client
}

func (w *webhookSink) send(ctx context.Context, messages []message) (int, error) {
	if w.client == nil {
		trust, err := w.trust()
		if err != nil {
			return 0, err
		}
		transport := http.DefaultTransport.(*http.Transport).Clone()
		transport.TLSClientConfig = trust
		// A redirect would take the headers' secrets elsewhere, or turn the POST into a GET that seems to succeed.
		w.client = &http.Client{Transport: transport, Timeout: sendWait,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	}
	m, format := messages[0], message.ecs
	if w.Type == "slack" {
		format = message.slack
	}
	body, err := format(m)
	if err != nil {
		return 0, rejected{err}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.URL, bytes.NewReader(body))
	if err != nil {
		return 0, withoutURL(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "honeyfarm")
	if id := matching(plainWord.MatchString, m.Event.Event.ID, ""); id != "" {
		request.Header.Set("Idempotency-Key", id)
	}
	for name, value := range w.Headers {
		request.Header.Set(name, value)
	}
	response, err := w.client.Do(request)
	if err != nil {
		return 0, withoutURL(err)
	}
	defer response.Body.Close()
	io.Copy(io.Discard, io.LimitReader(response.Body, 64<<10))
	status := response.StatusCode
	if status/100 == 2 {
		return 1, nil
	}
	err = fmt.Errorf("the receiver answered %d %s", status, http.StatusText(status))
	if status == http.StatusBadRequest || status == http.StatusRequestEntityTooLarge || status == http.StatusUnprocessableEntity {
		return 0, rejected{err}
	}
	if seconds, absent := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16); absent == nil {
		return 0, busy{err, time.Duration(seconds) * time.Second}
	}
	return 0, err
}

// withoutURL drops the address that Go puts in its errors, since a webhook's path is its password.
func withoutURL(err error) error {
	if wrapper, wrapped := errors.AsType[*url.Error](err); wrapped {
		return wrapper.Err
	}
	return err
}

func (w *webhookSink) close() {
	if w.client != nil {
		w.client.CloseIdleConnections()
	}
}
