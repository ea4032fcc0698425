// Package lag finds where a node is behind: in its server's packages, its running processes and its decoys' system.
// It only reads.
package lag

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Version is that of a Report's JSON.
const Version = 1

// MaxListAge is how long Debian vouches for its list of security updates.
const MaxListAge = 7 * 24 * time.Hour

// programs gives the package that holds each server's program. The key is also its source package and its unit.
var programs = map[string]string{"nginx": "nginx", "apache2": "apache2-bin", "lighttpd": "lighttpd"}

// Report is what a node lags in.
type Report struct {
	Version int       `json:"version"`
	Checked time.Time `json:"checked"`
	// Unpatched lists servers that cannot divert although CVEs are armed.
	Unpatched      []Package `json:"unpatched"`
	Updates        []Package `json:"updates"`
	ListsUpdated   time.Time `json:"lists_updated,omitzero"`
	StaleProcesses []Process `json:"stale_processes"`
	DecoyBase      []Package `json:"decoy_base"`
	// Problems has a sentence, with the cure, for each kind of lag above.
	Problems []string `json:"problems"`
}

// Package is an installed package, and the newer version if there is one.
type Package struct {
	Name      string `json:"package"`
	Source    string `json:"source"`
	Installed string `json:"installed"`
	Available string `json:"available,omitempty"`
	// Rebuild says that the newer version is Debian's own, which has no honey-patches.
	Rebuild bool `json:"rebuild,omitempty"`

	architecture string
}

// Checker looks at the system below Root. It reads apt's lists again only when they or the packages have changed.
type Checker struct {
	Root string

	stamp  string
	newest map[key]string
}

// Check makes a report. After an error it still holds what could be found out.
func (c *Checker) Check(armed bool) (Report, error) {
	report := Report{Version: Version, Checked: time.Now().UTC().Truncate(time.Second), Unpatched: []Package{}}
	running, processErr := processes(c.Root)
	report.StaleProcesses = stale(running)
	servers, serverErr := c.servers(running)
	if armed {
		report.Unpatched = unpatched(servers)
	}
	base, baseErr := installed(filepath.Join(c.Root, "var/lib/honeyfarm-decoy/base"))
	// The decoys' bash is old on purpose, whatever dpkg believes.
	base = slices.DeleteFunc(base, func(p Package) bool { return p.Name == "bash" })

	lists, updated := findLists(c.Root)
	listErr := c.learn(lists, slices.Concat(servers, base))
	report.ListsUpdated, report.Updates, report.DecoyBase = updated, c.behind(servers), c.behind(base)
	for i, update := range report.Updates {
		report.Updates[i].Rebuild = isOurs(update.Installed) && !isOurs(update.Available)
	}
	report.Problems = report.problems()
	err := errors.Join(processErr, serverErr, baseErr, listErr)
	if err != nil {
		report.Problems = append(report.Problems, fmt.Sprintf("Not everything could be checked: %v.", err))
	}
	return report, err
}

// Unpatched is the part of Check that is quick enough to follow every run of dpkg.
func (c *Checker) Unpatched() ([]Package, error) {
	running, processErr := processes(c.Root)
	servers, err := c.servers(running)
	return unpatched(servers), errors.Join(processErr, err)
}

// servers returns the packages of the servers that run or start at boot. An image holds all three.
func (c *Checker) servers(running []Process) ([]Package, error) {
	inUse := map[string]bool{}
	for server := range programs {
		_, err := os.Lstat(filepath.Join(c.Root, "etc/systemd/system/multi-user.target.wants", server+".service"))
		inUse[server] = err == nil || slices.ContainsFunc(running, func(p Process) bool { return p.Program == server })
	}
	packages, err := installed(c.Root)
	return slices.DeleteFunc(packages, func(p Package) bool { return !inUse[p.Source] }), err
}

func unpatched(servers []Package) []Package {
	found := []Package{}
	for _, p := range servers {
		if programs[p.Source] == p.Name && !isOurs(p.Installed) {
			found = append(found, p)
		}
	}
	return found
}

// UnpatchedProblem says what it means that a server's package is not our build.
func UnpatchedProblem(p Package) string {
	return fmt.Sprintf("%s %s is not the honey-patched build, so no attack on it is diverted or reported: "+
		"build the packages again, and run upgrade.yml.", p.Name, p.Installed)
}

// UpdateProblem says how to get a server's newer version.
func UpdateProblem(p Package) string {
	cure := "run upgrade.yml"
	if !isOurs(p.Available) {
		cure = "build the packages again, and " + cure
	}
	return fmt.Sprintf("%s %s is out, and %s is installed: %s.", p.Name, p.Available, p.Installed, cure)
}

func (r Report) problems() []string {
	problems := []string{}
	add := func(format string, args ...any) { problems = append(problems, fmt.Sprintf(format, args...)) }
	for _, p := range r.Unpatched {
		add("%s", UnpatchedProblem(p))
	}
	told := map[string]bool{}
	for _, p := range r.Updates {
		if !told[p.Source] {
			add("%s", UpdateProblem(p))
		}
		told[p.Source] = true
	}
	if r.ListsUpdated.IsZero() {
		add("apt has no lists of Debian's packages, so updates go unseen: run apt-get update.")
	} else if age := r.Checked.Sub(r.ListsUpdated); age > MaxListAge {
		add("apt's lists are %d days old, so updates go unseen: run apt-get update.", age/(24*time.Hour))
	}
	var names []string
	for _, p := range r.StaleProcesses {
		names = append(names, p.Program)
	}
	if slices.Sort(names); len(names) > 0 {
		add("Files were replaced under %s, and the old code still runs: restart the service.", strings.Join(slices.Compact(names), " and "))
	}
	if len(r.DecoyBase) > 0 {
		add("The decoys' system is behind in %d of its packages: run upgrade.yml.", len(r.DecoyBase))
	}
	return problems
}
