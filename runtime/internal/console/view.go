package console

import (
	"cmp"
	"fmt"
	"html/template"
	"io/fs"
	"net/url"
	"path"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"

	"honeyfarm/internal/event"
	"honeyfarm/internal/evidence"
	"honeyfarm/internal/text"
)

// A page shows only so much of one line in a list, and of one head, body or field.
const (
	lineBytes  = 300
	blockBytes = 8 << 10
)

// view is what a template is given.
type view struct {
	Name     string
	Data     any
	Caller   caller
	Revision string

	url *url.URL
}

// Param returns what was typed for a parameter, less what a field cannot show.
func (v view) Param(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return -1
	}, v.url.Query().Get(name))
}

func (v view) Filtered() bool { return v.url.RawQuery != "" }
func (v view) Here() string   { return v.url.RequestURI() }

// With returns a link to the start of this page with one parameter changed.
func (v view) With(name string, value any) string {
	query := v.url.Query()
	query.Del("before")
	query.Del("offset")
	query.Set(name, fmt.Sprint(value))
	return "?" + query.Encode()
}

// About gives a part of a page its own data.
func (v view) About(data any) view {
	v.Data = data
	return v
}

// functions are for templates. Whatever a node or a client wrote goes through safe, line or lines:
// html/template sees to markup, but lets control characters and direction marks through.
var functions = template.FuncMap{
	"safe":    text.Safe,
	"line":    func(s string) string { return text.Safe(shorten(s, lineBytes)) },
	"lines":   lines,
	"number":  func(n any) string { return humanize.Comma(whole(n)) },
	"count":   count,
	"size":    func(n any) string { return humanize.IBytes(uint64(max(whole(n), 0))) },
	"percent": percent,
	"clock":   func(t time.Time) string { return t.UTC().Format(time.DateTime) },
	"ago":     ago,
	"length":  func(from, to time.Time) string { return to.Sub(from).Round(time.Second).String() },
	"list":    func(items ...string) []string { return items },
	"join":    strings.Join,
	"fields":  fieldsOf,
	"gist":    gist,
	"label":   label,
	"segment": url.PathEscape,
}

// pages holds each template, within the layout.
var pages = func() map[string]*template.Template {
	layout := template.Must(template.New("layout.html").Funcs(functions).ParseFS(files, "templates/layout.html", "templates/parts.html"))
	names, _ := fs.Glob(files, "templates/pages/*.html")
	parsed := map[string]*template.Template{}
	for _, name := range names {
		parsed[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(layout.Clone()).ParseFS(files, name))
	}
	return parsed
}()

func whole(n any) int64 { return reflect.ValueOf(n).Convert(reflect.TypeFor[int64]()).Int() }

func count(n any, noun string) string {
	if whole(n) != 1 {
		noun += "s"
	}
	return humanize.Comma(whole(n)) + " " + noun
}

func shorten(s string, limit int) string {
	if len(s) > limit {
		return s[:limit] + "…"
	}
	return s
}

// lines returns the start of a text that has several, safe to show.
func lines(data any) string {
	whole := fmt.Sprintf("%s", data)
	shown := strings.Join(evidence.Lines([]byte(text.Clip(whole, blockBytes))), "\n")
	if len(whole) > blockBytes {
		shown += fmt.Sprintf("\n… and %s more", humanize.IBytes(uint64(len(whole)-blockBytes)))
	}
	return strings.TrimRight(shown, "\n")
}

func ago(t time.Time) string {
	switch since := time.Since(t); {
	case since < time.Minute:
		return "just now"
	case since < time.Hour:
		return fmt.Sprintf("%d min ago", int(since.Minutes()))
	case since < 48*time.Hour:
		return fmt.Sprintf("%d h ago", int(since.Hours()))
	default:
		return fmt.Sprintf("%d days ago", int(since.Hours()/24))
	}
}

var labels = map[string]string{
	event.Diverted: "Diverted", event.Hosted: "Hosted", event.CommandRun: "Command", event.NameLookedUp: "Look-up",
	event.ConnectionAttempted: "Connection", event.FileLeft: "File", event.HoneytokenUsed: "Honeytoken",
	event.SessionEnded: "Ended", event.ConnectionCut: "Cut", event.LimitReached: "Limit",
}

// label names an action on a timeline.
func label(action string) string { return cmp.Or(labels[action], "Event") }

// gist is the part of an event that an analyst reads first. It is not yet safe to show.
func gist(e *event.Event) string {
	words := []string{e.HTTP.Request.Method, e.URL.Original}
	switch e.Event.Action {
	case event.CommandRun:
		return evidence.CommandLine(e)
	case event.FileLeft:
		return e.File.Path
	case event.NameLookedUp, event.ConnectionAttempted:
		words = append([]string{evidence.Endpoint(e.Destination)}, words...)
	}
	if heap := e.Honeyfarm.Heap; heap != nil {
		words = append([]string{heap.Access, "past a buffer in", heap.Program}, heap.FaultStack[:min(1, len(heap.FaultStack))]...)
	}
	if strings.HasPrefix(e.UserAgent.Original, "() {") {
		words = append(words, e.UserAgent.Original)
	}
	if words = slices.DeleteFunc(words, func(word string) bool { return word == "" }); e.Event.Reason != "" && len(words) > 0 {
		words = append([]string{e.Event.Reason + ":"}, words...)
	}
	return cmp.Or(strings.Join(words, " "), e.Event.Reason)
}
