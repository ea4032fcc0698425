package alert

import (
	"encoding/json"
	"os"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"honeyfarm/internal/event"
	"honeyfarm/internal/severity"
	"honeyfarm/internal/store/storetest"
)

// fill puts s into every text field below value.
func fill(value reflect.Value, s string) {
	switch {
	case !value.CanSet():
	case value.Kind() == reflect.String:
		value.SetString(s)
	case value.Type() == reflect.TypeFor[[]string]():
		value.Set(reflect.ValueOf([]string{s, s}))
	case value.Kind() == reflect.Struct:
		for i := range value.NumField() {
			fill(value.Field(i), s)
		}
	}
}

func isOneLine(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool { return !strconv.IsPrint(r) })
}

// cefLine is the grammar of a line: a value holds = and \ only behind a backslash.
var cefLine = regexp.MustCompile(`^<\d+>1 \S+ \S+ honeyfarm - - - CEF:0\|(?:(?:[^|\\]|\\[|\\])*\|){6}(?:\w+=(?:[^=\\]|\\[=\\])*(?: |$))+$`)

func FuzzHostileTextStaysText(f *testing.F) {
	for _, seed := range []string{"<script>alert(1)</script><!channel> <http://a|b> &amp;", "\x1b]0;x\a\x1b[2J\u009b\u202e", "a\r\n<13>1 forged\u2028",
		"=cmd|' /C calc'!A0 forged=1\\", "\xff\xc3\x00", strings.Repeat("=\\\xff€", 3000)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, hostile string) {
		for _, action := range []string{event.Diverted, hostile} {
			e := event.New("")
			fill(reflect.ValueOf(e).Elem(), hostile)
			e.Event.Action, e.Honeyfarm.SomeoneElses = action, true
			m := ofEvent(e, severity.Low, 1)
			m.Detail = hostile
			if line := m.syslog(); !isOneLine(line) || len(line) > 8000 || !cefLine.MatchString(line) || !strings.Contains(line, " cn1=1") {
				t.Errorf("syslog: %q", line)
			}
			if strings.ContainsAny(m.Title, "<>@*`[|=") || !isOneLine(m.Title) {
				t.Errorf("title: %q", m.Title)
			}
			line, _ := m.ecs()
			var back event.Event
			if json.Unmarshal(line, &back) != nil || !isOneLine(string(line[:len(line)-1])) || back.HTTP.Request.Method != string([]rune(m.Event.HTTP.Request.Method)) {
				t.Errorf("ECS: %q", line)
			}
			if body, _ := m.slack(); !json.Valid(body) || strings.ContainsAny(string(body), "<>") || strings.Contains(string(body), `"type":"mrkdwn"`) {
				t.Errorf("Slack: %q", body)
			}
		}
	})
}

func TestALineOfCEF(t *testing.T) {
	e := storetest.Event(event.Diverted, "192.0.2.7", "c41d09e6a2b85f70")
	e.Timestamp, e.Event.ID, e.Host.Name, e.URL.Original = time.Unix(1800000000, 0), "5f1c0a9e77d2b310", "web-1", "/?a=b|\n"
	want := `<133>1 2027-01-15T08:00:00.000000Z web-1 honeyfarm - - - CEF:0|honeyfarm|honeyfarm|1|diverted|` +
		`192.0.2.7 tried CVE-2021-41773 on web-1, and was diverted|3|rt=1800000000000 externalId=5f1c0a9e77d2b310 dvchost=web-1 src=192.0.2.7 ` +
		`cs1Label=cve cs1=CVE-2021-41773 cs2Label=session cs2=c41d09e6a2b85f70 cs3Label=placement cs3=local request=/?a\=b|\\n`
	if got := ofEvent(e, severity.Low, 1).syslog(); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestCredentialsAreMasked(t *testing.T) {
	e := storetest.Event(event.Diverted, "192.0.2.7", "")
	e.URL.Original, e.Process.Args = "/login?password=hunter2hunter2", []string{"curl", "http://me:hunter2hunter2@example.net/"}
	m := ofEvent(e, severity.Low, 1)
	line, _ := m.ecs()
	body, _ := m.slack()
	if all := m.syslog() + string(line) + string(body); strings.Contains(all, "hunter2") {
		t.Error(all)
	}
}

func TestTheSchemaHasEveryField(t *testing.T) {
	type schema struct{ Properties map[string]schema }
	var published schema
	data, err := os.ReadFile("../../../docs/event.schema.json")
	if err != nil || json.Unmarshal(data, &published) != nil {
		t.Fatal("the schema is unreadable:", err)
	}
	var compare func(path string, of reflect.Type, in schema)
	compare = func(path string, of reflect.Type, in schema) {
		for field := range of.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if inner, listed := in.Properties[name]; !listed && field.IsExported() {
				t.Errorf("add %s%s to docs/event.schema.json", path, name)
			} else if field.Type.Kind() == reflect.Pointer && field.IsExported() {
				compare(path+name+".", field.Type.Elem(), inner)
			} else if field.Type.Kind() == reflect.Struct {
				compare(path+name+".", field.Type, inner)
			}
		}
	}
	compare("", reflect.TypeFor[event.Event](), published)
	compare("honeyfarm.digest.", reflect.TypeFor[Digest](), published.Properties["honeyfarm"].Properties["digest"])
}
