package lag

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"pault.ag/go/debian/version"
)

// ourMark starts what a build adds to Debian's version.
const ourMark = "+honeyfarm"

// maxLine is far above the longest line of Debian's lists, which has 80 KB.
const maxLine = 4 << 20

type key struct{ name, architecture string }

func isOurs(v string) bool { return strings.Contains(v, ourMark) }

// compare orders versions as dpkg does, but takes our builds of one Debian version for that version.
func compare(a, b string) int {
	parse := func(v string) version.Version {
		debian, _, _ := strings.Cut(v, ourMark)
		parsed, _ := version.Parse(debian)
		return parsed
	}
	return version.Compare(parse(a), parse(b))
}

// readPackages calls each for every stanza of dpkg's status or of a list. It looks at five fields only, because a
// general parser takes seconds over Debian's 60 MB.
func readPackages(in io.Reader, each func(p Package, status string)) error {
	var p Package
	var status string
	end := func() {
		if p.Name != "" && p.Installed != "" {
			p.Source, _, _ = strings.Cut(cmp.Or(p.Source, p.Name), " ")
			each(p, status)
		}
		p, status = Package{}, ""
	}
	lines := bufio.NewScanner(in)
	lines.Buffer(make([]byte, 256<<10), maxLine)
	for lines.Scan() {
		if len(lines.Bytes()) == 0 {
			end()
		}
		field, value, _ := bytes.Cut(lines.Bytes(), []byte{':'})
		value = bytes.TrimSpace(value)
		switch string(field) {
		case "Package":
			p.Name = string(value)
		case "Version":
			p.Installed = string(value)
		case "Source":
			p.Source = string(value)
		case "Architecture":
			p.architecture = string(value)
		case "Status":
			status = string(value)
		}
	}
	end()
	return lines.Err()
}

// installed lists the packages of the system below root, if there is one.
func installed(root string) ([]Package, error) {
	file, err := os.Open(filepath.Join(root, "var/lib/dpkg/status"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	var packages []Package
	err = readPackages(file, func(p Package, status string) {
		if !strings.HasSuffix(status, " config-files") && !strings.HasSuffix(status, " not-installed") {
			packages = append(packages, p)
		}
	})
	return packages, err
}

// findLists returns the lists that apt upgrades from, which leaves out backports, and when apt last fetched one.
func findLists(root string) (lists []string, updated time.Time) {
	dir := filepath.Join(root, "var/lib/apt/lists")
	entries, _ := os.ReadDir(dir)
	var manual []string
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if strings.HasSuffix(path, "_Packages") || strings.HasSuffix(strings.TrimSuffix(path, filepath.Ext(path)), "_Packages") {
			lists = append(lists, path)
		}
		suite, isRelease := strings.CutSuffix(path, "Release")
		if !isRelease {
			continue
		}
		release, _ := os.ReadFile(path)
		if bytes.Contains(release, []byte("\nNotAutomatic: yes")) {
			manual = append(manual, strings.TrimSuffix(suite, "In"))
		} else if info, err := entry.Info(); err == nil && strings.Contains(entry.Name(), "_dists_") {
			// apt gives the file the mirror's time, so only the inode's time tells when it came.
			if fetched := time.Unix(info.Sys().(*syscall.Stat_t).Ctim.Sec, 0).UTC(); fetched.After(updated) {
				updated = fetched
			}
		}
	}
	return slices.DeleteFunc(lists, func(list string) bool {
		return slices.ContainsFunc(manual, func(suite string) bool { return strings.HasPrefix(list, suite) })
	}), updated
}

// learn finds the newest version of each package in the lists. Of two that are level, it takes our build.
func (c *Checker) learn(lists []string, packages []Package) error {
	stamp := fmt.Sprint(packages)
	for _, list := range lists {
		if info, err := os.Stat(list); err == nil {
			stamp += fmt.Sprint(list, info.Size(), info.ModTime())
		}
	}
	if stamp == c.stamp {
		return nil
	}
	c.stamp, c.newest = "", map[key]string{}
	for _, p := range packages {
		c.newest[key{p.Name, p.architecture}] = p.Installed
	}
	var faults []error
	for _, list := range lists {
		faults = append(faults, readList(list, func(p Package, _ string) {
			k := key{p.Name, p.architecture}
			if known, wanted := c.newest[k]; wanted {
				if order := compare(p.Installed, known); order > 0 || order == 0 && isOurs(p.Installed) {
					c.newest[k] = p.Installed
				}
			}
		}))
	}
	err := errors.Join(faults...)
	if err == nil {
		c.stamp = stamp
	}
	return err
}

func readList(path string, each func(Package, string)) error {
	if strings.HasSuffix(path, "_Packages") {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		return readPackages(file, each)
	}
	// apt can keep its lists in any of six compressions, and has a program that undoes them all.
	unpack := exec.Command("/usr/lib/apt/apt-helper", "cat-file", path)
	out, err := unpack.StdoutPipe()
	if err == nil {
		err = unpack.Start()
	}
	if err == nil {
		err = readPackages(out, each)
		out.Close()
		err = errors.Join(err, unpack.Wait())
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	return nil
}

func (c *Checker) behind(packages []Package) []Package {
	found := []Package{}
	for _, p := range packages {
		if p.Available = c.newest[key{p.Name, p.architecture}]; compare(p.Available, p.Installed) > 0 {
			found = append(found, p)
		}
	}
	return found
}
