package console

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"honeyfarm/internal/account"
	"honeyfarm/internal/config"
)

func (s *site) firstPassword() string { return must(s.accounts.FirstPassword()) }

func (s *site) logIn(name, password string) []string {
	cookie := s.want(303, "POST /login", url.Values{"name": {name}, "password": {password}}).Cookies()[0]
	if !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode {
		s.Errorf("the cookie is %v", cookie)
	}
	return []string{"Cookie", cookie.Name + "=" + cookie.Value}
}

func TestEveryRouteRefusesAStranger(t *testing.T) {
	s := newSite(t)
	for _, headers := range [][]string{
		nil, {"Authorization", "Bearer "}, {"Authorization", s.admin[1] + "x"}, {"Cookie", cookieName + "=guess"},
		{"X-Forwarded-User", "admin", "X-Forwarded-For", "127.0.0.1"}, {afterHeader, "1"},
	} {
		s.each(func(r route, line string, api bool) {
			if api || r.method != "GET" {
				s.want(401, line, url.Values{"source": {attacker}}, headers...)
			} else if to := s.want(303, line, nil, headers...).Header.Get("Location"); !strings.HasPrefix(to, "/login?") {
				t.Errorf("%s leads to %s", line, to)
			}
		})
	}
	for _, path := range []string{"/static/", "/static/..%2ftemplates%2flayout.html", "/static/%2e%2e"} {
		if got := s.ask("GET "+path, nil); got.StatusCode == 200 {
			t.Errorf("%s is served: %.100s", path, got.text)
		}
	}
	if len(s.audited()) > 0 || len(s.farm.told) > 0 {
		t.Error("a stranger changed something")
	}
}

func TestAViewerChangesNothingAndSeesNoCredential(t *testing.T) {
	s := newSite(t)
	s.each(func(r route, line string, _ bool) {
		got := s.ask(line, url.Values{"source": {attacker}}, s.viewer...)
		changes := r.method == "POST" && r.path != "/logout"
		if refused := got.StatusCode == 403; refused != (changes || r.path == "/audit") || got.StatusCode >= 500 || strings.Contains(got.text, secret) {
			t.Errorf("%s gave %d: %s", line, got.StatusCode, got.text)
		}
	})
	if len(s.audited()) > 0 || len(s.farm.told) > 0 {
		t.Error("a viewer changed something")
	}
}

func TestAnotherSiteCannotUseALogin(t *testing.T) {
	s := newSite(t)
	cookie := s.logIn("admin", s.firstPassword())
	for _, headers := range [][]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "http://example.com:8082"}} {
		s.want(403, "POST /login", nil, headers...)
		s.each(func(r route, line string, _ bool) {
			if r.method == "POST" {
				s.want(403, line, url.Values{"source": {attacker}}, append(headers, cookie...)...)
			}
		})
	}
	s.want(303, "POST /sessions/"+sessionID+"/hold", nil, append(cookie, "Sec-Fetch-Site", "same-origin")...)
}

func TestALoginEnds(t *testing.T) {
	s := newSite(t)
	password := must(s.accounts.Add(account.User, " Ann ", account.Viewer))
	for _, end := range []func(cookie []string){
		func(cookie []string) { s.want(303, "POST /logout", nil, cookie...) },
		func([]string) { s.logins.list[len(s.logins.list)-1].expires = time.Now() },
		func(cookie []string) {
			s.want(400, "POST /account/password", url.Values{"old": {password}, "new": {"short"}, "again": {"short"}}, cookie...)
			s.want(401, "POST /account/password", url.Values{"old": {"wrong"}, "new": {secret}, "again": {secret}}, cookie...)
			s.want(303, "POST /account/password", url.Values{"old": {password}, "new": {secret}, "again": {secret}}, cookie...)
			password = secret
		},
		func([]string) { s.accounts.Remove(account.User, "ann") },
	} {
		cookie := s.logIn("ANN", password)
		s.want(200, "GET /api/v1/fleet", nil, cookie...)
		end(cookie)
		s.want(401, "GET /api/v1/fleet", nil, cookie...)
	}
	s.accounts.Remove(account.Token, "siem")
	s.want(401, "GET /api/v1/fleet", nil, s.viewer...)
}

