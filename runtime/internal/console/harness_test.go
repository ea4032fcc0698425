package console

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"time"

	"honeyfarm/internal/account"
	"honeyfarm/internal/event"
	"honeyfarm/internal/learned"
	"honeyfarm/internal/recording"
	"honeyfarm/internal/store"
	"honeyfarm/internal/store/storetest"
)

const (
	sessionID = "c41d09e6a2b85f70"
	attacker  = "192.0.2.7"
	secret    = "hunter2hunter2"
)

// testFarm stands for the nodes, and notes what it is told.
type testFarm struct {
	*store.Store
	rules []learned.Item
	told  []string
}

func (f *testFarm) Rules() []learned.Item { return f.rules }

func (f *testFarm) End(_ context.Context, session, who string) error {
	f.told = append(f.told, who+" ends "+session)
	return nil
}

func (f *testFarm) Erase(_ context.Context, network netip.Prefix, who string) (store.Erased, error) {
	return f.Store.Erase(network, who)
}

func (f *testFarm) Decide(kind, id string, state learned.State, who string) error {
	f.told = append(f.told, who+" makes "+kind+" "+id+" "+string(state))
	return nil
}

type site struct {
	*testing.T
	*Console
	farm          *testFarm
	viewer, admin []string
	attack        *event.Event
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newSite has one session, with a credential in its URL, its traffic and a command, and one rule.
func newSite(t *testing.T) *site {
	book := account.Book(t.TempDir())
	if err := book.Begin(); err != nil {
		t.Fatal(err)
	}
	farm := &testFarm{Store: storetest.New(t), rules: []learned.Item{
		{Kind: "signature", ID: "s1", State: learned.Awaiting, Reason: "token=" + secret, Body: []byte(`{"parts":["?pwd=` + secret + `"]}`)},
	}}
	s := &site{T: t, Console: New(farm.Store, farm, book, DefaultSettings().Proxy), farm: farm}
	s.viewer = []string{"Authorization", "Bearer " + must(book.Add(account.Token, "siem", account.Viewer))}
	s.admin = []string{"Authorization", "Bearer " + must(book.Add(account.Token, "soar", account.Admin))}
	s.attack = storetest.Event(event.Diverted, attacker, sessionID)
	s.attack.URL.Original = "/icons/?password=" + secret
	command := storetest.Event(event.CommandRun, attacker, sessionID)
	command.Process.Args = []string{"mysql", "-p" + secret}
	storetest.Add(t, s.store, "web-1", s.attack, command)
	s.record("GET / HTTP/1.1\r\nCookie: a="+secret+"\r\n\r\n", "HTTP/1.1 200 OK\r\n\r\nDB_PASSWORD="+secret)
	return s
}

func (s *site) record(in, out string) {
	connection := event.NewID()
	storetest.Record(s, s.store, "web-1", sessionID, []recording.Entry{
		{Time: time.Now(), Kind: recording.In, Connection: connection, Data: []byte(in)},
		{Time: time.Now(), Kind: recording.Out, Connection: connection, Data: []byte(out)},
	}, nil)
}

type answer struct {
	*http.Response
	text string
}

// ask takes "METHOD path", a form, and headers as names and values.
func (s *site) ask(line string, form url.Values, headers ...string) answer {
	method, path, _ := strings.Cut(line, " ")
	r := httptest.NewRequest(method, path, strings.NewReader(form.Encode()))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Add(headers[i], headers[i+1])
	}
	w := httptest.NewRecorder()
	s.Handler().ServeHTTP(w, r)
	return answer{w.Result(), string(must(io.ReadAll(w.Result().Body)))}
}

func (s *site) want(status int, line string, form url.Values, headers ...string) answer {
	s.Helper()
	got := s.ask(line, form, headers...)
	if got.StatusCode != status {
		s.Errorf("%s gave %d, not %d: %.300s", line, got.StatusCode, status, got.text)
	}
	return got
}

// each calls do with every route, as a page and in the API.
func (s *site) each(do func(r route, line string, api bool)) {
	for _, r := range s.routes() {
		id := sessionID
		if strings.HasPrefix(r.path, "/events") {
			id = s.attack.Event.ID
		} else if strings.HasPrefix(r.path, "/rules") {
			id = "s1"
		}
		path := strings.NewReplacer("{$}", "", "{id}", id, "{source...}", attacker, "{kind}", "signature", "{decision}", "pin").Replace(r.path)
		if r.method == "" {
			r.method, path = "DELETE", "/nowhere"
		}
		do(r, r.method+" "+path, false)
		do(r, r.method+" "+apiPrefix+path, true)
	}
}

func (s *site) audited() (entries []string) {
	for _, e := range must(s.store.AuditLog(s.Context(), 0, 100)) {
		entries = append(entries, e.Who+" "+e.Action+" "+e.Subject)
	}
	return entries
}
