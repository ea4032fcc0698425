package bystander

import (
	"bufio"
	"io"
	"net/http"
	"net/netip"
	"strings"
	"testing"

	"honeyfarm/internal/wire"
)

func attack(head, pending string) wire.Attack {
	return wire.Attack{Source: netip.MustParseAddrPort("192.0.2.1:5"), Head: []byte(head), Pending: []byte(pending)}
}

func TestEachSignMakesARequestSomeoneElses(t *testing.T) {
	for _, name := range []string{"Via", "Forwarded", "X-Forwarded-For", "Origin", "Sec-Fetch-Site", "Referer",
		"Upgrade-Insecure-Requests", "Cookie", "Authorization", "Proxy-Authorization"} {
		signed := attack(with(name+": 1"), "")
		if guard, err := Admit(signed, nil); err != nil || !guard.SomeoneElses {
			t.Errorf("%s: %v", name, err)
		}
		signed.Multiplexed = true
		if _, err := Admit(signed, nil); err != ErrSomeoneElses {
			t.Errorf("%s, multiplexed: %v", name, err)
		}
		trigger := with(name + ": () { :;}; id")
		if guard, err := Admit(attack(trigger, ""), nil); err != nil || guard.SomeoneElses || string(guard.Request) != trigger {
			t.Errorf("%s as the trigger: %v", name, err)
		}
	}
	if guard, err := Admit(attack(plain, ""), []netip.Prefix{netip.MustParsePrefix("192.0.2.0/24")}); err != nil || !guard.SomeoneElses {
		t.Error("a listed proxy:", err)
	}
	if guard, err := Admit(attack(plain, victim), nil); err != nil || !guard.SomeoneElses || strings.Contains(string(guard.Request), "/me") {
		t.Error("a pipelined victim:", err)
	}
}

func TestSomeoneElsesRequestLosesItsCredentialsAndAllThatFollowsIt(t *testing.T) {
	head := with("Cookie: secret\r\nX-Api-Key: secret\r\nReferer: /?secret\r\nConnection: keep-alive\r\nX: () { :;}; id\r\nContent-Length: 4")
	guard, err := Admit(attack(head, "bo"), nil)
	if want := with("X: () { :;}; id\r\nContent-Length: 4\r\nConnection: close") + "bo"; err != nil || string(guard.Request) != want {
		t.Fatalf("%q, %v", guard.Request, err)
	}
	if passed, err := guard.Pass(nil, []byte("dy"+plain+victim)); string(passed) != "dy" || err != nil {
		t.Errorf("%q, %v", passed, err)
	}
}

func TestHalfARequestWaitsForItsOtherHalf(t *testing.T) {
	guard, err := Admit(attack(plain, victim[:20]), nil)
	if err != nil || string(guard.Request) != plain {
		t.Fatal(guard, err)
	}
	if passed, err := guard.Pass(nil, []byte(victim[20:])); len(passed) > 0 || err != ErrSomeoneElses {
		t.Errorf("%q, %v", passed, err)
	}
}

func TestAHeadMustBeOneWholeHead(t *testing.T) {
	for _, head := range []string{"", "\r\n", "GET / HTTP/1.1\r\n", plain + plain} {
		if _, err := Admit(attack(head, ""), nil); err != ErrUnparsable {
			t.Errorf("%q: %v", head, err)
		}
	}
}

func TestAHeadMayBeMalformedAsAttacksAre(t *testing.T) {
	for _, head := range []string{
		with("Content-Length: 1x"), with("X: \xff\xfe"), with("Connection: TE,,Keep-Alive"),
		"GET @a/\xff HTTP/1.1\r\nHost: a\r\n\r\n", "GET / HTTP/1.1\r\nHost: [::1]' /../\r\n\r\n",
	} {
		if guard, err := Admit(attack(head, ""), nil); err != nil || guard.SomeoneElses || string(guard.Request) != head {
			t.Errorf("%q: %v", head, err)
		}
		for _, line := range []string{"Cookie: secret", "Cookie : secret", "X: y\r\n Cookie: secret", "Authorization: Basic secret\xff"} {
			guard, err := Admit(attack(head[:len(head)-2]+line+"\r\n\r\n", ""), nil)
			if err != nil || !guard.SomeoneElses || strings.Contains(string(guard.Request), "secret") {
				t.Errorf("%q with %q: %v", head, line, err)
			}
		}
	}
	head := with("Content-Length: 1x")
	if guard, err := Admit(attack(head, victim), nil); err != nil || string(guard.Request) != head {
		t.Error("what follows a malformed length:", guard, err)
	}
}

