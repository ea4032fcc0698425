package signature

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func get(target string, headers ...string) Request {
	return ParseHTTP([]byte("GET " + target + " HTTP/1.1\r\n" + strings.Join(headers, "\r\n") + "\r\n\r\n"))
}

func post(target, body string, headers ...string) Request {
	return append(get(target, headers...).with(0, "POST"), Field{Body, body})
}

func parameter(list, name string) string {
	for item := range strings.SplitSeq(list, "&") {
		if value, found := strings.CutPrefix(item, name+"="); found {
			return value
		}
	}
	return ""
}

var long = strings.Repeat("A", 300)

func TestDeriveKeepsWhatTheFaultNeedsAndNoMore(t *testing.T) {
	const padding = "GET /index.html HTTP/1.1 Mozilla/5.0 "
	for name, c := range map[string]struct {
		bug          func(Request) bool
		attack       Request
		want         string
		variant, not Request
	}{
		"overflow in a parameter": {
			func(r Request) bool { return r.Value(Path) == "/greet" && len(parameter(r.Value(Query), "name")) > 200 },
			get("/greet?lang=en&name="+long+"&page=2", "User-Agent: "+padding, "Cookie: id=alice"),
			`path ~ ^\x2fgreet$ and query ~ (?:^|\x26)name\x3d[^\x26]{201}`,
			get("/greet?name=" + strings.Repeat("z", 201)), get("/greet?name=bob&note=" + long),
		},
		"mark in a padded body": {
			func(r Request) bool { return r.Value(Method) == "POST" && strings.Contains(r.Value(Body), "\xfe%n") },
			post("/any", strings.Repeat(padding, 200)+"\xfe%n"+strings.Repeat(padding, 200)),
			`method ~ ^POST$ and body ~ \xfe\x25n`,
			post("/other", "a&b\n\xfe%n"), post("/any", padding),
		},
		"number of many digits": {
			func(r Request) bool { return regexp.MustCompile(`^bytes=\d{20}`).MatchString(r.Value("range")) },
			get("/", "Range: bytes=123456789012345678901234-"),
			`range ~ ^bytes\x3d[0-9]{20}`,
			get("/a", "Range: bytes=55555555555555555555"), get("/", "Range: bytes=0-99,200-299,400-499,600-699"),
		},
		"length within bounds": {
			func(r Request) bool { return len(r.Value("x-id")) == 7 },
			get("/", "X-Id: abcdefg"),
			`x-id ~ ^[\x00-\xff]{7}$`,
			get("/", "X-Id: 1234567"), get("/", "X-Id: 12345678"),
		},
		"two parameters": {
			func(r Request) bool {
				q := r.Value(Query)
				return strings.Contains(q, "op=rm") && strings.Contains(q, "all=")
			},
			get("/?a=1&op=rm&b=2&all=y"),
			`query ~ op\x3drm[\x00-\xff]*all\x3d`,
			get("/?op=rm&all="), get("/?op=rm"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			replays := 0
			terms, err := Derive(c.attack, func(r Request) (bool, error) { replays++; return c.bug(r), nil })
			s := Signature{Terms: terms}
			if err != nil || s.String() != c.want || replays > 130 {
				t.Fatalf("got %v after %d replays: %v", s, replays, err)
			}
			if !s.Matches(c.attack) || !s.Matches(c.variant) || s.Matches(c.not) {
				t.Error("it matches the wrong requests")
			}
		})
	}
}

func TestDeriveGivesUp(t *testing.T) {
	exact := strings.Repeat("ab", 500)
	for name, c := range map[string]struct {
		bug  func(Request) bool
		want error
	}{
		"when all of a long value is needed": {func(r Request) bool { return r.Value(Body) == exact }, ErrTooIntricate},
		"when any request faults":            {func(Request) bool { return true }, ErrTooIntricate},
		"when the pattern is not the cause": {
			func(r Request) bool {
				return len(r.Value(Body)) > 500 && strings.Trim(r.Value(Body), "abxWX &;,=\"\n\x00") == ""
			}, ErrNotProven,
		},
	} {
		if terms, err := Derive(post("/", exact), func(r Request) (bool, error) { return c.bug(r), nil }); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, %v", name, Signature{Terms: terms}, err)
		}
	}
}

func TestNoSecretIsKept(t *testing.T) {
	const secret = "Hunter2SecretXyz"
	for _, request := range []Request{
		get("/", "Cookie: a=1; sid="+secret), get("/", "Cookie: "+secret), get("/", "Authorization: Bearer "+secret),
		get("/", "Authorization: "+secret+" x"), get("/", "X-Api-Key: "+secret), get("/", "Referer: https://a/reset/"+secret),
		get("/reset/" + secret), get("/?access_token=" + secret), post("/", "user=a&password="+secret+"&b=1"),
		post("/", `{"a": 1, "newPassword": "\"`+secret+`"}`), post("/", "<a> <password>"+secret+"</password></a>"),
		post("/", "--b\r\nContent-Disposition: form-data; name=\"pass\"\r\n\r\n"+secret+"\r\n--b--"),
	} {
		outline := Signature{Terms: Outline(request.WithoutSecrets(), &Ordinary{})}
		shape := Signature{Terms: request.Shape()}
		for name, kept := range map[string]string{
			"replay": string(request.WithoutSecrets().HTTP()), "anonymous replay": string(request.Anonymous().HTTP()),
			"shape": shape.String(), "payload": string(request.Payload()), "outline": outline.String(),
		} {
			if strings.Contains(kept, secret[:8]) {
				t.Errorf("the %s of %q is %q", name, request, kept)
			}
		}
	}
	unnamed := post("/?x="+secret+"&"+secret, `{"`+secret+`": ["`+secret+`"]}`, "X-Y: "+secret, "Content-Type: a/b; boundary="+secret)
	if kept := (Signature{Terms: unnamed.Shape()}).String() + string(unnamed.Anonymous().HTTP()); strings.Contains(kept, secret[:8]) {
		t.Errorf("a value with no telling name is kept: %s", kept)
	}
}

