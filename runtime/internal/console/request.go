package console

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"time"

	"honeyfarm/internal/account"
	"honeyfarm/internal/store"
	"honeyfarm/internal/text"
)

const (
	// afterHeader holds the revision that a live page has. The answer waits for another, but no longer than longPoll.
	afterHeader = "Honeyfarm-After"
	longPoll    = 20 * time.Second
)

// request is a request and its answer.
type request struct {
	*http.Request
	w      http.ResponseWriter
	api    bool
	caller caller
	// bad is what was wrong with the parameters that have been read.
	bad error
}

// refusal is an error that is the caller's to mend.
type refusal struct {
	status int
	reason string
}

func (r refusal) Error() string { return r.reason }

// A handler returns a redirect to name the page that a browser sees next, and answered if it wrote the answer itself.
type (
	redirect string
	answered struct{}
)

func (c *Console) serve(route route, api bool) http.HandlerFunc {
	return func(w http.ResponseWriter, raw *http.Request) {
		r := &request{Request: raw, w: w, api: api}
		if after := r.Header.Get(afterHeader); after != "" && route.revision != nil && c.admit(r, route) == nil {
			c.await(r, route, after)
		}
		if err := c.admit(r, route); err != nil {
			r.fail(err)
			return
		}
		shown := view{Name: route.template}
		if route.revision != nil && !api && r.word("before") == "" {
			shown.Revision = route.revision(r)
		}
		var err error
		if shown.Data, err = route.handle(r); err != nil {
			r.fail(err)
			return
		}
		switch next := shown.Data.(type) {
		case answered:
		case redirect:
			if !api {
				http.Redirect(w, raw, string(next), http.StatusSeeOther)
			} else if r.Method == http.MethodGet {
				http.Redirect(w, raw, apiPrefix+string(next), http.StatusSeeOther)
			} else {
				w.WriteHeader(http.StatusNoContent)
			}
		default:
			r.show(http.StatusOK, shown)
		}
	}
}

// admit finds out who calls, and whether they may.
func (c *Console) admit(r *request, route route) (err error) {
	if r.caller, err = c.identify(r.Request); err != nil {
		return err
	}
	if _, allowed := c.requests.take(r.caller.String()); !allowed {
		return refusal{http.StatusTooManyRequests, "too many requests: send at most 20 a second"}
	}
	if route.role == account.Admin && !r.caller.IsAdmin() {
		return refusal{http.StatusForbidden, "only an admin may do this"}
	}
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); r.ContentLength != 0 && kind != "application/x-www-form-urlencoded" {
		return refusal{http.StatusUnsupportedMediaType, "send parameters as a form, as `curl -d name=value` does"}
	}
	if err := r.ParseForm(); err != nil {
		return refusal{http.StatusBadRequest, "the parameters cannot be read: " + err.Error()}
	}
	return nil
}

func (c *Console) await(r *request, route route, after string) {
	ctx, cancel := context.WithTimeout(r.Context(), longPoll)
	defer cancel()
	for changed := c.store.Changed(); route.revision(r) == after && ctx.Err() == nil; changed = c.store.Changed() {
		select {
		case <-changed:
		case <-time.After(time.Second):
		case <-ctx.Done():
		}
	}
}

// newest changes with each event, and every few seconds for the sake of clocks and nodes' states.
func (c *Console) newest(r *request) string {
	seq, _ := c.store.Newest(r.Context())
	return fmt.Sprint(seq, "-", time.Now().Unix()/5)
}

// reveals reports whether credentials are to be shown, which is never before the audit log has it.
// Only admins can post to the routes that ask.
func (c *Console) reveals(r *request, subject string) (bool, error) {
	if r.Method != http.MethodPost {
		return false, nil
	}
	return true, c.store.Audit(r.caller.String(), "reveal", subject)
}

func (r *request) fail(err error) {
	var refused refusal
	switch {
	case errors.As(err, &refused):
	case errors.Is(err, account.ErrUnknown) && !r.api && (r.Method == http.MethodGet || r.Method == http.MethodHead):
		http.Redirect(r.w, r.Request, "/login?next="+url.QueryEscape(r.URL.RequestURI()), http.StatusSeeOther)
		return
	case errors.Is(err, account.ErrUnknown):
		r.w.Header().Set("WWW-Authenticate", "Bearer")
		refused = refusal{http.StatusUnauthorized, "log in, or send a token from `honeyfarm console token add`"}
	case errors.Is(err, store.ErrNotFound):
		refused = refusal{http.StatusNotFound, "nothing has this id: it may have been erased, or have made room for newer data"}
	case errors.Is(err, store.ErrAmbiguous):
		refused = refusal{http.StatusBadRequest, "several ids start like this: give more digits"}
	default:
		if r.Context().Err() == nil {
			slog.Error("the console failed", "path", r.URL.Path, "error", err)
		}
		refused = refusal{http.StatusInternalServerError, "the monitor failed: see `journalctl -u honeyfarm-monitor`"}
	}
	if refused.status == http.StatusTooManyRequests {
		r.w.Header().Set("Retry-After", "12")
	}
	r.show(refused.status, view{Name: "error", Data: failure{http.StatusText(refused.status), refused.reason}})
}

type failure struct {
	Title  string `json:"-"`
	Reason string `json:"error"`
}

func (r *request) show(status int, v view) {
	var (
		body []byte
		err  error
		kind = "text/html; charset=utf-8"
	)
	if r.api {
		body, err = text.JSON(v.Data)
		kind = "application/json"
	} else {
		var page bytes.Buffer
		v.Caller, v.url = r.caller, r.URL
		err = pages[v.Name].Execute(&page, v)
		body = page.Bytes()
	}
	if err != nil {
		slog.Error("a page was not rendered", "page", v.Name, "error", err)
		http.Error(r.w, "The page was not rendered.", http.StatusInternalServerError)
		return
	}
	r.w.Header().Set("Content-Type", kind)
	r.w.WriteHeader(status)
	r.w.Write(body)
}

// localPath keeps a redirect within the console.
func localPath(path, otherwise string) string {
	if parsed, err := url.Parse(path); err != nil || parsed.Host != "" || !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") || strings.Contains(path, `\`) {
		path = ""
	}
	return cmp.Or(path, otherwise)
}
