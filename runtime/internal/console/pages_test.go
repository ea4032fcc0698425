package console

import (
	"encoding/json"
	"fmt"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"golang.org/x/net/html"

	"honeyfarm/internal/agent"
	"honeyfarm/internal/event"
	"honeyfarm/internal/learned"
	"honeyfarm/internal/signature"
	"honeyfarm/internal/store"
	"honeyfarm/internal/store/storetest"
)

const hostile = "\"'></code></title><evil onevil=1>\x1b[2J\r\n\u202e\u009b\xff\x00=cmd()"

var controls = regexp.MustCompile(`[^\P{C}\n\t]`)

// spoil puts hostile text into every string that a value has, or can have.
func spoil(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		v.SetString(hostile)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		spoil(v.Elem())
	case reflect.Slice:
		if v.Type().Elem().Kind() != reflect.Uint8 {
			v.Set(reflect.MakeSlice(v.Type(), 2, 2))
			spoil(v.Index(0))
			spoil(v.Index(1))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if v.Field(i).CanSet() {
				spoil(v.Field(i))
			}
		}
	}
}

func spoiled[T any]() *T {
	value := new(T)
	spoil(reflect.ValueOf(value).Elem())
	return value
}

func TestHostileTextStaysText(t *testing.T) {
	s := newSite(t)
	for _, action := range []string{
		event.SessionEnded, event.Diverted, event.HoneytokenUsed, event.CommandRun, event.ConnectionAttempted, event.FileLeft, "other",
		event.WorkerFaulted, event.HeapOverflow,
	} {
		// The store refuses an event with anything else in these few fields.
		e, sound := spoiled[event.Event](), storetest.Event(action, attacker, sessionID)
		e.Event.ID, e.Event.Action, e.Source.IP, e.Vulnerability.ID = sound.Event.ID, action, attacker, sound.Vulnerability.ID
		e.Honeyfarm.Version, e.Honeyfarm.Session, e.Honeyfarm.DecoyHost = event.Version, sessionID, ""
		if action != event.HeapOverflow {
			e.Honeyfarm.Heap = nil
		}
		storetest.Add(t, s.store, "web-1", e)
		s.attack = e
	}
	s.record("GET /"+hostile[:35]+" HTTP/1.1\r\nA: "+hostile+"\r\n\r\n"+hostile, "HTTP/1.1 200 "+hostile+"\r\n\r\n"+hostile)
	s.store.Hold(sessionID, hostile, hostile)
	s.store.SetNode(store.NodeState{
		Name: "web-1", Kind: store.WebNode, Error: hostile, Status: must(json.Marshal(spoiled[agent.Status]())),
		SelfTest: store.SelfTest{Time: time.Now(), Error: hostile},
	})
	rule := spoiled[learned.Item]()
	rule.Kind, rule.ID, rule.Hits = "signature", "s1", map[string]uint64{hostile: 1}
	rule.Body = must(json.Marshal(map[string]any{hostile: hostile, "stack": []string{hostile}}))
	s.farm.rules = []learned.Item{*rule}

	showing := map[string]bool{}
	check := func(r route, line string, api bool) {
		if r.template == "" || r.template == "erased" {
			return
		}
		got := s.ask(line, nil, s.admin...)
		if found := controls.FindString(got.text); found != "" || !utf8.ValidString(got.text) || got.StatusCode >= 500 || api && !json.Valid([]byte(got.text)) {
			t.Errorf("%s gave %d, with %q", line, got.StatusCode, found)
		}
		if got.Header.Get("Content-Security-Policy") != policy || api != (got.Header.Get("Content-Type") == "application/json") {
			t.Errorf("%s has the headers %v", line, got.Header)
		}
		for n := range must(html.Parse(strings.NewReader(got.text))).Descendants() {
			if !api && (n.Data == "evil" || slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == "onevil" })) {
				t.Errorf("%s has the attacker's markup", line)
			}
			if !api && n.Type == html.TextNode && strings.Contains(n.Data, `<evil onevil=1>\x1b[2J`) {
				showing[r.template] = true
			}
		}
	}
	s.each(check)
	for _, name := range []string{"q", "source", "cve", "node", "action", "since", "severity", "order", "kind", "range", "offset"} {
		s.requests = newLimiter(1, 100)
		s.each(func(r route, line string, api bool) { check(r, line+"?"+name+"="+url.QueryEscape(hostile), api) })
	}
	if page := s.ask("GET /events/"+s.attack.Event.ID, nil, s.viewer...).text; strings.Count(page, `_stack</code></p><div class="bytes">`) != 2 {
		t.Error("a heap fault lacks its stacks")
	}
	for _, name := range []string{"overview", "session", "events", "event", "source", "fleet", "rules", "rule", "audit"} {
		if !showing[name] {
			t.Errorf("the page %s does not show the text", name)
		}
	}
}

