package mask

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"honeyfarm/internal/event"
)

// In each, what stands between « and » must be hidden, and nothing else.
var examples = []string{
	"GET /?user=ann&password=«hun%20ter2»&next=/ HTTP/1.1\r\nHost: a\r\n\r\n",
	"Authorization: Basic «YW5uOmh1bnRlcjI=»\r\nAccept: */*",
	"proxy-authorization:«abc»\n",
	"Cookie: a=«1»; theme=«dark»;« bare»\r\nHost: a",
	"Set-Cookie: id=«abc»; Path=/\r\n",
	"X-Api-Key: «a b c»\r\n",
	`{"Authorization": "«Bearer abc»"} headers={'Cookie': '«id=abc»'}`,
	"X-Authorization: «Bearer abc»\nHTTP_COOKIE=«id=abc»\nHTTP_AUTHORIZATION=Basic «abc»\n",
	`{"user":"ann","password": "«a\"b c»","pin":«1234»,"auth":{"token":"«t»"}}`,
	"user%5Bpassword%5D=«x;y'z»&user[pwd]=«y»",
	"Content-Disposition: form-data; name=\"pass1\"\r\n\r\n«two words»\r\n--b",
	"<user>ann</user><Password>«x y»</Password>",
	"DB_PASSWORD=«abc»\nAPP_KEY='«a b»'\naws_secret_access_key = «a/b+c»\n",
	"define('DB_PASSWORD', '«abc»'); 'secret' => '«d»'",
	"curl -u ann:«hunter2» ftp://bob:«p@ss»@example.com:21/a@b",
	"wget --password «abc» x; mysql -P 1 -uroot -p«abc» db; mkdir -p a; sshpass -p '«a b»' ssh",
	"-----BEGIN RSA PRIVATE KEY-----\n«MIIE»\n«abcd»\n-----END RSA PRIVATE KEY-----\nafter",
	"GET /icons/.%2e/etc/passwd HTTP/1.1\r\n\r\ncat: /etc/passwd: denied\nroot:x:0:0::/root:/bin/bash",
	"Cookie: () { :;}; echo; /usr/bin/id\r\nAuthorization: () { :;}; TOKEN=«abc» env\r\n",
	"Connection: keep-alive\r\n\r\nbypass=1&monkey=2&author=ann http://example.com:80/",
}

func TestOnlyCredentialsAreHidden(t *testing.T) {
	for _, example := range examples {
		var given, want string
		for i, part := range strings.Split(strings.ReplaceAll(example, "»", "«"), "«") {
			if given += part; i%2 == 1 {
				part = strings.Repeat("*", len(part))
			}
			want += part
		}
		if got := Text(given); got != want {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
}

func TestAnEventIsCopied(t *testing.T) {
	e := event.New(event.CommandRun)
	e.URL.Original, e.Process.Args = "/?token=abc", []string{"curl", "-u", "ann:abc", "", "--password", "a c", "x"}
	masked := Event(e)
	if want := []string{"curl", "-u", "ann:***", "", "--password", "***", "x"}; !slices.Equal(masked.Process.Args, want) || masked.URL.Original != "/?token=***" {
		t.Errorf("got %q and %q", masked.Process.Args, masked.URL.Original)
	}
	if e.Process.Args[2] != "ann:abc" || e.URL.Original != "/?token=abc" {
		t.Error("the original changed")
	}
}

// Quadratic time would take hours here.
func TestRepeatsTakeLinearTime(t *testing.T) {
	for _, unit := range []string{"-u=", "-u'", "a://", "pass'", "cookie:", "key ", "PRIVATE KEY----- ", "<pw", "pw:{"} {
		if data := bytes.Repeat([]byte(unit), 2<<20/len(unit)); len(Bytes(data)) != len(data) {
			t.Errorf("%q changed its length", unit)
		}
	}
}

func FuzzBytes(f *testing.F) {
	for _, example := range examples {
		for end := range len(example) {
			f.Add([]byte(example[:end]))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		masked := Bytes(data)
		for i, c := range data {
			if masked[i] != c && (masked[i] != '*' || c == '\n') {
				t.Fatalf("%q became %q", data, masked)
			}
		}
	})
}
