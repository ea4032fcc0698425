package sink

import (
	"bytes"
	"io"
	"net"
	"net/netip"
	"strings"
	"testing"

	"golang.org/x/net/dns/dnsmessage"
)

// script is a connection whose client says its piece and hangs up.
type script struct {
	net.Conn
	said   io.Reader
	answer bytes.Buffer
}

func (s *script) Read(p []byte) (int, error)  { return s.said.Read(p) }
func (s *script) Write(p []byte) (int, error) { return s.answer.Write(p) }

func talk(t *testing.T, said string) (Attempt, string) {
	config, err := selfSigned()
	if err != nil {
		t.Fatal(err)
	}
	conn := &script{said: strings.NewReader(said)}
	var reports []Attempt
	converse(conn, config, Attempt{Address: netip.MustParseAddrPort("192.0.2.1:81")}, func(a Attempt) { reports = append(reports, a) })
	if len(reports) != 1 {
		t.Fatalf("%d reports", len(reports))
	}
	return reports[0], conn.answer.String()
}

func TestConverse(t *testing.T) {
	for said, url := range map[string]string{
		"GET /a?b HTTP/1.1\r\nHost: c.example\r\n\r\n":                       "http://c.example/a?b",
		"GET /a HTTP/1.0\n\n":                                                "http://192.0.2.1:81/a",
		"GET http://d.example/ HTTP/1.1\r\nHost: proxy\r\n\r\n":              "http://d.example/",
		"POST /up HTTP/1.1\r\nHost: e\r\nContent-Length: 6\r\n\r\nsecret":    "http://e/up",
		"PUT /big HTTP/1.1\r\nHost: e\r\nContent-Length: 9999\r\n\r\n" + pad: "http://e/big",
		"NICK bot\r\n": "",
		"":             "",
	} {
		got, answer := talk(t, said)
		whole := len(said) < maxData
		if got.URL != url || (answer == emptyAnswer) != (url != "") || got.Truncated == whole || whole && string(got.Data) != said {
			t.Errorf("%.60q: %.200v, answered %q", said, got, answer)
		}
	}
}

var pad = strings.Repeat("x", 9999)

func FuzzConverse(f *testing.F) {
	f.Add("GET / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\nffff\r\n" + pad)
	f.Add("\x16\x03\x01\xff\xff")
	f.Fuzz(func(t *testing.T, said string) {
		if got, _ := talk(t, said); len(got.Data) > maxData || !strings.HasPrefix(said, string(got.Data)) {
			t.Fatalf("recorded %q", got.Data)
		}
	})
}

func query(name string, kind dnsmessage.Type) []byte {
	question := dnsmessage.Question{Name: dnsmessage.MustNewName(name), Type: kind, Class: dnsmessage.ClassINET}
	packed, _ := (&dnsmessage.Message{Header: dnsmessage.Header{ID: 7}, Questions: []dnsmessage.Question{question}}).Pack()
	return packed
}

func TestResolve(t *testing.T) {
	for kind, answers := range map[dnsmessage.Type]int{dnsmessage.TypeA: 1, dnsmessage.TypeAAAA: 0, dnsmessage.TypeTXT: 0} {
		name, reply := resolve(query("stage.example.", kind))
		var got dnsmessage.Message
		if err := got.Unpack(reply); err != nil || name != "stage.example" || got.ID != 7 || len(got.Answers) != answers {
			t.Errorf("%v: %q, %+v, %v", kind, name, got, err)
		}
	}
}

func FuzzResolve(f *testing.F) {
	f.Add(query("a.example.", dnsmessage.TypeA))
	f.Add([]byte("\x00\x00\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\xc0\x0c"))
	f.Fuzz(func(t *testing.T, query []byte) {
		_, reply := resolve(query)
		if _, again := resolve(reply); len(reply) > 512 || again != nil {
			t.Fatalf("the reply %q is too long, or is itself answered", reply)
		}
	})
}
