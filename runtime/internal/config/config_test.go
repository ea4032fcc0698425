package config

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"honeyfarm/internal/wire"
)

func load(t *testing.T, files ...string) (*Config, error) {
	dir := t.TempDir()
	for i, content := range files {
		os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".yml")), []byte(content), 0o600)
	}
	os.WriteFile(filepath.Join(dir, "0.yml.dpkg-old"), []byte("rubbish"), 0o600)
	return Load(dir)
}

func TestFilesMergeAndUntidyInputIsTaken(t *testing.T) {
	config, err := load(t,
		"cves:\r\n  ' cve-2021-41773 ': {timeout: 5 M, placement: ' Local'}\r\nlimits: {idle: 90}\r\n",
		"", "cves:\nlimits: {recordings: 2 GiB}\nshared_proxies: ['::ffff:192.0.2.0/120', ' 2001:db8::1 ', 10.1.2.3/8]\n",
		"cves: {CVE-2014-6271: {timeout: 300}}\ndecoy: {pool_size: 3}")
	if err != nil {
		t.Fatal(err)
	}
	want := CVE{Timeout: Duration{5 * time.Minute}, Placement: Local, ExecutePlacement: Remote}
	if !reflect.DeepEqual(config.CVEs, map[string]CVE{"CVE-2021-41773": want, "CVE-2014-6271": want}) {
		t.Error(config.CVEs)
	}
	if limits := config.Limits; limits.Idle.Duration != 90*time.Second || limits.Recordings != 2<<30 || limits.Sessions != 1000 {
		t.Error(limits)
	}
	if got := fmt.Sprint(config.Proxies()); got != "[192.0.2.0/24 2001:db8::1/128 10.0.0.0/8]" {
		t.Error(got)
	}
	if config.Decoy.PoolSize != 3 || config.Decoy.Owner == "" {
		t.Error(config.Decoy)
	}
}

func TestFaultsAreNamed(t *testing.T) {
	for content, want := range map[string]string{
		"cvs: {}":                                         "cvs",
		"cves: {shellshock: {timeout: 5}}":                "no CVE id",
		"cves: {CVE-2014-6271: {timeout: soon}}":          "90s or 5m",
		"cves: {CVE-2014-6271: {timeout: -1}}":            "from 1s",
		"cves: {CVE-2014-6271: {}}":                       "from 1s",
		"cves: {CVE-2014-6271: {placement: x}}":           "local or remote",
		"shared_proxies: [cdn]":                           "no network",
		"shared_proxies: ['']":                            "no network",
		"limits: {local_wait: 75}":                        "bare number is seconds",
		"limits: {recordings: 1MB}":                       "raise it",
		"budget: {node_rate: 0}":                          "budget",
		"decoy_hosts: [{name: a, address: b}]":            "host:port",
		"banners: [{text: \"a\\r\\nX: y\"}]":              "no banner",
		"banners: [{text: a, hosts: ['a:80']}]":           "no host",
		"banners: [{text: a, ports: [0]}]":                "no port",
		"cves: {CVE-2009-2629: {timeout: 5, paths: [a]}}": "no path",
		"exempt_sources: [scanner]":                       "no network",
		"keep_images: images":                             "absolute",
		"decoy: {pool_size: -1}":                          "pool_size",
	} {
		if _, err := load(t, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", content, err)
		}
	}
}

func TestStatesScopesAndBannersBecomeRules(t *testing.T) {
	config, err := load(t, "cves: {CVE-2009-2629: {timeout: 5, observe: true, hosts: ['*.a'], ports: [80], paths: [/b]}}\n"+
		"banners: [{text: nginx/1.4.0, ports: [443]}]\nexempt_sources: ['::ffff:192.0.2.1']")
	if err != nil {
		t.Fatal(err)
	}
	want := "[{CVE-2009-2629 true  {[*.a] [80] [/b]}} { false nginx/1.4.0 {[] [443] []}}] [192.0.2.1/32]"
	if got := fmt.Sprint(config.Policy().Rules, config.Policy().Exempt); got != want {
		t.Error(got)
	}
}

func TestProgramsRunLocallyOnlyByChoice(t *testing.T) {
	config := Config{CVEs: map[string]CVE{"a": {ExecutePlacement: Local}, "b": {ExecutePlacement: Remote}}}
	if !config.ExecutesLocally(wire.Attack{CVE: "a", Executes: true}) || config.ExecutesLocally(wire.Attack{CVE: "b", Executes: true}) {
		t.Error("a request that runs a program does not follow its own CVE")
	}
	if config.ExecutesLocally(wire.Attack{CVE: "a"}) {
		t.Error("a clone of a could go on to run b's programs here")
	}
}

func TestEverySpellingOfADurationAgrees(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 200 {
		minutes := 1 + random.IntN(10000)
		for _, spelling := range []string{fmt.Sprint(minutes * 60), fmt.Sprint(" ", minutes, " M"), fmt.Sprint(minutes*60, "s\r\n")} {
			var d Duration
			if err := d.UnmarshalText([]byte(spelling)); err != nil || d.Duration != time.Duration(minutes)*time.Minute {
				t.Fatalf("%q: %v, %v", spelling, d, err)
			}
		}
	}
}

func FuzzConfig(f *testing.F) {
	f.Add([]byte("cves: {CVE-2014-6271: {timeout: 5m}}\nshared_proxies: [10.0.0.0/8]\nlimits: {event_log: 1MiB}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		config := Default()
		if config.merge(data) != nil || config.validate() != nil {
			return
		}
		for id, cve := range config.CVEs {
			if !wire.ValidCVE(id) || cve.Timeout.Duration <= 0 || cve.Placement == "" {
				t.Fatal("accepted", id, cve)
			}
		}
	})
}