func TestARevealIsLogged(t *testing.T) {
	s := newSite(t)
	session, attack := "/sessions/"+sessionID, "/events/"+s.attack.Event.ID
	for _, path := range []string{session, attack, session + "/export?format=har", session + "/export?format=Asciicast"} {
		if text := s.want(200, "GET "+path, nil, s.admin...).text; strings.Contains(text, secret) || !strings.Contains(text, "**************") {
			t.Errorf("%s is not masked", path)
		}
	}
	for _, path := range []string{session + "/reveal", attack + "/reveal", session + "/export?format=har"} {
		if text := s.want(200, "POST "+path, nil, s.admin...).text; !strings.Contains(text, secret) || strings.Contains(text, "data-revision") {
			t.Errorf("%s reveals nothing", path)
		}
	}
	want := []string{"token:soar reveal session " + sessionID + " as har", "token:soar reveal event " + s.attack.Event.ID, "token:soar reveal session " + sessionID}
	if got := s.audited(); !slices.Equal(got, want) {
		t.Errorf("the audit log has %q", got)
	}
}

func TestASearchCannotFindACredential(t *testing.T) {
	s := newSite(t)
	planted := storetest.Event(event.Observed, attacker, "")
	planted.URL.Original = "/hunter2"
	storetest.Add(t, s.store, "web-1", planted)
	for words, want := range map[string]int{"password=h": 0, "password=x": 0, "-phunter": 0, "HUNTER2": 1, "/icons/?password": 1} {
		var page store.Page[store.Record]
		json.Unmarshal([]byte(s.want(200, "GET /api/v1/events?limit=1&q="+url.QueryEscape(words), nil, s.viewer...).text), &page)
		if len(page.Items) != want || page.Next != 0 {
			t.Errorf("%s finds %d, and next is %d", words, len(page.Items), page.Next)
		}
	}
	s.want(400, "GET /api/v1/sessions?q=password%3Dh", nil, s.viewer...)
}

func TestPagesCoverEveryEventOnce(t *testing.T) {
	s := newSite(t)
	for range 18 {
		storetest.Add(t, s.store, "web-1", storetest.Event(event.Refused, "2001:db8::1", ""))
	}
	var seqs []int64
	for page := (store.Page[store.Record]{}); len(seqs) == 0 || page.Next != 0; {
		text := s.want(200, fmt.Sprint("GET /api/v1/events?limit=5&since=1+D&before=", page.Next), nil, s.viewer...).text
		page = store.Page[store.Record]{}
		json.Unmarshal([]byte(text), &page)
		if len(page.Items) != 5 {
			t.Fatalf("a page is %s", text)
		}
		for _, record := range page.Items {
			seqs = append(seqs, record.Seq)
		}
	}
	if len(seqs) != 20 || len(slices.Compact(seqs)) != 20 {
		t.Errorf("got %v", seqs)
	}
	for _, period := range periods {
		var o overview
		json.Unmarshal([]byte(s.want(200, "GET /api/v1/?range="+period.name, nil, s.viewer...).text), &o)
		if page := s.want(200, "GET /?range="+period.name, nil, s.viewer...).text; o.Attacks != 19 || !strings.Contains(page, `<rect class="refused" x=`) {
			t.Errorf("%s counts %d attacks", period.name, o.Attacks)
		}
	}
}

