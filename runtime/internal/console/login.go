package console

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"log/slog"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"honeyfarm/internal/account"
	"honeyfarm/internal/config"
	"honeyfarm/internal/source"
	"honeyfarm/internal/text"
)

const (
	cookieName = "honeyfarm_login"
	loginTime  = 12 * time.Hour
	// maxLogins is how many browsers one user can be logged in on.
	maxLogins = 32
	// proxied is the kind of a caller for whom the sign-on proxy vouches.
	proxied account.Kind = "proxy"
)

// caller is who a request is from.
type caller struct {
	Kind account.Kind `json:"kind"`
	Name string       `json:"name"`
	Role account.Role `json:"role"`
}

func (c caller) IsAdmin() bool { return c.Role == account.Admin }

// String is the caller's name in the audit log.
func (c caller) String() string { return string(c.Kind) + ":" + c.Name }

// logins are held in memory, oldest first, so a restart of the monitor logs everyone out.
type logins struct {
	mu   sync.Mutex
	list []login
}

type login struct {
	key  [sha256.Size]byte
	user string
	// salt is that of the user's password: when the password changes, the login ends.
	salt    string
	expires time.Time
}

func (l *logins) begin(user account.Account) (cookie string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	cookie, own := rand.Text(), 0
	l.list = append(l.list, login{sha256.Sum256([]byte(cookie)), user.Name, user.Salt, time.Now().Add(loginTime)})
	for at, old := range slices.Backward(l.list) {
		if old.user == user.Name {
			own++
		}
		if time.Now().After(old.expires) || old.user == user.Name && own > maxLogins {
			l.list = slices.Delete(l.list, at, at+1)
		}
	}
	return cookie
}

// find returns a request's login, and ends it if told to.
func (l *logins) find(r *http.Request, end bool) (login, bool) {
	cookie, err := r.Cookie(cookieName)
	if err != nil {
		return login{}, false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	key := sha256.Sum256([]byte(cookie.Value))
	at := slices.IndexFunc(l.list, func(l login) bool { return l.key == key && time.Now().Before(l.expires) })
	if at < 0 {
		return login{}, false
	}
	found := l.list[at]
	if end {
		l.list = slices.Delete(l.list, at, at+1)
	}
	return found, true
}

func peer(r *http.Request) netip.Addr {
	address, _ := netip.ParseAddrPort(r.RemoteAddr)
	return address.Addr().WithZone("").Unmap()
}

func (p Proxy) sent(r *http.Request) bool {
	return slices.ContainsFunc(p.Addresses, func(network config.Network) bool { return network.Contains(peer(r)) })
}

// vouchesFor returns the user whom a listed proxy names. Two names mean that it passed on one of the client's.
func (p Proxy) vouchesFor(r *http.Request) (caller, bool) {
	names := r.Header.Values(p.UserHeader)
	if !p.sent(r) || len(names) != 1 || names[0] == "" {
		return caller{}, false
	}
	who := caller{proxied, text.Clip(names[0], 100), account.Viewer}
	if slices.ContainsFunc(p.Admins, func(admin string) bool { return sameName(admin, names[0]) }) {
		who.Role = account.Admin
	}
	return who, true
}

// sameName folds only ASCII case: by Unicode's rules, a stranger's name could fold to an admin's.
func sameName(a, b string) bool { return len(a) == len(b) && strings.EqualFold(a, b) }

func (c *Console) identify(r *http.Request) (caller, error) {
	if who, vouched := c.proxy.vouchesFor(r); vouched {
		return who, nil
	}
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		found, err := c.accounts.CheckToken(strings.TrimSpace(token))
		return caller{found.Kind, found.Name, found.Role}, err
	}
	login, found := c.logins.find(r, false)
	if !found {
		return caller{}, account.ErrUnknown
	}
	user, err := c.accounts.Find(login.user)
	if err != nil || user.Salt != login.salt {
		return caller{}, cmp.Or(err, account.ErrUnknown)
	}
	return caller{user.Kind, user.Name, user.Role}, nil
}

// checkPassword rations wrong guesses by source, and not by name: nobody can lock a user out from elsewhere.
func (c *Console) checkPassword(r *request, name, password string) (account.Account, error) {
	refund, allowed := c.guesses.take(source.Of(peer(r.Request)).String())
	if !allowed {
		return account.Account{}, refusal{http.StatusTooManyRequests, "too many wrong passwords: wait a minute"}
	}
	if err := c.hashing.take(r.Context()); err != nil {
		return account.Account{}, err
	}
	defer c.hashing.done()
	user, err := c.accounts.CheckPassword(name, password)
	if errors.Is(err, account.ErrUnknown) {
		slog.Warn("a wrong password was given to the console", "source", peer(r.Request))
		return user, refusal{http.StatusUnauthorized, "wrong name or password"}
	}
	refund()
	return user, err
}

func (c *Console) setCookie(r *request, value string, lifetime time.Duration) {
	http.SetCookie(r.w, &http.Cookie{
		Name: cookieName, Value: value, Path: "/", MaxAge: int(lifetime.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https",
	})
}

type loginForm struct{ Name, Next, Problem string }

func (c *Console) showLogin(r *request, status int, problem string) {
	form := loginForm{Name: r.PostFormValue("name"), Next: localPath(r.FormValue("next"), "/"), Problem: problem}
	r.show(status, view{Name: "login", Data: form})
}

func (c *Console) loginPage(w http.ResponseWriter, r *http.Request) {
	c.showLogin(&request{Request: r, w: w}, http.StatusOK, "")
}

func (c *Console) login(w http.ResponseWriter, raw *http.Request) {
	r := &request{Request: raw, w: w}
	user, err := c.checkPassword(r, r.PostFormValue("name"), r.PostFormValue("password"))
	if refused, ok := errors.AsType[refusal](err); ok {
		c.showLogin(r, refused.status, refused.reason)
	} else if err != nil {
		r.fail(err)
	} else {
		slog.Info("a user logged in to the console", "user", user.Name, "source", peer(raw))
		c.setCookie(r, c.logins.begin(user), loginTime)
		http.Redirect(w, raw, localPath(r.PostFormValue("next"), "/"), http.StatusSeeOther)
	}
}

func (c *Console) logout(r *request) (any, error) {
	c.logins.find(r.Request, true)
	c.setCookie(r, "", -time.Second)
	return redirect("/login"), nil
}

func (c *Console) account(r *request) (any, error) { return r.caller, nil }

func (c *Console) changePassword(r *request) (any, error) {
	password := r.PostFormValue("new")
	if r.caller.Kind != account.User {
		return nil, refusal{http.StatusForbidden, "only a user of the console itself has a password here"}
	} else if err := account.CheckNewPassword(password); err != nil {
		return nil, refusal{http.StatusBadRequest, err.Error()}
	} else if password != r.PostFormValue("again") {
		return nil, refusal{http.StatusBadRequest, "the two new passwords differ"}
	}
	if _, err := c.checkPassword(r, r.caller.Name, r.PostFormValue("old")); err != nil {
		return nil, err
	}
	if err := c.store.Audit(r.caller.String(), "set-password", r.caller.Name); err != nil {
		return nil, err
	}
	return redirect("/login"), c.accounts.SetPassword(r.caller.Name, password)
}
