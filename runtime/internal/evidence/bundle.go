package evidence

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"honeyfarm/internal/event"
	"honeyfarm/internal/mask"
	"honeyfarm/internal/text"
)

// BundleVersion is the version of a bundle's layout, which its manifest names.
const BundleVersion = 1

// Origin is what a bundle holds besides the story.
type Origin struct {
	// Summary becomes session.json.
	Summary any
	// By is who asked for the bundle.
	By string
	// File returns the content of a file that the session left, by its SHA-256.
	File func(sum string) ([]byte, error)
}

type member struct {
	Path   string `json:"path"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
}

// bundle is a zip file that is being written. It stops at its first error.
type bundle struct {
	zip     *zip.Writer
	folder  string
	members []member
	err     error
}

type counter int64

func (c *counter) Write(data []byte) (int, error) {
	*c += counter(len(data))
	return len(data), nil
}

func (b *bundle) add(path string, write func(io.Writer) error) {
	if b.err != nil {
		return
	}
	header := &zip.FileHeader{Name: b.folder + path, Method: zip.Deflate, Modified: time.Now().UTC()}
	header.SetMode(0o600)
	var file io.Writer
	if file, b.err = b.zip.CreateHeader(header); b.err == nil {
		var size counter
		sum := sha256.New()
		b.err = write(io.MultiWriter(file, sum, &size))
		b.members = append(b.members, member{path, int64(size), hex.EncodeToString(sum.Sum(nil))})
	}
}

func (b *bundle) addBytes(path string, data []byte) {
	b.add(path, func(out io.Writer) error {
		_, err := out.Write(data)
		return err
	})
}

// WriteBundle writes a zip file of all that is known of the session, with a manifest and the SHA-256 of each member.
func (s *Story) WriteBundle(out io.Writer, origin Origin) error {
	b := &bundle{zip: zip.NewWriter(out), folder: "honeyfarm-" + s.ID + "/"}
	b.add("session.json", func(out io.Writer) error { return text.WriteJSON(out, origin.Summary) })
	b.add("events.jsonl", s.writeEvents)
	b.add("recording.jsonl", s.writeEntries)
	b.add("session.har", s.WriteHAR)
	b.add("session.cast", s.WriteAsciicast)
	missing := s.addFiles(b, origin.File)
	b.add("manifest.json", func(out io.Writer) error {
		return text.WriteJSON(out, object{
			"version": BundleVersion, "session": s.ID, "exported": time.Now().UTC(), "exported_by": origin.By,
			"masked": !s.Revealed, "files": b.members, "missing_files": missing,
		})
	})
	var sums strings.Builder
	for _, m := range b.members {
		fmt.Fprintf(&sums, "%s  %s\n", m.SHA256, m.Path)
	}
	if b.addBytes("SHA256SUMS", []byte(sums.String())); b.err != nil {
		return b.err
	}
	return b.zip.Close()
}

func (s *Story) writeEvents(out io.Writer) (err error) {
	for _, entry := range s.Entries {
		if entry.Event != nil && err == nil {
			err = text.WriteJSON(out, entry.Event)
		}
	}
	return err
}

func (s *Story) writeEntries(out io.Writer) error {
	for _, entry := range s.Entries {
		if err := text.WriteJSON(out, entry); err != nil {
			return err
		}
	}
	return nil
}

// addFiles adds the files that the session left, and returns the sums of those that are gone or altered.
// Only a file's true sum goes into its name. Text is masked; stars would only break a program.
func (s *Story) addFiles(b *bundle, read func(sum string) ([]byte, error)) (missing []string) {
	missing, seen := []string{}, map[string]bool{"": true}
	for _, entry := range s.Entries {
		if entry.Event == nil || entry.Event.Event.Action != event.FileLeft || seen[entry.Event.File.Hash.SHA256] {
			continue
		}
		name := entry.Event.File.Hash.SHA256
		seen[name] = true
		data, err := read(name)
		if sum := sha256.Sum256(data); err != nil || hex.EncodeToString(sum[:]) != name {
			missing = append(missing, name)
			continue
		}
		if !s.Revealed && utf8.Valid(data) {
			if masked := mask.Bytes(data); !bytes.Equal(masked, data) {
				name, data = name+".masked", masked
			}
		}
		b.addBytes("files/"+name, data)
	}
	return missing
}
