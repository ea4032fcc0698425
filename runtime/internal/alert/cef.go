package alert

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"honeyfarm/internal/event"
	"honeyfarm/internal/severity"
	"honeyfarm/internal/source"
)

const (
	// maxCEF keeps a line below rsyslog's 8 KiB, past which it would take the rest for a message of its own.
	maxCEF      = 7500
	maxCEFValue = 1023
)

var (
	cefSeverities = [...]int{severity.Info: 0, severity.Low: 3, severity.Medium: 5, severity.High: 8, severity.Critical: 10}
	cefHeader     = strings.NewReplacer(`\`, `\\`, `|`, `\|`)
	cefValue      = strings.NewReplacer(`\`, `\\`, `=`, `\=`)
)

// cef writes a message in the Common Event Format.
func (m message) cef() string {
	e := m.Event
	var pairs []string
	head := fmt.Sprintf("CEF:0|honeyfarm|honeyfarm|%d|%s|%s|%d|",
		event.Version, matching(plainWord.MatchString, e.Event.Action, "unknown"), fit(m.Title, cefHeader, 512), cefSeverities[m.Level])
	size := len(head)
	add := func(key, value string) {
		if room := min(maxCEFValue, maxCEF-size-len(key)-2); value != "" && room > 16 {
			pair := key + "=" + fit(value, cefValue, room)
			pairs, size = append(pairs, pair), size+len(pair)+1
		}
	}
	custom := func(key, label, value string) {
		if value != "" {
			add(key+"Label", label)
			add(key, value)
		}
	}
	// CEF's src and dst are IPv4 only.
	endpoint := func(at event.Endpoint, v4, v6, label, port string) {
		if address, err := source.Parse(at.IP); address.Is4() {
			add(v4, address.String())
		} else if err == nil {
			custom(v6, label, address.String())
		}
		if at.Port != 0 {
			add(port, strconv.Itoa(int(at.Port)))
		}
	}
	add("rt", strconv.FormatInt(e.Timestamp.UnixMilli(), 10))
	add("externalId", e.Event.ID)
	add("dvchost", e.Host.Name)
	endpoint(e.Source, "src", "c6a2", "Source IPv6 Address", "spt")
	endpoint(e.Destination, "dst", "c6a3", "Destination IPv6 Address", "dpt")
	// These two come before all that a client wrote, which could use up the room.
	if e.Honeyfarm.SomeoneElses {
		custom("cn1", "someoneElses", "1")
	}
	if e.Honeyfarm.SelfTest {
		custom("cn2", "selfTest", "1")
	}
	custom("cs1", "cve", e.Vulnerability.ID)
	custom("cs2", "session", e.Honeyfarm.Session)
	custom("cs3", "placement", e.Honeyfarm.Placement)
	custom("cs5", "signature", e.Rule.ID)
	add("reason", e.Event.Reason)
	if m.Digest != nil {
		add("cnt", strconv.Itoa(m.Digest.Attacks))
	}
	add("msg", m.Detail)
	add("app", cmp.Or(e.Network.Protocol, e.URL.Scheme))
	add("dhost", cmp.Or(e.Destination.Domain, e.URL.Domain))
	add("requestMethod", e.HTTP.Request.Method)
	add("request", e.URL.Original)
	add("requestClientApplication", e.UserAgent.Original)
	add("dproc", e.Process.Executable)
	custom("cs4", "command", strings.Join(e.Process.Args, " "))
	if e.File.Path != "" {
		add("fsize", strconv.FormatInt(e.File.Size, 10))
		add("fileHash", e.File.Hash.SHA256)
		add("filePath", e.File.Path)
	}
	return head + strings.Join(pairs, " ")
}
