package decoy

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"honeyfarm/internal/decoy/seccomp"
	"honeyfarm/internal/decoy/sink"
)

func TestValidateNamesEveryFault(t *testing.T) {
	cfg := DefaultConfig()
	if err := cfg.Validate(); err != nil {
		t.Fatal(err)
	}
	cfg.PoolSize, cfg.DiskMB, cfg.Image = 501, 65, "image"
	want := "decoy.pool_size is 501: use 0 to 500\ndecoy.disk_mb is 65: use 1 to 64\ndecoy.image is \"image\": use an absolute path"
	if err := cfg.Validate(); fmt.Sprint(err) != want {
		t.Fatal(err)
	}
}

func TestInnocentHostname(t *testing.T) {
	for name, want := range map[string]string{
		"web-3.example.org": "web-3.example.org", "honeyfarm-apache-1": "apache-1", "HoneyFarm-decoy-1": "web1",
		"dedecoycoy": "web", "a\nb c": "abc", "": "web",
	} {
		if got := innocentHostname(name); got != want {
			t.Errorf("%q became %q, not %q", name, got, want)
		}
	}
}

func FuzzInnocentHostname(f *testing.F) {
	valid := regexp.MustCompile(`^[A-Za-z][A-Za-z0-9.-]{0,63}$`)
	f.Add("honey-honeyfarm\x00farm")
	f.Add(strings.Repeat("9", 100))
	f.Fuzz(func(t *testing.T, name string) {
		if got := innocentHostname(name); !valid.MatchString(got) || telltale.MatchString(got) {
			t.Fatalf("%q became %q", name, got)
		}
	})
}

func TestParseCgroup(t *testing.T) {
	for _, c := range []struct {
		membership string
		onlyV2     bool
		want       map[string]string
	}{
		{"0::/all/one\n", true, map[string]string{"": "/sys/fs/cgroup/all/one"}},
		{"4:rdma:/\n3:name=systemd:/all/one\n2:cpu,cpuacct:/all/one\n0::/all/one\n", false, map[string]string{
			"name=systemd": "/sys/fs/cgroup/systemd/all/one",
			"cpu,cpuacct":  "/sys/fs/cgroup/cpu,cpuacct/all/one",
			"":             "/sys/fs/cgroup/unified/all/one",
		}},
	} {
		if got := parseCgroup(c.membership, "all", c.onlyV2).dirs; !maps.Equal(got, c.want) {
			t.Errorf("%q: %v", c.membership, got)
		}
	}
}

func TestLimitsOnAMockOfCgroupV2(t *testing.T) {
	dir := t.TempDir()
	group := cgroup{dirs: map[string]string{"": dir}}
	each := limits{memory: 1 << 27, processes: 64, cpuPercent: 50}
	if err := group.limit(each); err == nil {
		t.Error("missing controllers went unnoticed")
	}
	want := map[string]string{"memory.max": "134217728", "pids.max": "64", "cpu.max": "50000"}
	for file := range want {
		if err := os.WriteFile(filepath.Join(dir, file), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := group.limit(each); err != nil {
		t.Fatal(err)
	}
	for file, value := range want {
		if got, _ := os.ReadFile(filepath.Join(dir, file)); string(got) != value {
			t.Errorf("%s holds %q", file, got)
		}
	}
}

func TestNetworkFloodDoesNotCrowdOutCommands(t *testing.T) {
	var r recorder
	kinds := map[Kind]int{}
	r.sendTo(func(o Observation) { kinds[o.Kind]++ })
	for range 1000 {
		r.attempt(sink.Attempt{Data: make([]byte, 4096-observationCost)})
	}
	permitted := r.command(seccomp.Command{Path: "/bin/id"})
	if want := (map[Kind]int{KindConnection: 512, KindLimit: 1, KindCommand: 1}); !permitted || !maps.Equal(kinds, want) {
		t.Fatal(permitted, kinds)
	}
}
