package authoring

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"go.yaml.in/yaml/v3"
)

func TestEachFormOfADiffGivesTheSamePatch(t *testing.T) {
	const mail = "From 0123456789012345678901234567890123456789 Mon Sep 17 00:00:00 2001\nSubject: [PATCH 1/2] Sizes: \"limit\"\n them (cve-2099-1234).\n\n---\n" +
		"diff --git a/" + testFile + " b/" + testFile + "\nindex 1111111..2222222 100644\n"
	var first string
	for name, form := range map[string]func(string) string{
		"mail": func(d string) string { return mail + d + "-- \n2.47.0\n" },
		"CRLF": func(d string) string { return "\ufeff" + strings.ReplaceAll(mail+d, "\n", "\r\n") },
		"quilt": func(d string) string {
			return "Description: Sizes: \"limit\" them\n At length, for CVE-2099-1234.\nIndex: nginx/" + testFile + "\n=======\n" +
				strings.NewReplacer("--- a/", "--- nginx.orig/", "+++ b/", "+++ nginx/").Replace(d)
		},
		"another release": func(d string) string { return mail + strings.NewReplacer("-1,", "-801,", "+1,", "+801,").Replace(d) },
	} {
		f := newFixture(t, handler(sizeCheck))
		f.CVE = ""
		f.write(f.Fix, form(f.read(f.Fix)))
		f.mustWrite()
		patch := f.read(f.Folder, "nginx/cves", testCVE+".patch")
		if first == "" {
			first = patch
		}
		var entry struct {
			ID, Server, Summary string
			OptIn               bool `yaml:"opt_in"`
			Probes              []struct{ Stock struct{ Status int } }
		}
		if err := yaml.Unmarshal([]byte(f.read(f.Folder, "nginx/cves", testCVE+".yml")), &entry); err != nil {
			t.Fatal(name, err)
		}
		if patch != first || entry.ID != testCVE || entry.Server != "nginx" || !entry.OptIn ||
			!strings.HasPrefix(entry.Summary, `Sizes: "limit" them`) || entry.Probes[0].Stock.Status != 403 {
			t.Errorf("%s gave %+v and\n%s", name, entry, patch)
		}
	}
}

func TestPatchesStackOnThoseOfTheFolder(t *testing.T) {
	f := newFixture(t, handler(sizeCheck))
	// The folder's first patch is a fix that the tree lacks, right beside the other.
	_, fixed := versions(handler(sizeCheck))
	later := strings.Replace(fixed, "    return NGX_OK;", "    if (r->size < 0) {\n        return NGX_ERROR;\n    }\n    return NGX_OK;", 1)
	vendors := filepath.Join(f.Folder, "nginx/vendor.patch")
	f.write(vendors, udiff.Unified("a/"+testFile, "b/"+testFile, fixed, later))
	f.write(filepath.Join(f.Folder, "nginx/series"), "vendor.patch")
	f.mustWrite()
	f.Fix, f.CVE = vendors, " cve\u20112099-5678 "
	f.mustWrite()
	if f.read(f.Source, testFile) != fixed {
		t.Error("changed the tree")
	}
	if got := f.build(); !strings.Contains(got, "HOOK(r, 403)") || !strings.Contains(got, `HOOK(r, "CVE-2099-5678", 0)`) || strings.Count(got, "rejection.h") != 1 {
		t.Error(got)
	}
}

func TestBadInputNamesTheCure(t *testing.T) {
	for cure, spoil := range map[string]func(*fixture){
		"holds no unified diff":    func(f *fixture) { f.write(f.Fix, "<html>") },
		"damaged diff":             func(f *fixture) { f.write(f.Fix, strings.TrimSuffix(f.read(f.Fix), " }\n")) },
		"larger than":              func(f *fixture) { f.write(f.Fix, strings.Repeat("x", maxFixSize+1)) },
		"not a CVE id":             func(f *fixture) { f.CVE = "../CVE-2099-1234" },
		"give its id with --cve":   func(f *fixture) { f.CVE = "" },
		"choose one with --cve":    func(f *fixture) { f.CVE = ""; f.write(f.Fix, "CVE-2099-0001, CVE-2099-0002\n"+f.read(f.Fix)) },
		"not an unpacked Debian":   func(f *fixture) { f.Source += "/src" },
		"give that of nginx":       func(f *fixture) { f.write(f.Source+"/debian/changelog", "bash (1)") },
		"lacks honeyfarm's":        func(f *fixture) { _ = os.RemoveAll(f.Source + "/honeyfarm") },
		"config.arch.bin":          func(f *fixture) { _ = os.RemoveAll(f.Source + "/debian/build-bin") },
		"apt-get build-dep nginx":  func(f *fixture) { _ = os.RemoveAll(f.Source + "/src/core") },
		"list it in honeypatch_cv": func(f *fixture) { f.write(f.Source+"/debian/patches/honeyfarm/cves/"+testCVE+".patch", "") },
		"to start again":           func(f *fixture) { f.mustWrite() },
		"most of the fix is not in": func(f *fixture) {
			unfixed, _ := versions(handler(sizeCheck))
			f.write(filepath.Join(f.Source, testFile), unfixed)
		},
		"does not apply": func(f *fixture) {
			f.write(f.Folder+"/nginx/series", "# Mine\r\nstale.patch\r\n")
			f.write(f.Folder+"/nginx/stale.patch", udiff.Unified("a/"+testFile, "b/"+testFile, "old\n", "new\n"))
		},
	} {
		t.Run(cure, func(t *testing.T) {
			f := newFixture(t, handler(sizeCheck))
			spoil(&f)
			f.mustRefuse(cure)
		})
	}
}

func TestIncludeGoesAfterTheLastUnconditionalOne(t *testing.T) {
	const kept = "#include <a.h>\n#if X\n#include <b.h>\n#endif\n# include <c.h> /* two\nlines */\n"
	source := kept + "#ifdef Y\n#include <d.h>\n#endif\nint f;\n"
	if at := includeAt(source+"#include <late.h>\n", len(source)); at != len(kept) {
		t.Errorf("after %q", source[:at])
	}
}
