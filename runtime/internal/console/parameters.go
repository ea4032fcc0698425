package console

import (
	"cmp"
	"encoding"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"honeyfarm/internal/config"
	"honeyfarm/internal/store"
)

const (
	pageSize = 50
	maxPage  = 500
)

var timeLayouts = []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly}

func (r *request) word(name string) string { return strings.TrimSpace(r.Form.Get(name)) }

// reject notes the first parameter that is wrong.
func (r *request) reject(name string, err error) {
	if err != nil && r.bad == nil {
		r.bad = refusal{http.StatusBadRequest, fmt.Sprintf("%s: %.300s", name, err)}
	}
}

func (r *request) read(name string, into encoding.TextUnmarshaler) {
	if value := r.word(name); value != "" {
		r.reject(name, into.UnmarshalText([]byte(value)))
	}
}

func (r *request) number(name string) int64 {
	value, err := strconv.ParseUint(cmp.Or(r.word(name), "0"), 10, 53)
	if err != nil {
		r.reject(name, fmt.Errorf("%.40q is no number", r.word(name)))
		return 0
	}
	return int64(value)
}

// choice returns the place of a parameter's value among choices, the first of which is the default.
func (r *request) choice(name string, choices ...string) int {
	at := slices.Index(choices, cmp.Or(strings.ToLower(r.word(name)), choices[0]))
	if at < 0 {
		r.reject(name, fmt.Errorf("%.40q is not one of %s", r.word(name), strings.Join(choices, ", ")))
	}
	return max(at, 0)
}

func (r *request) flag(name string) bool {
	return r.choice(name, "false", "true", "0", "1", "no", "yes", "off", "on")%2 == 1
}

// moment reads a time in UTC, or how long ago it was.
func (r *request) moment(name string) time.Time {
	value := r.word(name)
	if value == "" {
		return time.Time{}
	}
	for _, layout := range timeLayouts {
		if moment, err := time.Parse(layout, strings.ToUpper(strings.Replace(value, " ", "T", 1))); err == nil {
			return moment
		}
	}
	var ago config.Duration
	if ago.UnmarshalText([]byte(value)) != nil || ago.Duration < 0 {
		r.reject(name, fmt.Errorf("%.40q is no time: write 2027-01-31 14:00, or how long ago, such as 90m or 7d", value))
	}
	return time.Now().Add(-ago.Duration)
}

func (r *request) limit() int {
	limit := r.number("limit")
	if limit > maxPage {
		r.reject("limit", fmt.Errorf("a page holds at most %d", maxPage))
	}
	return int(cmp.Or(limit, pageSize))
}

// filter reads what sessions and events are searched by.
func (r *request) filter() store.Filter {
	var network config.Network
	f := store.Filter{
		Since: r.moment("since"), Until: r.moment("until"), CVE: r.word("cve"), Node: r.word("node"),
		Action: strings.ToLower(r.word("action")), Session: r.word("session"),
		Live: r.flag("live"), Held: r.flag("held"), SelfTests: r.flag("self_tests"), Before: r.number("before"), Limit: r.limit(),
	}
	r.read("severity", &f.MinSeverity)
	r.read("source", &network)
	f.Source = network.Prefix
	return f
}
