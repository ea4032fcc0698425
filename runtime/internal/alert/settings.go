// Package alert tells the defender's own tools of attacks, and of faults in the farm.
package alert

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"honeyfarm/internal/config"
	"honeyfarm/internal/severity"
)

// SettingsFile is in the monitor's folder of settings. It may hold secrets.
const SettingsFile = "alerts.yml"

const (
	maxOutputs = 32
	minToken   = 16
)

// What an output is sent.
const (
	// Events is every event at or above the threshold, for a tool that searches them.
	Events = "events"
	// Alerts is for people: one message for each source at or above the threshold, and a digest of the rest.
	Alerts = "alerts"
)

// Settings are described in docs/alerts.md.
type Settings struct {
	Outputs            []Output        `yaml:"outputs"`
	DigestEvery        config.Duration `yaml:"digest_every"`
	RepeatAfter        config.Duration `yaml:"repeat_after"`
	SilentAfter        config.Duration `yaml:"silent_after"`
	CertificateWarning config.Duration `yaml:"certificate_warning"`
	MetricsListen      string          `yaml:"metrics_listen"`
	MetricsToken       string          `yaml:"metrics_token"`
}

// Output is one place that messages go to. URL and Headers are secrets: no error or log line may quote them.
type Output struct {
	Name      string            `yaml:"name"`
	Type      string            `yaml:"type"`
	Send      string            `yaml:"send"`
	Threshold *severity.Level   `yaml:"threshold"`
	Path      string            `yaml:"path"`
	URL       string            `yaml:"url"`
	Headers   map[string]string `yaml:"headers"`
	CAFile    string            `yaml:"ca_file"`
}

var (
	outputName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,39}$`)
	// quotedValue is how the YAML library cites a value of the wrong type.
	quotedValue = regexp.MustCompile("(?s) `.*?` into")
	schemes     = map[string][]string{"file": nil, "syslog": {"udp", "tcp", "tls"}, "webhook": {"https", "http"}, "slack": {"https", "http"}}
)

// Load reads and checks the settings. Without the file there are no outputs.
func Load(path string) (*Settings, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	settings, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return settings, nil
}

func parse(data []byte) (*Settings, error) {
	s := &Settings{}
	s.DigestEvery.Duration, s.RepeatAfter.Duration = time.Hour, time.Hour
	s.SilentAfter.Duration, s.CertificateWarning.Duration = 2*time.Minute, 14*24*time.Hour
	if err := config.Decode(data, s); err != nil {
		return nil, errors.New(quotedValue.ReplaceAllString(err.Error(), " into"))
	}
	if min(s.DigestEvery.Duration, s.RepeatAfter.Duration, s.SilentAfter.Duration, s.CertificateWarning.Duration) < time.Second {
		return nil, errors.New("digest_every, repeat_after, silent_after and certificate_warning must be 1s or more")
	}
	if s.MetricsToken = strings.TrimSpace(s.MetricsToken); s.MetricsListen != "" {
		listen, err := netip.ParseAddrPort(s.MetricsListen)
		if err != nil {
			return nil, fmt.Errorf("metrics_listen is %q: write address:port", s.MetricsListen)
		}
		if !listen.Addr().IsLoopback() && len(s.MetricsToken) < minToken {
			return nil, fmt.Errorf("metrics_listen is not on loopback: give a metrics_token of %d characters or more", minToken)
		}
	}
	if len(s.Outputs) > maxOutputs {
		return nil, fmt.Errorf("there are %d outputs: give at most %d", len(s.Outputs), maxOutputs)
	}
	names := map[string]bool{}
	for i := range s.Outputs {
		output := &s.Outputs[i]
		if err := output.complete(); err != nil {
			return nil, fmt.Errorf("output %d: %w", i+1, err)
		}
		if names[output.Name] || output.Path != "" && names[output.Path] {
			return nil, fmt.Errorf("output %d has the name or the path of an earlier one: give it its own", i+1)
		}
		names[output.Name], names[output.Path] = true, true
	}
	return s, nil
}

func word(s string) string { return strings.ToLower(strings.TrimSpace(s)) }

// complete fills in the defaults, and checks the result.
func (o *Output) complete() error {
	o.Type, o.URL, o.Path = word(o.Type), strings.TrimSpace(o.URL), strings.TrimSpace(o.Path)
	o.Name = cmp.Or(word(o.Name), o.Type)
	allowed, known := schemes[o.Type]
	posts := o.Type == "webhook" || o.Type == "slack"
	if o.Send = word(o.Send); o.Send == "" && posts {
		o.Send = Alerts
	}
	o.Send = cmp.Or(o.Send, Events)
	if o.Threshold == nil {
		o.Threshold = new(map[string]severity.Level{Events: severity.Info, Alerts: severity.High}[o.Send])
	}
	target, err := url.Parse(o.URL)
	switch {
	case !known:
		return errors.New("its type must be file, syslog, webhook or slack")
	case !outputName.MatchString(o.Name):
		return errors.New("its name must be up to 40 letters, digits, - and _")
	case o.Send != Alerts && (o.Send != Events || o.Type == "slack"):
		return errors.New("send must be alerts or, except for slack, events")
	case o.Type == "file" && (!filepath.IsAbs(o.Path) || o.URL != ""):
		return errors.New("a file takes an absolute path, and no url")
	case o.Type != "file" && (err != nil || o.Path != "" || !slices.Contains(allowed, target.Scheme) || target.Hostname() == ""):
		return fmt.Errorf("%s takes no path, and a url that starts with %s://", o.Type, strings.Join(allowed, ":// or "))
	case len(o.Headers) > 0 && !posts:
		return errors.New("only webhook and slack take headers")
	case o.CAFile != "" && target.Scheme != "https" && target.Scheme != "tls":
		return errors.New("ca_file needs a url that starts with https:// or tls://")
	}
	for name, value := range o.Headers {
		if o.Headers[name] = strings.TrimSpace(value); !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(o.Headers[name]) {
			return errors.New("a header holds a character that HTTP does not allow there, such as a line break")
		}
	}
	return nil
}
