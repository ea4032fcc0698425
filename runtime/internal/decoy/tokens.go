package decoy

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"sync"

	"golang.org/x/sys/unix"
)

const (
	maxTokenFile  = 64 << 10
	maxTokenFiles = 64
)

// placeholder stands in the image wherever each decoy gets a honeytoken of its own.
var placeholder = regexp.MustCompile(`@HONEYTOKEN@`)

type tokenFile struct {
	path    string
	content []byte
	info    fs.FileInfo
}

// tokenFiles remembers the files with placeholders in the latest site layer. A layer never changes.
type tokenFiles struct {
	mu    sync.Mutex
	layer string
	files []tokenFile
}

func (t *tokenFiles) of(layer string) ([]tokenFile, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.layer == layer {
		return t.files, nil
	}
	var files []tokenFile
	site := os.DirFS(layer)
	err := fs.WalkDir(site, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		info, err := entry.Info()
		if err != nil || info.Size() > maxTokenFile {
			return err
		}
		content, err := fs.ReadFile(site, path)
		if placeholder.Match(content) {
			files = append(files, tokenFile{"/" + path, content, info})
		}
		return err
	})
	if err == nil && len(files) > maxTokenFiles {
		err = fmt.Errorf("%d files hold %v, and %d may", len(files), placeholder, maxTokenFiles)
	}
	if err != nil {
		return nil, err
	}
	t.layer, t.files = layer, files
	return files, nil
}

// Session is the id of the session that this decoy will hold. Its honeytokens name it.
func (d *Decoy) Session() string { return d.session }

func (d *Decoy) plantTokens() error {
	var id [8]byte
	rand.Read(id[:])
	d.session = hex.EncodeToString(id[:])

	files, err := d.pool.tokenFiles.of(d.plan.site)
	var number byte
	for _, file := range files {
		content := placeholder.ReplaceAllFunc(file.content, func([]byte) []byte {
			number++
			token, fault := d.plan.tokenKey.Make(d.session, number)
			err = errors.Join(err, fault)
			return []byte(token)
		})
		err = errors.Join(err, d.disk.plant(file.path, string(content), file.info.Mode(), unix.O_TRUNC), d.disk.backdate(file))
	}
	if err != nil {
		return fmt.Errorf("plant honeytokens: %w", err)
	}
	return nil
}

// backdate gives a file its time in the image, since one written a moment ago would be suspect.
func (k *disk) backdate(file tokenFile) error {
	return k.upper.Chtimes(file.path[1:], file.info.ModTime(), file.info.ModTime())
}
