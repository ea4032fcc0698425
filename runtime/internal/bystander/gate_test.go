package bystander

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
)

const (
	plain  = "GET / HTTP/1.1\r\nHost: a\r\n\r\n"
	victim = "GET /me HTTP/1.1\r\nHost: a\r\nCookie: secret\r\n\r\n"
)

func with(header string) string { return "POST / HTTP/1.1\r\nHost: a\r\n" + header + "\r\n\r\n" }

// feed passes a stream through a new gate in pieces of this size.
func feed(stream string, piece int) (string, error) {
	gate := &Gate{limit: maxHead}
	var out []byte
	for ; len(stream) > 0; stream = stream[min(piece, len(stream)):] {
		var err error
		if out, err = gate.Pass(out, []byte(stream[:min(piece, len(stream))])); err != nil {
			return string(out), err
		}
	}
	return string(out), nil
}

func TestGate(t *testing.T) {
	chunked := with("Transfer-Encoding: Chunked")
	sized := with(fmt.Sprint("Content-Length: ", len(victim))) + victim
	for name, test := range map[string]struct {
		passes, rest string
		err          error
	}{
		"pipelined":              {plain + "\r\n" + plain, "", nil},
		"later victim":           {plain, victim + plain, ErrSomeoneElses},
		"half a head waits":      {plain, "GET / HTTP/1.1\r\nX: y", nil},
		"a body is no head":      {sized + plain, "", nil},
		"victim after a body":    {sized, victim, ErrSomeoneElses},
		"a chunk is no head":     {chunked + fmt.Sprintf("%x;a=b\r\n%s\r\n0\r\n\r\n", len(victim), victim), victim, ErrSomeoneElses},
		"sign in a trailer":      {chunked + "0\r\n", "Cookie: secret\r\n\r\n", ErrSomeoneElses},
		"endless chunk":          {chunked + strings.Repeat("f", 1024) + "\x00\x01", "", nil},
		"zeros do not overflow":  {chunked + strings.Repeat("0", 40) + "\r\n\r\n", victim, ErrSomeoneElses},
		"bad chunk size":         {chunked, "-1\r\n" + victim, ErrUnparsable},
		"chunk runs on":          {chunked + "1\r\na", "b\r\n", ErrUnparsable},
		"bare line feeds":        {"GET / HTTP/1.0\n\n", "GET / HTTP/1.0\nvIA:x\n\n", ErrSomeoneElses},
		"length and chunks":      {with("Content-Length: 900\r\nTransfer-Encoding: chunked"), victim, ErrUnparsable},
		"two lengths":            {with("Content-Length: 900\r\nContent-Length: 0"), victim, ErrUnparsable},
		"signed length":          {with("Content-Length: +900"), victim, ErrUnparsable},
		"unknown coding":         {with("Transfer-Encoding: gzip"), victim, ErrUnparsable},
		"folded header":          {plain, with("X: y\r\n Cookie: secret"), ErrUnparsable},
		"space before the colon": {plain, with("Cookie : secret"), ErrUnparsable},
		"hidden by a return":     {plain, with("X: y\rCookie: secret"), ErrUnparsable},
		"HTTP/2":                 {plain, "PRI * HTTP/2.0\r\n\r\n", ErrUnparsable},
		"long head":              {plain, with("X: " + strings.Repeat("a", maxHead)), ErrUnparsable},
		"trigger in a cookie":    {with("Cookie: () { :;}; id\r\nReferer:() { :;}; id"), "", nil},
		"trigger beside one":     {"", with("Cookie: a=b\r\nReferer: () { :;}; id"), ErrSomeoneElses},
	} {
		for _, piece := range []int{1, 7, 1 << 20} {
			if got, err := feed(test.passes+test.rest, piece); got != test.passes || err != test.err {
				t.Errorf("%s in pieces of %d: %v after %.200q", name, piece, err, got)
			}
		}
	}
}

func TestRandomConversationsPassUpToTheVictim(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for range 300 {
		var own strings.Builder
		for range random.IntN(5) {
			body := strings.Repeat(victim, 3)[random.IntN(3*len(victim)):]
			switch random.IntN(3) {
			case 0:
				own.WriteString(plain)
			case 1:
				own.WriteString(with(fmt.Sprint("content-length:\t", len(body))) + body)
			default:
				fmt.Fprintf(&own, "%s%X\r\n%s\r\n0\r\nX: y\r\n\r\n", with("Transfer-Encoding: chunked"), len(body), body)
			}
		}
		if got, err := feed(own.String()+victim+plain, 1+random.IntN(200)); got != own.String() || err != ErrSomeoneElses {
			t.Fatalf("%q: %v after %q", own.String(), err, got)
		}
	}
}

// FuzzGate takes net/http as a second opinion on where requests start.
func FuzzGate(f *testing.F) {
	f.Add(with("Transfer-Encoding: chunked")+"3\r\nabc\r\n0\r\n\r\n"+victim, uint8(3))
	f.Add(with("Content-Length: 2")+"ab"+plain+victim, uint8(0))
	f.Fuzz(func(t *testing.T, stream string, piece uint8) {
		passed, err := feed(stream, len(stream))
		if again, againErr := feed(stream, int(piece)+1); again != passed || againErr != err || !strings.HasPrefix(stream, passed) {
			t.Fatalf("%q, %v whole; %q, %v in pieces", passed, err, again, againErr)
		}
		for reader := bufio.NewReader(bytes.NewBufferString(passed)); ; {
			request, err := http.ReadRequest(reader)
			if err != nil {
				return
			}
			for name, values := range request.Header {
				if isSign(strings.ToLower(name), []byte(values[0])) {
					t.Fatalf("%s passed in %q", name, passed)
				}
			}
			if _, err := io.Copy(io.Discard, request.Body); err != nil {
				return
			}
		}
	})
}
