package decoy

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"honeyfarm/internal/decoy/sink"
	"honeyfarm/internal/decoy/thread"
)

var (
	notInHostname = regexp.MustCompile(`[^A-Za-z0-9.-]+`)
	telltale      = regexp.MustCompile(`(?i)(honey(farm|pot|patch)?|decoy|criu|lx[cd])[.-]*`)
)

// SetHostname gives the decoy a web node's host name, less any word that would give it away.
func (d *Decoy) SetHostname(name string) error {
	name = innocentHostname(name)
	return d.whole("set the host name", func() error {
		hosts := "127.0.0.1\tlocalhost\n127.0.1.1\t" + name + "\n\n::1\tlocalhost ip6-localhost ip6-loopback\n"
		return errors.Join(
			thread.Disposable(func() error {
				if err := unix.Setns(int(d.namespace("uts").Fd()), unix.CLONE_NEWUTS); err != nil {
					return os.NewSyscallError("setns", err)
				}
				return errors.Join(unix.Sethostname([]byte(name)), unix.Setdomainname([]byte("(none)")))
			}),
			d.disk.plant("/etc/hostname", name+"\n", 0o644, unix.O_TRUNC),
			d.disk.plant("/etc/hosts", hosts, 0o644, unix.O_TRUNC))
	})
}

func innocentHostname(name string) string {
	name = notInHostname.ReplaceAllString(name[:min(len(name), 64)], "")
	for telltale.MatchString(name) {
		name = telltale.ReplaceAllString(name, "")
	}
	name = strings.Trim(name, ".-")
	if name == "" || name[0] <= '9' {
		name = "web" + name[:min(len(name), 61)]
	}
	return name
}

// furnish adds the files that an image cannot hold, because they depend on the time or on the sink.
func (k *disk) furnish(now time.Time) error {
	return errors.Join(
		k.plant("/etc/resolv.conf", "nameserver "+sink.Resolver+"\n", 0o644, unix.O_TRUNC),
		k.plant("/var/log/www/access.log", accessLog(now), 0o644, unix.O_TRUNC))
}

// accessLog invents the visits of the hours before now, as seen from behind a balancer.
func accessLog(now time.Time) string {
	visits := []string{
		`"GET / HTTP/1.1" 200 4810`, `"GET /favicon.ico HTTP/1.1" 404 153`, `"GET /robots.txt HTTP/1.1" 200 34`,
		`"GET /login HTTP/1.1" 200 1874`, `"POST /login HTTP/1.1" 302 0`, `"GET /assets/site.css HTTP/1.1" 304 0`,
	}
	browsers := []string{
		"Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:140.0) Gecko/20100101 Firefox/140.0",
		"Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
		"curl/8.14.1",
	}
	var log strings.Builder
	for at := now.Add(-2 * time.Hour); at.Before(now); at = at.Add(rand.N(5 * time.Minute)) {
		fmt.Fprintf(&log, "10.0.0.%d - - [%s] %s \"-\" %q\n", 10+rand.N(2), at.UTC().Format("02/Jan/2006:15:04:05 -0700"),
			visits[rand.N(len(visits))], browsers[rand.N(len(browsers))])
	}
	return log.String()
}
