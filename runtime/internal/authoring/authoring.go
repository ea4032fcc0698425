// Package authoring turns a vendor's fix into a honey-patch.
package authoring

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Job names a fix, the source tree that has it, and the patch folder to write to.
type Job struct {
	Fix, Source, Folder string
	// CVE may be empty if the fix names just one.
	CVE string
}

// Result is what New found and did. Findings are worth showing after an error too.
type Result struct {
	CVE      string
	Findings []string
	Written  []string
}

// New writes the honey-patch, its line in the series and its catalogue entry. After an error it has written nothing.
func New(job Job) (Result, error) {
	vendors, err := readFix(job.Fix)
	if err != nil {
		return Result{}, err
	}
	cve, err := chooseCVE(job.CVE, filepath.Base(job.Fix), vendors.preamble)
	if err != nil {
		return Result{}, err
	}
	overlay, err := os.MkdirTemp("", "honeyfarm-patch-")
	if err != nil {
		return Result{}, err
	}
	defer os.RemoveAll(overlay)
	t, f, err := prepare(job, cve, overlay)
	if err != nil {
		return Result{}, err
	}

	found := &survey{tree: t}
	if err := found.examine(vendors); err != nil {
		return Result{Findings: found.findings}, err
	}
	d := draft{CVE: cve, Server: t.server.name, Title: vendors.title(), Date: time.Now().Format(time.DateOnly), Status: found.hooks[0].status()}
	for hooks := found.hooks; len(hooks) > 0; {
		count := 0
		for ; count < len(hooks) && hooks[count].unit == hooks[0].unit; count++ {
			d.Functions = append(d.Functions, hooks[count].name)
		}
		text, err := diff(hooks[:count], t.server, cve)
		if err != nil {
			return Result{}, err
		}
		d.Diff, hooks = d.Diff+text, hooks[count:]
	}
	d.Diverts = slices.ContainsFunc(found.hooks, func(h hook) bool { return h.request != nil })
	d.Functions = slices.Compact(d.Functions)
	written, err := f.add(d)
	if err != nil {
		return Result{}, fmt.Errorf("write to the patch folder: %w", err)
	}
	return Result{cve, found.findings, written}, nil
}

// prepare opens the tree as it will be when the build comes to the new patch.
func prepare(job Job, cve, overlay string) (*tree, *folder, error) {
	t, err := openTree(job.Source, overlay)
	if err != nil {
		return nil, nil, err
	}
	if t.has("debian/patches/honeyfarm/cves/" + cve + ".patch") {
		return nil, nil, fmt.Errorf("honeyfarm has a honey-patch for %s on %s already: list it in honeypatch_cves", cve, t.source)
	}
	f, err := openFolder(job.Folder, t.source)
	if err != nil {
		return nil, nil, err
	}
	if err := f.checkFree(cve); err != nil {
		return nil, nil, err
	}
	for _, patch := range f.patches() {
		if err := t.apply(patch); err != nil {
			return nil, nil, err
		}
	}
	return t, f, nil
}

var (
	cveID = regexp.MustCompile(`CVE-\d{4}-\d{4,19}`)
	// Advisories on the web often carry typographic dashes.
	dashes = regexp.MustCompile("[\u2010-\u2015\u2212]")
)

// chooseCVE takes the id that was given, or else the only one in the first text that has any.
func chooseCVE(given string, texts ...string) (string, error) {
	if given != "" {
		cve := strings.ToUpper(dashes.ReplaceAllString(strings.TrimSpace(given), "-"))
		if cve == "" || cveID.FindString(cve) != cve {
			return "", fmt.Errorf("%q is not a CVE id: write it as CVE-2021-41773", given)
		}
		return cve, nil
	}
	for _, text := range texts {
		ids := slices.Compact(slices.Sorted(slices.Values(cveID.FindAllString(strings.ToUpper(text), -1))))
		if len(ids) == 1 {
			return ids[0], nil
		}
		if len(ids) > 1 {
			return "", fmt.Errorf("the fix names %s: choose one with --cve", strings.Join(ids, " and "))
		}
	}
	return "", errors.New("the fix names no CVE: give its id with --cve")
}
