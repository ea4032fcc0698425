//go:build node

package decoy

import (
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestCommandsAreRecorded(t *testing.T) {
	v := oneDecoy(t)
	const line = `cd /var; /bin/true 'two words' '' $'\xff\n'; /bin/true $(seq 2000)
		perl -e 'open F, "/bin/echo"; $empty = ""; $a = "hidden"; $argv = pack "pQ", $a, 0; syscall 322, fileno F, $empty, $argv, 0, 0x1000'`
	v.run(line)
	for name, matches := range map[string]func(Observation) bool{
		"the first, from a process that is not dumpable": func(o Observation) bool {
			return slices.Equal(o.Args, []string{"bash", "-c", line})
		},
		"odd arguments": func(o Observation) bool {
			return o.Cwd == "/var" && !o.Truncated && slices.Equal(o.Args, []string{"/bin/true", "two words", "", "\xff\n"})
		},
		"too many arguments": func(o Observation) bool { return o.Truncated && len(o.Args) == 1024 },
		"execveat":           func(o Observation) bool { return o.Path == "/usr/bin/echo" && o.Args[0] == "hidden" },
	} {
		if !v.observed(matches) {
			t.Errorf("not recorded: %s", name)
		}
	}
}

func TestNothingRunsOnceTheRecordIsFull(t *testing.T) {
	v := oneDecoy(t)
	out := v.run(`long=$(printf %30000s); for ((n = 0; n < 100; n++)); do /bin/true "$long" 2>&- || break; done; echo $n`)
	ran := 0
	for _, o := range v.seen {
		if o.Path == "/bin/true" {
			ran++
		}
	}
	if last := v.seen[len(v.seen)-1]; out != fmt.Sprintln(ran) || ran == 100 || last.Kind != KindLimit {
		t.Fatalf("%s ran, %d were recorded, and the last is a %s", out, ran, last.Kind)
	}
}

func TestSinkRecordsAndAnswers(t *testing.T) {
	v := oneDecoy(t)
	out := v.run(`curl -sS -w '%{http_code} %{size_download}\n' http://stage.example/two?x=1
		wget -qO- http://192.0.2.7:8080/bot; curl -sSk https://secure.example/three; curl -s https://checked.example/
		curl -sS 'http://[2001:db8::1]/six'; echo hello >/dev/tcp/198.51.100.9/4444; echo ping >/dev/udp/198.51.100.9/9`)
	if out != "200 0\n" {
		t.Errorf("output: %q", out)
	}
	for _, want := range []Observation{
		{Kind: KindDNS, Protocol: "udp", Name: "stage.example"},
		{Kind: KindConnection, Protocol: "tcp", URL: "http://stage.example/two?x=1"},
		{Kind: KindConnection, Protocol: "tcp", URL: "http://192.0.2.7:8080/bot"},
		{Kind: KindConnection, Protocol: "tcp", URL: "http://[2001:db8::1]/six"},
		{Kind: KindConnection, Protocol: "tls", Name: "secure.example", URL: "https://secure.example/three"},
		{Kind: KindConnection, Protocol: "tls", Name: "checked.example"},
		{Kind: KindConnection, Protocol: "tcp", Address: "198.51.100.9:4444", Data: []byte("hello\n")},
		{Kind: KindConnection, Protocol: "udp", Address: "198.51.100.9:9", Data: []byte("ping\n")},
	} {
		eventually(t, fmt.Sprintf("the sink reports %+v", want), func() bool {
			return v.observed(func(o Observation) bool {
				return o.Kind == want.Kind && o.Protocol == want.Protocol && o.Name == want.Name && o.URL == want.URL &&
					(want.Data == nil || o.Address == want.Address && slices.Equal(o.Data, want.Data))
			})
		})
	}
}

func TestFilesLeftBehind(t *testing.T) {
	v, keep := oneDecoy(t), filepath.Join(t.TempDir(), "files")
	check(t, v.Provide("/usr/lib/cgi-bin/ours"))
	if out := v.run(`printf payload >bot; chmod 4777 bot; ln bot again; printf payload >$'/dev/shm/\xff'; ln -s /etc/shadow link
		mkfifo pipe; truncate -s 1T holes; mkdir shut; : >shut/empty; chmod 0 shut; mkdir -p $(printf 'deep/%.0s' {1..500})`); out != "" {
		t.Fatal(out)
	}
	files := must(v.Destroy(keep))

	sum := func(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }
	want := []File{
		{Path: "/dev/shm/\xff", Type: "file", Mode: 0o644, Size: 7, SHA256: sum("payload"), Stored: true},
		{Path: "/tmp/again", Type: "file", Mode: 0o4777, Size: 7, SHA256: sum("payload"), Stored: true},
		{Path: "/tmp/bot", Type: "file", Mode: 0o4777, Size: 7, SHA256: sum("payload"), Stored: true},
		{Path: "/tmp" + strings.Repeat("/deep", 204), Type: "directory", Mode: 0o755},
		{Path: "/tmp/holes", Type: "file", Mode: 0o644, Size: 1 << 40},
		{Path: "/tmp/link", Type: "symlink", Mode: 0o777, Target: "/etc/shadow"},
		{Path: "/tmp/pipe", Type: "special", Mode: 0o644},
		{Path: "/tmp/shut/empty", Type: "file", Mode: 0o644, SHA256: sum(""), Stored: true},
	}
	if !slices.Equal(files, want) {
		t.Errorf("got  %+v\nwant %+v", files, want)
	}
	stored := must(os.Open(filepath.Join(keep, sum("payload")+".gz")))
	defer stored.Close()
	content := must(io.ReadAll(must(gzip.NewReader(stored))))
	if mode := must(stored.Stat()).Mode(); mode != 0o600 || string(content) != "payload" || len(must(os.ReadDir(keep))) != 2 {
		t.Errorf("stored %q with mode %v, among %v", content, mode, must(os.ReadDir(keep)))
	}
}

func TestProvideStaysInside(t *testing.T) {
	v, outside := oneDecoy(t), publicDir(t)
	v.run("ln -s " + outside + " out; ln -s ../../../.." + outside + " up; ln -s " + outside + "/x direct; mkfifo pipe")
	for _, script := range []string{"/tmp/out/x", "/tmp/up/x", "/tmp/direct", "/tmp/pipe", "/tmp/pipe/x", "/../.." + outside + "/x"} {
		t.Log(script, v.Provide(script))
	}
	if escaped := must(os.ReadDir(outside)); len(escaped) > 0 {
		t.Fatalf("wrote %v on the node", escaped)
	}

	check(t, v.Provide("/srv/new/folder/test.cgi"))
	check(t, v.Provide("/bin/sh"))
	out := v.run(`env 'HTTP_X=() { :;}; id -un' /srv/new/folder/test.cgi; sh -c 'stat -c %U /srv/new /srv/new/folder/*'`)
	if want := "www-data\nContent-Type: text/plain\r\n\r\nOK\nroot\nroot\n"; out != want {
		t.Fatalf("%q", out)
	}
}

func TestHostnameIsTheWebNodes(t *testing.T) {
	v, own := oneDecoy(t), must(os.Hostname())
	check(t, v.SetHostname("shop-7"))
	if out := v.run("hostname; cat /etc/hostname; hostname -i"); out != "shop-7\nshop-7\n127.0.1.1\n" || must(os.Hostname()) != own {
		t.Fatal(out)
	}
}