func TestTheFirstPasswordGoesWhenItIsChanged(t *testing.T) {
	s := newSite(t)
	first, info := s.firstPassword(), must(os.Stat(filepath.Join(string(s.accounts), "first-password")))
	if s.accounts.Begin(); s.firstPassword() != first || info.Mode() != 0o600 || len(first) < 20 {
		t.Errorf("the password %q has mode %v, and is now %q", first, info.Mode(), s.firstPassword())
	}
	s.accounts.SetPassword("admin", secret)
	s.accounts.Begin()
	stored := string(must(os.ReadFile(filepath.Join(string(s.accounts), "accounts.json"))))
	if _, err := s.accounts.FirstPassword(); err == nil || strings.Contains(stored, secret) || strings.Contains(stored, s.admin[1][7:]) {
		t.Error("a secret is on disk")
	}
}

func TestGuessesAreRationed(t *testing.T) {
	s := newSite(t)
	s.guesses = newLimiter(1e-9, 2)
	for range 3 {
		s.logIn("admin", s.firstPassword())
	}
	s.want(401, "POST /login", url.Values{"name": {"admin"}, "password": {"wrong"}})
	s.want(401, "POST /login", url.Values{"name": {"nobody"}})
	s.want(429, "POST /login", url.Values{"name": {"admin"}, "password": {s.firstPassword()}}, "X-Forwarded-For", "192.0.2.99")
}

func TestRequestsAreRationedByCaller(t *testing.T) {
	s := newSite(t)
	s.requests = newLimiter(1e-9, 1)
	s.want(200, "GET /api/v1/fleet", nil, s.viewer...)
	s.want(429, "GET /api/v1/fleet", nil, s.viewer...)
	s.want(200, "GET /api/v1/fleet", nil, s.admin...)
}

func TestALoginLeadsOnlyIntoTheConsole(t *testing.T) {
	for next, want := range map[string]string{
		"/events?q=a": "/events?q=a", "//evil.example": "/", `/\evil.example`: "/", "https://evil.example": "/", "/\t/evil.example": "/", "": "/",
	} {
		if got := localPath(next, "/"); got != want {
			t.Errorf("%q leads to %q", next, got)
		}
	}
}

func TestOnlyAListedProxyVouches(t *testing.T) {
	s := newSite(t)
	s.proxy.Admins = []string{"Kim@example.com"}
	s.proxy.Addresses = []config.Network{{Prefix: netip.MustParsePrefix("198.51.100.0/24")}}
	s.want(401, "GET /api/v1/audit", nil, "X-Forwarded-User", "kim@example.com")
	s.proxy.Addresses[0].Prefix = netip.MustParsePrefix("192.0.2.0/24")
	s.want(200, "GET /api/v1/audit", nil, "X-Forwarded-User", "kim@example.com")
	s.want(403, "GET /api/v1/audit", nil, "X-Forwarded-User", "\u212aim@example.com")
	s.want(200, "GET /api/v1/fleet", nil, "X-Forwarded-User", "ann")
	s.want(401, "GET /api/v1/fleet", nil, "X-Forwarded-User", "kim@example.com", "X-Forwarded-User", "ann")
	s.want(401, "GET /api/v1/fleet", nil)
}

func TestOffLoopbackThereIsOnlyTLS(t *testing.T) {
	s, dir := newSite(t), t.TempDir()
	listener := must(Listen(Settings{Listen: netip.MustParseAddrPort("0.0.0.0:0")}, dir))
	go s.Serve(t.Context(), listener)
	address := netip.AddrPortFrom(netip.MustParseAddr("127.0.0.1"), netip.MustParseAddrPort(listener.Addr().String()).Port()).String()
	own, roots := must(os.ReadFile(filepath.Join(dir, "self-signed.pem"))), x509.NewCertPool()
	roots.AppendCertsFromPEM(own)
	client := &http.Client{
		Transport:     &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	if got := must(client.Get("http://" + address + "/login")); got.StatusCode != 400 {
		t.Errorf("plain HTTP gave %s", got.Status)
	}
	got := must(client.PostForm("https://"+address+"/login", url.Values{"name": {"admin"}, "password": {s.firstPassword()}}))
	if !got.Cookies()[0].Secure {
		t.Error("the cookie may be sent without TLS")
	}
	if selfSign(filepath.Join(dir, "self-signed.pem")); string(must(os.ReadFile(filepath.Join(dir, "self-signed.pem")))) != string(own) {
		t.Error("a restart changes the certificate")
	}
	if _, err := Listen(Settings{Listen: netip.MustParseAddrPort("127.0.0.1:0"), Certificate: os.DevNull}, dir); err == nil {
		t.Error("an empty certificate is taken")
	}
}