func TestTheSearchBoxKnowsWhatWasTyped(t *testing.T) {
	s := newSite(t)
	for typed, want := range map[string]string{
		" ::ffff:192.0.2.7 ": "/sources/192.0.2.7/32", "cve-2021-41773": "/events?cve=CVE-2021-41773", "C41D09E6": "/sessions/" + sessionID,
		s.attack.Event.ID: "/events/" + s.attack.Event.ID, "decade": "/events?q=decade", "a&b": "/events?q=a%26b",
	} {
		if got := s.want(303, "GET /search?q="+url.QueryEscape(typed), nil, s.viewer...).Header.Get("Location"); got != want {
			t.Errorf("%q leads to %s", typed, got)
		}
		s.want(200, "GET "+want, nil, s.viewer...)
	}
}

func TestAnAdminHoldsEndsDecidesAndErases(t *testing.T) {
	s := newSite(t)
	session, source := "/api/v1/sessions/"+sessionID[:8], url.Values{"source": {attacker}}
	s.want(204, "POST "+session+"/hold", url.Values{"reason": {"case 7"}}, s.admin...)
	s.want(204, "POST "+session+"/end", nil, s.admin...)
	s.want(204, "POST /api/v1/rules/signature/s1/approve", nil, s.admin...)
	s.want(404, "POST /api/v1/rules/signature/s2/approve", nil, s.admin...)
	if want := []string{"token:soar ends " + sessionID, "token:soar makes signature s1 active"}; !slices.Equal(s.farm.told, want) {
		t.Errorf("the farm was told %q", s.farm.told)
	}
	s.want(400, "POST /api/v1/sources/erase", nil, s.admin...)
	s.want(200, "POST /sources/erase", source, s.admin...)
	s.want(200, "GET "+session, nil, s.viewer...)
	s.want(204, "POST "+session+"/release", nil, s.admin...)
	s.want(200, "POST /api/v1/sources/erase", source, s.admin...)
	s.want(404, "GET "+session, nil, s.viewer...)
}

func TestALivePageWaitsForAChange(t *testing.T) {
	s := newSite(t)
	path := "GET /sessions/" + sessionID
	revision := regexp.MustCompile(`data-revision="(.*?)"`).FindStringSubmatch(s.ask(path, nil, s.viewer...).text)[1]
	next := make(chan answer)
	go func() { next <- s.ask(path, nil, append(s.viewer, afterHeader, revision)...) }()
	select {
	case <-next:
		t.Fatal("the answer came with no change")
	case <-time.After(200 * time.Millisecond):
	}
	e := storetest.Event(event.CommandRun, attacker, sessionID)
	e.Process.Executable = "/usr/bin/whoami"
	storetest.Add(t, s.store, "web-1", e)
	if !strings.Contains((<-next).text, "whoami") {
		t.Error("the change is missing")
	}
}

func TestASignatureIsShownAsItsPattern(t *testing.T) {
	s := newSite(t)
	term := signature.Term{Field: signature.Body, Parts: []signature.Part{{Text: []byte("crash&pwd=" + secret)}}}
	s.farm.rules[0].Body = must(json.Marshal(signature.Signature{Version: signature.Version, Cause: "crash", Terms: []signature.Term{term}}))
	if text := s.want(200, "GET /api/v1/rules/signature/s1", nil, s.viewer...).text; !strings.Contains(text, "body ~ ^crash") || strings.Contains(text, secret) {
		t.Errorf("the rule is %s", text)
	}
}

func TestALongTimelineComesInPages(t *testing.T) {
	s := newSite(t)
	body := strings.Repeat("a", 2*blockBytes)
	s.record(strings.Repeat("GET / HTTP/1.1\r\n\r\n", 400), strings.Repeat(fmt.Sprintf("HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s", len(body), body), 50))
	steps := 0
	for page := (sessionPage{}); steps == 0 || page.Next != 0; steps += len(page.Timeline) {
		text := s.want(200, fmt.Sprint("GET /api/v1/sessions/", sessionID, "?offset=", page.Next), nil, s.viewer...).text
		page = sessionPage{}
		if json.Unmarshal([]byte(text), &page); len(text) > 2*bytesShown || len(page.Timeline) == 0 || len(page.Timeline) > stepsShown {
			t.Fatalf("a page has %d steps in %d bytes", len(page.Timeline), len(text))
		}
	}
	if steps != 454 {
		t.Errorf("the pages have %d steps", steps)
	}
}
