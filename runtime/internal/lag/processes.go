package lag

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"
)

// maxStale bounds the processes in a report, since Apache may have thousands.
const maxStale = 32

// Process is one of a server's or of honeyfarm's own.
type Process struct {
	PID     int    `json:"pid"`
	Program string `json:"program"`
	// Files are the programs and libraries that it runs, and that have since been replaced or removed.
	Files []string `json:"files"`
}

// processes leaves out those in containers: an attacker can give any name to a process in a decoy.
func processes(root string) ([]Process, error) {
	dir := filepath.Join(root, "proc")
	ours, err := os.Readlink(filepath.Join(dir, "self/ns/pid"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	proc, err := procfs.NewFS(dir)
	if err != nil {
		return nil, err
	}
	all, err := proc.AllProcs()
	if err != nil {
		return nil, err
	}
	var found []Process
	var denied error
	for _, p := range all {
		name, _ := p.Comm()
		if programs[name] == "" && name != "honeyfarm" {
			continue
		}
		namespace, err := os.Readlink(filepath.Join(dir, strconv.Itoa(p.PID), "ns/pid"))
		if errors.Is(err, fs.ErrPermission) && os.Geteuid() != 0 {
			denied = err
		}
		if namespace != ours {
			continue
		}
		// A process that has ended by now has no maps.
		maps, _ := p.ProcMaps()
		process := Process{PID: p.PID, Program: name}
		for _, m := range maps {
			path, replaced := strings.CutSuffix(m.Pathname, " (deleted)")
			if replaced && m.Perms.Execute && !m.Perms.Shared && !strings.HasPrefix(path, "/memfd:") && !slices.Contains(process.Files, path) {
				process.Files = append(process.Files, path)
			}
		}
		found = append(found, process)
	}
	return found, denied
}

func stale(running []Process) []Process {
	found := []Process{}
	count := map[string]int{}
	for _, p := range running {
		if len(p.Files) > 0 && count[p.Program] < maxStale {
			count[p.Program]++
			found = append(found, p)
		}
	}
	return found
}
