package code

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
)

const sampleMaps = `00400000-00401000 r--p 00000000 fe:01 12                         /usr/sbin/nginx (deleted)
00401000-00402000 r-xp 00001000 fe:01 12                         /usr/sbin/nginx (deleted)
7f0000000000-7f0000001000 rw-p 00000000 00:00 0 
7f0000001000-7f0000002000 r--p 00000000 fe:02 12                 /srv/a b
7ffc00000000-7ffc00021000 rw-p 00000000 00:00 0                  [stack]
`

func TestMapsGiveEachFileOnce(t *testing.T) {
	want := []region{{"400000-401000", "/usr/sbin/nginx (deleted)"}, {"7f0000001000-7f0000002000", "/srv/a b"}}
	if got := parseMaps([]byte(sampleMaps)); !reflect.DeepEqual(got, want) {
		t.Error(got)
	}
}

func FuzzMaps(f *testing.F) {
	f.Add(sampleMaps)
	f.Fuzz(func(t *testing.T, maps string) {
		if len(parseMaps([]byte(maps))) > strings.Count(maps, "\n")+1 {
			t.Fatal("more regions than lines")
		}
	})
}

func TestOnlyRootsPublicProgramsCountAsCode(t *testing.T) {
	var index Index
	program, _ := os.ReadFile("/bin/sh")
	mapping, err := index.look("/bin/sh")
	if err != nil || mapping.File != named(string(program)) {
		t.Fatal(mapping, err)
	}
	content, _ := index.Open(mapping.Hash)
	if sent, _ := io.ReadAll(content); string(sent) != string(program) {
		t.Error("other content would be sent")
	}

	paths := []string{"/etc/passwd", "/dev/zero"}
	for name, mode := range map[string]os.FileMode{"private": 0o700, "writable": 0o757, "the server's": 0o755} {
		path := filepath.Join(t.TempDir(), name)
		os.WriteFile(path, program, 0o600)
		os.Chmod(path, mode)
		if mode == 0o755 {
			os.Chown(path, 33, 33) // only root needs to, and only root can
		}
		paths = append(paths, path)
	}
	for _, path := range paths {
		if _, err := index.look(path); !errors.Is(err, ErrNotCode) {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func named(content string) File {
	return File{fmt.Sprintf("%x", sha256.Sum256([]byte(content))), int64(len(content))}
}

func TestTheCacheTakesOnlyTrueContent(t *testing.T) {
	dir := t.TempDir()
	cache, _ := OpenCache(dir, 100)
	for _, file := range []File{named("good"), {"../x", 4}, {named("evil").Hash, 5}, {named("evil").Hash, -1}} {
		if cache.Add(file, strings.NewReader("evil")) == nil {
			t.Error("took", file)
		}
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 || cache.size != 0 {
		t.Error(left, cache.size)
	}
}

func TestTheCacheIsBoundedAndSparesWhatIsInUse(t *testing.T) {
	dir := t.TempDir()
	cache, _ := OpenCache(dir, 8)
	add := func(content string) error { return cache.Add(named(content), strings.NewReader(content)) }
	if err := errors.Join(add("aaaa"), add("bbbb")); err != nil || add("cccc") == nil {
		t.Fatal("a file in use made room:", err)
	}
	for _, content := range []string{"aaaa", "bbbb"} {
		os.Chtimes(filepath.Join(dir, named(content).Hash), time.Time{}, time.Unix(1, 0))
	}
	cache, _ = OpenCache(dir, 8)
	cache.Has(named("aaaa").Hash)
	if err := add("cccc"); err != nil || !cache.Has(named("aaaa").Hash) || cache.Has(named("bbbb").Hash) {
		t.Error(err, cache.files)
	}
}
