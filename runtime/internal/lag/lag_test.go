package lag

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

const (
	ourNginx = "1.26.3-3+deb13u1+honeyfarm1.5555"
	security = "var/lib/apt/lists/mirror_dists_trixie-security_"
)

type system struct {
	*testing.T
	Checker
}

func stanza(name, source, version string) string {
	return fmt.Sprintf("Package: %s\nStatus: install ok installed\nArchitecture: amd64\nSource: %s\nVersion: %s\n"+
		"Description: a package\n Version: 99\n\n", name, source, version)
}

func (s *system) write(path string, parts ...string) {
	path = filepath.Join(s.Root, path)
	os.MkdirAll(filepath.Dir(path), 0o755)
	if err := os.WriteFile(path, []byte(strings.Join(parts, "")), 0o755); err != nil {
		s.Fatal(err)
	}
}

func (s *system) check(armed bool) Report {
	report, err := s.Check(armed)
	if err != nil {
		s.Fatal(err)
	}
	return report
}

// newSystem is up to date. It serves with our nginx, and has a stock Apache that it does not use.
func newSystem(t *testing.T) *system {
	s := &system{t, Checker{Root: t.TempDir()}}
	s.write("etc/systemd/system/multi-user.target.wants/nginx.service")
	s.write("var/lib/dpkg/status", stanza("nginx", "nginx (1.26.3-3+deb13u1)", ourNginx), stanza("apache2-bin", "apache2", "2.4.1-1"))
	s.write("var/lib/honeyfarm-decoy/base/var/lib/dpkg/status", stanza("curl", "curl", "8.14.1-2"), stanza("bash", "bash", "5.2-1"))
	s.write(security+"InRelease", "Origin: Debian\n")
	s.write(security+"main_binary-amd64_Packages", stanza("nginx", "nginx", "1.26.3-3+deb13u1"), stanza("apache2-bin", "apache2", "2.4.2-1"), stanza("bash", "bash", "5.2-2"))
	s.write("var/lib/apt/lists/_ours_._Packages", stanza("nginx", "nginx", "1.26.3-3+deb13u1+honeyfarm1.ffff"))
	s.write("var/lib/apt/lists/mirror_dists_trixie-backports_InRelease", "Origin: Debian\nNotAutomatic: yes\n")
	s.write("var/lib/apt/lists/mirror_dists_trixie-backports_main_binary-amd64_Packages", stanza("nginx", "nginx", "1.28.0-1~bpo13+1"))
	return s
}

func TestNothingIsBehindOnACurrentNode(t *testing.T) {
	if report := newSystem(t).check(true); len(report.Problems) > 0 || time.Since(report.ListsUpdated) > time.Hour {
		t.Errorf("%+v", report)
	}
}

func TestDebiansBuildCountsOnlyWhileArmed(t *testing.T) {
	s := newSystem(t)
	s.write("var/lib/dpkg/status", stanza("nginx", "nginx", "1.26.3-3+deb13u2"))
	if report := s.check(true); len(report.Unpatched) != 1 || !strings.Contains(report.Problems[0], "nginx 1.26.3-3+deb13u2 is not") {
		t.Errorf("armed: %+v", report)
	}
	if report := s.check(false); len(report.Problems) > 0 {
		t.Errorf("not armed: %+v", report)
	}
}

func TestAnUpdateNeedsARebuildUntilOurBuildIsListed(t *testing.T) {
	s := newSystem(t)
	s.check(true)
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	fmt.Fprint(packer, stanza("nginx", "nginx", "1.26.3-3+deb13u10"), stanza("curl", "curl", "8.14.1-2+deb13u1"))
	packer.Close()
	s.write(security+"contrib_binary-amd64_Packages.gz", packed.String())
	report := s.check(true)
	if want := []Package{{"nginx", "nginx", ourNginx, "1.26.3-3+deb13u10", true, "amd64"}}; !slices.Equal(report.Updates, want) {
		t.Errorf("%+v", report.Updates)
	}
	if len(report.DecoyBase) != 1 || report.DecoyBase[0].Available != "8.14.1-2+deb13u1" || len(report.Problems) != 2 {
		t.Errorf("%+v", report)
	}
	s.write("var/lib/apt/lists/_ours_._Packages", stanza("nginx", "nginx", "1.26.3-3+deb13u10+honeyfarm1.0"))
	if updates := s.check(true).Updates; len(updates) != 1 || updates[0].Rebuild {
		t.Errorf("%+v", updates)
	}
}

func TestMissingAndOldListsAreProblems(t *testing.T) {
	s := newSystem(t)
	report := s.check(true)
	if report.Checked = report.Checked.Add(MaxListAge + time.Hour); !strings.Contains(fmt.Sprint(report.problems()), "7 days old") {
		t.Error(report.problems())
	}
	os.Remove(filepath.Join(s.Root, security+"InRelease"))
	if problems := s.check(true).Problems; !strings.Contains(fmt.Sprint(problems), "no lists") {
		t.Error(problems)
	}
}

func TestAProcessWhoseProgramWasReplaced(t *testing.T) {
	s := newSystem(t)
	os.Symlink("/proc", filepath.Join(s.Root, "proc"))
	cat, _ := os.ReadFile("/bin/cat")
	s.write("lighttpd", string(cat))
	server := exec.Command(filepath.Join(s.Root, "lighttpd"))
	in, _ := server.StdinPipe()
	out, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	defer server.Wait()
	defer in.Close()
	in.Write([]byte{1})
	out.Read(make([]byte, 1))
	listed := func() bool {
		// Without root, other users' processes cannot be checked.
		report, _ := s.Check(true)
		return slices.ContainsFunc(report.StaleProcesses, func(p Process) bool {
			return p.PID == server.Process.Pid && slices.Equal(p.Files, []string{server.Path})
		})
	}
	if listed() {
		t.Error("it is listed before the change")
	}
	if os.Remove(server.Path); !listed() {
		t.Error("it is not listed after the change")
	}
}

func FuzzReadPackages(f *testing.F) {
	f.Add(stanza("nginx", "nginx (1)", ourNginx))
	f.Add("Package:\xff\r\nVersion: :-~\nSource: ")
	f.Fuzz(func(t *testing.T, list string) {
		readPackages(strings.NewReader(list), func(p Package, _ string) {
			if p.Name == "" || compare(p.Installed, p.Installed) != 0 {
				t.Errorf("%+v", p)
			}
		})
	})
}