func TestModelStandsForOtherUsersValues(t *testing.T) {
	var model Ordinary
	model.Add(get("/search?q=coffee"))
	stored, _ := json.Marshal(&model)
	model, err := DecodeOrdinary(stored)
	item := func(parts ...Part) Term { return Term{Field: Query, Item: true, Parts: parts} }
	if err != nil || !model.MayMatch(item(Part{Text: []byte("q=tea")}, anything)) {
		t.Error("another word is taken for unusual", err)
	}
	if model.MayMatch(item(Part{Text: []byte("q=%n")}, anything)) || model.MayMatch(item(Part{Text: []byte("q=")}, Part{Class: Any, Min: 200})) ||
		model.MayMatch(containing(Path, "/admin")) {
		t.Error("an unusual request is taken for ordinary")
	}
}

func TestWidenKeepsWhatVariantsShare(t *testing.T) {
	var model Ordinary
	model.Add(get("/cgi-bin/status", "Host: example.org"))
	terms := Outline(get("/cgi-bin/status", "Host: example.org", "X-A: () { :;}; id", "X-B: once"), &model)
	terms = Widen(terms, get("/cgi-bin/status", "Host: example.org", "X-A: () { :;}; ls"), &model)
	if got := (Signature{Terms: terms}).String(); got != `x-a ~ \x28\x29\x20\x7b\x20\x3a\x3b\x7d\x3b\x20` {
		t.Error(got)
	}
}

func randomText(r *rand.Rand, length int) string {
	text := make([]byte, length)
	for i := range text {
		text[i] = "ab1&=/;"[r.IntN(7)]
	}
	return string(text)
}

func randomTerm(r *rand.Rand) Term {
	term := Term{Field: []string{Path, Query, Body, "cookie"}[r.IntN(4)], Item: r.IntN(3) == 0}
	for range 1 + r.IntN(3) {
		part := Part{Class: classes[r.IntN(len(classes))], Except: []string{"", ";"}[r.IntN(2)], Min: r.IntN(3)}
		switch r.IntN(4) {
		case 0:
			part = anything
		case 1:
			part = Part{Text: []byte(strings.ReplaceAll(randomText(r, 1+r.IntN(2)), "&", "a"))}
		case 2:
			part.Max = part.Min + 1
		}
		term.Parts = append(term.Parts, part)
	}
	return term
}

// The filter runs Pattern, and the agent decides by mayMatch: they must agree, and a shape must cover its request.
func TestPatternMatcherAndShapeAgree(t *testing.T) {
	r, matched := rand.New(rand.NewPCG(1, 2)), 0
	for range 2000 {
		term := randomTerm(r)
		pattern := regexp.MustCompile(term.Pattern())
		for range 10 {
			field := Field{term.Field, randomText(r, r.IntN(8))}
			shown := "\n" + field.Name + ": " + field.Value + "\nother: a\n"
			if field.Name == Body {
				shown = field.Value
			}
			matches := Signature{Terms: []Term{term}}.Matches(Request{field})
			if pattern.MatchString(shown) != matches || matches && !mayMatch([]Term{term}, Request{field}.Shape()) {
				t.Fatalf("%s on %q: the matcher says %v", pattern, field.Value, matches)
			} else if matches {
				if key := keys([]Rule{{Signature: Signature{Terms: []Term{term}}}})[0]; !regexp.MustCompile(key).MatchString("\n:method: GET" + shown) {
					t.Fatalf("%s matches %q, and its key %s does not", pattern, shown, key)
				}
				matched++
			}
		}
	}
	if matched < 2000 {
		t.Errorf("only %d cases match", matched)
	}
}

func FuzzRequest(f *testing.F) {
	f.Add([]byte("\n:method: POST\n:path: /a/1234abcd%4\n:query: pass=x&y\ncookie: a=b\n"), []byte(`{"key":"v\"`))
	f.Fuzz(func(t *testing.T, head, body []byte) {
		request := Parse(head, body)
		if size := len(request.HTTP()); len(request.WithoutSecrets().HTTP()) != size || len(request.Anonymous().HTTP()) != size {
			t.Error("blanking changes the length")
		}
		request.Payload()
		ParseHTTP(head)
		for _, field := range request {
			if !mayMatch([]Term{{Field: field.Name, Parts: []Part{{Text: []byte(field.Value)}}}}, request.Shape()) {
				t.Errorf("the shape does not cover %q", field)
			}
		}
	})
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(`{"version":1,"cause":"crash","terms":[{"field":"x","parts":[{"text":"Igon"},{"class":"any","except":"\"/","min":3}]}]}`))
	f.Add([]byte(`{"version":1,"cause":"crash","terms":[{"field":"x\" \"@rx","parts":[]}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		s, err := Decode(data)
		if err != nil {
			return
		}
		s.Matches(get("/", "x: y"))
		for _, term := range s.Terms {
			if pattern := term.Pattern(); strings.ContainsAny(pattern, "\"'/;% \n") {
				t.Errorf("%q needs quoting", pattern)
			}
		}
	})
}
