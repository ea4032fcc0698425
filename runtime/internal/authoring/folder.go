package authoring

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"text/template"
)

//go:embed templates
var templates embed.FS

// folder is one source package's part of an operator's patch folder.
type folder struct {
	dir, series string
}

func openFolder(root, source string) (*folder, error) {
	f := &folder{dir: filepath.Join(root, source)}
	series, err := os.ReadFile(filepath.Join(f.dir, "series"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	f.series = string(series)
	return f, nil
}

func (f *folder) patches() []string {
	var paths []string
	for line := range strings.Lines(f.series) {
		if words := strings.Fields(line); len(words) > 0 && !strings.HasPrefix(words[0], "#") {
			paths = append(paths, filepath.Join(f.dir, words[0]))
		}
	}
	return paths
}

func (f *folder) path(cve, extension string) string {
	return filepath.Join(f.dir, "cves", cve+extension)
}

// checkFree keeps an operator's edits from being overwritten.
func (f *folder) checkFree(cve string) error {
	for _, extension := range []string{".patch", ".yml"} {
		if _, err := os.Lstat(f.path(cve, extension)); err == nil {
			return fmt.Errorf("%s exists: to start again, delete the CVE's two files and its line in series", f.path(cve, extension))
		}
	}
	return nil
}

// draft fills the templates.
type draft struct {
	CVE, Server, Title, Date, Diff string
	Functions                      []string
	// Status is that of the first hooked branch, or 0 if it names none.
	Status int
	// Diverts is false if no hook has a request.
	Diverts bool
}

// add writes the patch, the entry and the line of the series, or none of them. It returns their paths.
func (f *folder) add(d draft) (written []string, err error) {
	defer func() {
		if err != nil {
			for _, path := range written {
				err = errors.Join(err, os.Remove(path))
			}
		}
	}()
	forms := template.Must(template.ParseFS(templates, "templates/*"))
	for _, extension := range []string{".patch", ".yml"} {
		var content bytes.Buffer
		if err := forms.ExecuteTemplate(&content, "cve"+extension+".tmpl", d); err != nil {
			return written, err
		}
		if err := writeFile(f.path(d.CVE, extension), content.Bytes()); err != nil {
			return written, err
		}
		written = append(written, f.path(d.CVE, extension))
	}
	line := "cves/" + d.CVE + ".patch\n"
	if f.series != "" && !strings.HasSuffix(f.series, "\n") {
		line = "\n" + line
	}
	series, err := os.OpenFile(filepath.Join(f.dir, "series"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return written, err
	}
	_, err = series.WriteString(line)
	if err = errors.Join(err, series.Close()); err != nil {
		return written, err
	}
	return append(written, series.Name()), nil
}
