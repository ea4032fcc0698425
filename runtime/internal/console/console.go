// Package console is the monitor's web console and JSON API.
//
// Each page is a value, which is rendered as HTML at its path and as JSON at the same path under /api/v1.
package console

import (
	"context"
	"embed"
	"net/http"
	"net/netip"
	"time"

	"golang.org/x/time/rate"

	"honeyfarm/internal/account"
	"honeyfarm/internal/learned"
	"honeyfarm/internal/store"
)

const (
	apiPrefix = "/api/v1"
	policy    = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
	maxForm = 16 << 10
)

//go:embed static templates
var files embed.FS

// Farm is what the console asks of the monitor, beyond its store. Each change is written to the audit log.
type Farm interface {
	End(ctx context.Context, session, who string) error
	Erase(ctx context.Context, network netip.Prefix, who string) (store.Erased, error)
	Rules() []learned.Item
	Decide(kind, id string, state learned.State, who string) error
}

// Console serves the pages and the API.
type Console struct {
	store    *store.Store
	farm     Farm
	accounts account.Book
	proxy    Proxy

	logins            logins
	guesses, requests *limiter
	// hashing and reading each let one request through at a time: the one takes a core, the other much memory.
	hashing, reading turn
}

// New makes a console.
func New(events *store.Store, farm Farm, accounts account.Book, proxy Proxy) *Console {
	return &Console{
		store: events, farm: farm, accounts: accounts, proxy: proxy,
		guesses: newLimiter(rate.Every(12*time.Second), 5), requests: newLimiter(20, 300),
		hashing: make(turn, 1), reading: make(turn, 1),
	}
}

// route is a path for callers who are logged in.
type route struct {
	method, path string
	role         account.Role
	// template renders the value that handle returns. With none, a browser is sent back to the page that it was on.
	template string
	handle   func(*request) (any, error)
	// revision changes when the page should be fetched again. A page without one is not live.
	revision func(*request) string
}

func (c *Console) routes() []route {
	const get, post, viewer, admin = http.MethodGet, http.MethodPost, account.Viewer, account.Admin
	return []route{
		{get, "/{$}", viewer, "overview", c.overview, c.newest},
		{get, "/search", viewer, "", c.search, nil},
		{get, "/sessions", viewer, "sessions", c.sessions, c.newest},
		{get, "/sessions/{id}", viewer, "session", c.session, c.sessionRevision},
		{get, "/sessions/{id}/export", viewer, "", c.export, nil},
		{post, "/sessions/{id}/export", admin, "", c.export, nil},
		{post, "/sessions/{id}/reveal", admin, "session", c.session, nil},
		{post, "/sessions/{id}/hold", admin, "", c.hold, nil},
		{post, "/sessions/{id}/release", admin, "", c.release, nil},
		{post, "/sessions/{id}/end", admin, "", c.end, nil},
		{get, "/events", viewer, "events", c.events, c.newest},
		{get, "/events/{id}", viewer, "event", c.event, nil},
		{post, "/events/{id}/reveal", admin, "event", c.event, nil},
		{get, "/sources", viewer, "sources", c.sources, c.newest},
		{get, "/sources/{source...}", viewer, "source", c.source, c.newest},
		{post, "/sources/erase", admin, "erased", c.erase, nil},
		{get, "/fleet", viewer, "fleet", c.fleet, c.newest},
		{get, "/rules", viewer, "rules", c.rules, c.newest},
		{get, "/rules/{kind}/{id}", viewer, "rule", c.rule, c.newest},
		{post, "/rules/{kind}/{id}/{decision}", admin, "", c.decide, nil},
		{get, "/audit", admin, "audit", c.audit, c.newest},
		{get, "/account", viewer, "account", c.account, nil},
		{post, "/account/password", viewer, "", c.changePassword, nil},
		{post, "/logout", viewer, "", c.logout, nil},
		{"", "/", viewer, "", func(*request) (any, error) { return nil, refusal{http.StatusNotFound, "there is no such page"} }, nil},
	}
}

// Handler returns the whole site. Only the login page and its style are public.
func (c *Console) Handler() http.Handler {
	mux := http.NewServeMux()
	for _, route := range c.routes() {
		mux.Handle(route.method+" "+route.path, c.serve(route, false))
		mux.Handle(route.method+" "+apiPrefix+route.path, c.serve(route, true))
	}
	for _, path := range []string{"/static/console.css", "/static/console.js", "/static/logo.svg"} {
		mux.Handle("GET "+path, http.FileServerFS(files))
	}
	mux.HandleFunc("GET /login", c.loginPage)
	mux.HandleFunc("POST /login", c.login)
	site := http.MaxBytesHandler(http.NewCrossOriginProtection().Handler(mux), maxForm)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff", "Cache-Control": "no-store",
			"Referrer-Policy": "same-origin", "Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Resource-Policy": "same-origin",
		} {
			w.Header().Set(name, value)
		}
		site.ServeHTTP(w, r)
	})
}
