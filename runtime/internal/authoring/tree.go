package authoring

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"modernc.org/cc/v4"
)

// tree is a configured source package with Debian's series and ours applied. It is never written to:
// the operator's earlier patches are applied to copies in the overlay folder.
type tree struct {
	root, overlay string
	// source is the name of the source package.
	source string
	server *server
	config *cc.Config
}

const makeTree = "make the tree with scripts/source-tree.sh"

func openTree(root, overlay string) (*tree, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	changelog, err := os.ReadFile(filepath.Join(root, "debian/changelog"))
	if err != nil {
		return nil, fmt.Errorf("%s is not an unpacked Debian source package (%w): %s", root, err, makeTree)
	}
	source, _, _ := strings.Cut(string(changelog), " ")
	t := &tree{root: root, overlay: overlay, source: source, server: servers[source]}
	switch {
	case t.server == nil:
		return nil, fmt.Errorf("%s is the source of %.40q: give that of nginx, apache2 or lighttpd", root, source)
	case !t.has("honeyfarm/" + t.server.header):
		return nil, fmt.Errorf("%s lacks honeyfarm's patches and glue: %s", root, makeTree)
	case !t.has(t.server.configured):
		return nil, fmt.Errorf("%s is not configured, so its C cannot be parsed: run `%s` there", root, t.server.configure)
	}

	if t.config, err = cc.NewConfig("linux", "amd64", t.server.defines...); err != nil {
		return nil, fmt.Errorf("ask the C compiler for its headers (%w): install gcc", err)
	}
	var folders []string
	for _, pattern := range t.server.includes {
		if !filepath.IsAbs(pattern) {
			pattern = filepath.Join(root, pattern)
		}
		matches, _ := filepath.Glob(pattern)
		for _, match := range matches {
			if info, err := os.Stat(match); err == nil && info.IsDir() {
				folders = append(folders, match)
			}
		}
	}
	t.config.SysIncludePaths = append(folders, t.config.SysIncludePaths...)
	t.config.IncludePaths = append([]string{""}, t.config.SysIncludePaths...)
	t.config.FS = t
	return t, nil
}

// path is where the current content of a file of the tree is.
func (t *tree) path(file string) string {
	if _, err := os.Stat(filepath.Join(t.overlay, file)); err == nil {
		return filepath.Join(t.overlay, file)
	}
	return filepath.Join(t.root, file)
}

func (t *tree) has(file string) bool {
	info, err := os.Stat(t.path(file))
	return err == nil && info.Mode().IsRegular()
}

// Open lets the parser see the overlay. It reads other names from the disk itself.
func (t *tree) Open(name string) (fs.File, error) {
	file, inside := strings.CutPrefix(filepath.Clean(name), t.root+"/")
	if !inside {
		return nil, fs.ErrNotExist
	}
	return os.Open(t.path(file))
}

// resolve finds the file that a diff names, whatever folders the diff puts in front.
func (t *tree) resolve(name string) (string, bool) {
	for name, more := filepath.Clean(name), true; more; _, name, more = strings.Cut(name, "/") {
		if filepath.IsLocal(name) && t.has(name) {
			return name, true
		}
	}
	return "", false
}

// apply applies a patch as the package build will.
func (t *tree) apply(path string) error {
	patch, err := readFix(path)
	if err != nil {
		return err
	}
	for _, changed := range patch.files {
		file, ok := t.resolve(changed.NewName)
		if !ok {
			continue
		}
		content, err := os.ReadFile(t.path(file))
		if err == nil {
			err = writeFile(filepath.Join(t.overlay, file), content)
		}
		if err != nil {
			return err
		}
	}
	if path, err = filepath.Abs(path); err != nil {
		return err
	}
	output, err := exec.Command("patch", "--directory", t.overlay, "--input", path, "--strip=1", "--fuzz=0", "--force").CombinedOutput()
	if errors.Is(err, exec.ErrNotFound) {
		return fmt.Errorf("%w: install patch", err)
	}
	if err != nil {
		return fmt.Errorf("%s does not apply to %s. Refresh it, or if the tree has it already, %s\n%s",
			path, t.root, makeTree, bytes.TrimSpace(output))
	}
	return nil
}

func (t *tree) parse(file string) (*cc.AST, error) {
	ast, err := cc.Translate(t.config, []cc.Source{
		{Name: "<predefined>", Value: t.config.Predefined},
		{Name: "<builtin>", Value: cc.Builtin},
		{Name: filepath.Join(t.root, file), FS: t},
	})
	if err != nil {
		first, _, _ := strings.Cut(err.Error(), "\n")
		return nil, fmt.Errorf("cannot be parsed (%s): if Debian builds it, run `apt-get build-dep %s`", first, t.source)
	}
	return ast, nil
}

func writeFile(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o644)
}
