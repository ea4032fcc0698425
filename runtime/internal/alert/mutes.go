package alert

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"honeyfarm/internal/disk"
	"honeyfarm/internal/event"
	"honeyfarm/internal/source"
	"honeyfarm/internal/wire"
)

// MaxMute is the longest that a mute lasts: a forgotten one must not hide attacks for good.
const MaxMute = 90 * 24 * time.Hour

const (
	mutesVersion = 1
	mutesFile    = "mutes.json"
	maxMutes     = 1000
)

// Mute holds back the alerts of attacks that match Source and CVE, as far as those are given, or else of Node's faults.
type Mute struct {
	ID      string       `json:"id"`
	Source  netip.Prefix `json:"source,omitzero"`
	CVE     string       `json:"cve,omitempty"`
	Node    string       `json:"node,omitempty"`
	Until   time.Time    `json:"until"`
	Comment string       `json:"comment,omitempty"`
}

// Subject says what is muted.
func (m Mute) Subject() string {
	if m.Node != "" {
		return "faults of " + m.Node
	}
	subject := "attacks"
	if m.CVE != "" {
		subject += " on " + m.CVE
	}
	if m.Source.IsValid() {
		subject += " from " + source.String(m.Source)
	}
	return subject
}

// Mutes are those of one monitor.
type Mutes []Mute

type storedMutes struct {
	Version int   `json:"version"`
	Mutes   Mutes `json:"mutes"`
}

func (mutes Mutes) coverEvent(e *event.Event, now time.Time) bool {
	address, _ := source.Parse(e.Source.IP)
	return slices.ContainsFunc(mutes, func(m Mute) bool {
		// A honeytoken's use is muted only by naming its source.
		cve := m.CVE == "" || m.CVE == e.Vulnerability.ID && isAttack(e)
		return m.Node == "" && cve && (!m.Source.IsValid() || m.Source.Contains(address)) && now.Before(m.Until)
	})
}

func (mutes Mutes) coverNode(node string, now time.Time) bool {
	return slices.ContainsFunc(mutes, func(m Mute) bool { return strings.EqualFold(m.Node, node) && now.Before(m.Until) })
}

// ReadMutes returns the mutes in dir that have not expired.
func ReadMutes(dir string) (Mutes, error) {
	path := filepath.Join(dir, mutesFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Mutes{}, nil
	} else if err != nil {
		return nil, err
	}
	var stored storedMutes
	if err := json.Unmarshal(data, &stored); err != nil || stored.Version != mutesVersion {
		return nil, fmt.Errorf("%s is damaged, or from a newer honeyfarm: remove it, and mute again", path)
	}
	return slices.DeleteFunc(stored.Mutes, func(m Mute) bool { return time.Now().After(m.Until) }), nil
}

// AddMute checks and stores a mute that lasts so long from now.
func AddMute(dir string, m Mute, length time.Duration) (Mute, error) {
	m.ID, m.Until = event.NewID()[:8], time.Now().Add(length).UTC()
	m.CVE, m.Node = strings.ToUpper(strings.TrimSpace(m.CVE)), strings.TrimSpace(m.Node)
	switch {
	case length < time.Second || length > MaxMute:
		return m, errors.New("a mute lasts from 1s to 90d")
	case (m.Source.IsValid() || m.CVE != "") == (m.Node != ""):
		return m, errors.New("name a source, a CVE or both, to mute attacks; or only a node, to mute its faults")
	case m.CVE != "" && !wire.ValidCVE(m.CVE):
		return m, fmt.Errorf("%q is no CVE: write one such as CVE-2021-41773", m.CVE)
	case len(m.Comment) > maxDetail || len(m.Node) > maxDetail:
		return m, fmt.Errorf("the comment or the node's name is too long: give at most %d bytes", maxDetail)
	}
	return m, changeMutes(dir, func(mutes Mutes) (Mutes, error) {
		if len(mutes) >= maxMutes {
			return nil, fmt.Errorf("there are %d mutes already: remove some, or mute a whole network", maxMutes)
		}
		return append(mutes, m), nil
	})
}

// RemoveMute ends a mute early.
func RemoveMute(dir, id string) error {
	return changeMutes(dir, func(mutes Mutes) (Mutes, error) {
		found := slices.IndexFunc(mutes, func(m Mute) bool { return m.ID == word(id) })
		if found < 0 {
			return nil, fmt.Errorf("no mute has the id %q: see `honeyfarm mutes`", id)
		}
		return slices.Delete(mutes, found, found+1), nil
	})
}

var changing sync.Mutex

func changeMutes(dir string, change func(Mutes) (Mutes, error)) error {
	changing.Lock()
	defer changing.Unlock()
	mutes, err := ReadMutes(dir)
	if err == nil {
		mutes, err = change(mutes)
	}
	if err != nil {
		return err
	}
	data, err := json.Marshal(storedMutes{mutesVersion, mutes})
	if err != nil {
		return err
	}
	return disk.Replace(filepath.Join(dir, mutesFile), data, 0o600, -1)
}