func TestRubbishAfterTheAttackIsHeldBackAndEndsTheConnection(t *testing.T) {
	guard, err := Admit(attack(plain, plain[5:]), nil)
	if err != nil || string(guard.Request) != plain {
		t.Fatal(guard, err)
	}
	if passed, err := guard.Pass(nil, []byte(plain)); len(passed) > 0 || err != ErrUnparsable {
		t.Errorf("%q, %v", passed, err)
	}
}

func TestAnAttackOnTheHandshakePassesAsItIs(t *testing.T) {
	heartbeat := attack("", "\x18\x03\x03\n\n")
	heartbeat.TLS = true
	guard, err := Admit(heartbeat, nil)
	if err != nil || string(guard.Request) != "\x18\x03\x03\n\n" {
		t.Fatal(guard, err)
	}
	if passed, err := guard.Pass(nil, []byte("\x18\x00")); string(passed) != "\x18\x00" || err != nil {
		t.Errorf("%q, %v", passed, err)
	}
	if _, err := Admit(heartbeat, []netip.Prefix{netip.MustParsePrefix("192.0.2.0/24")}); err != ErrSomeoneElses {
		t.Error("a listed proxy:", err)
	}
}

func FuzzAdmit(f *testing.F) {
	f.Add(with("Cookie: a\r\nContent-Length: 1"), "a"+victim)
	f.Fuzz(func(t *testing.T, head, pending string) {
		guard, err := Admit(attack(head, pending), nil)
		if err != nil {
			return
		}
		if request, err := http.ReadRequest(bufio.NewReader(strings.NewReader(string(guard.Request)))); err == nil {
			if cookie := request.Header.Get("Cookie"); cookie != "" && !isTrigger([]byte(cookie)) {
				t.Fatalf("%q", guard.Request)
			}
		}
	})
}

const page = "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 302 <b>\r\nServer: Apache\r\nSet-Cookie: a=b\r\nLocation: /x\r\n" +
	"Content-Type: text/html\r\nCache-Control: max-age=9\r\nTransfer-Encoding: chunked\r\n\r\n3\r\n<b>\r\n0\r\nSet-Cookie: c=d\r\n\r\n" +
	"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n"

func TestOnlyOneHarmlessAnswerComesOut(t *testing.T) {
	var out strings.Builder
	want := "HTTP/1.1 302 Found\r\nConnection: close\r\nCache-Control: no-store\r\nContent-Security-Policy: sandbox\r\n" +
		"Content-Type: text/plain\r\nServer: Apache\r\nX-Content-Type-Options: nosniff\r\n\r\n<b>"
	if err := rebuild(&out, strings.NewReader(page), "GET"); err != nil || out.String() != want {
		t.Errorf("%q, %v", out.String(), err)
	}
	for _, broken := range []string{"<html>", "HTTP/1.1 200 OK\r\nX: " + strings.Repeat("x", maxHead) + "\r\n\r\n"} {
		if out.Reset(); rebuild(&out, strings.NewReader(broken), "GET") == nil || out.Len() > 0 {
			t.Errorf("%.50q came out", out.String())
		}
	}
}

func FuzzAnswer(f *testing.F) {
	f.Add(page)
	f.Add("HTTP/1.1 204 No\r\nContent-Length: 2\r\n\r\nab")
	f.Add("HTTP/1.0 304 No\r\n\r\nHTTP/1.1 200 OK\r\n\r\n")
	f.Fuzz(func(t *testing.T, sent string) {
		var out strings.Builder
		if rebuild(&out, strings.NewReader(sent), "GET") != nil {
			return
		}
		in := bufio.NewReader(strings.NewReader(out.String()))
		answer, err := http.ReadResponse(in, nil)
		if err != nil {
			t.Fatalf("%q: %v", out.String(), err)
		}
		io.Copy(io.Discard, answer.Body)
		if rest, _ := io.ReadAll(in); len(rest) > 0 || !answer.Close || len(answer.Cookies()) > 0 || answer.Header.Get("Cache-Control") != "no-store" {
			t.Fatalf("%q", out.String())
		}
	})
}
