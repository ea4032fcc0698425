package agent

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"honeyfarm/internal/config"
	"honeyfarm/internal/disk"
	"honeyfarm/internal/heap"
	"honeyfarm/internal/rundir"
)

// offFile is beside the settings and not among them, so that no playbook but the switch's own touches it.
func offFile(paths config.Paths) string { return filepath.Join(filepath.Dir(paths.Config), "off") }

// isOff errs on the side of off.
func isOff(paths config.Paths) bool {
	_, err := os.Lstat(offFile(paths))
	return !errors.Is(err, fs.ErrNotExist)
}

// load reads the settings in force. A node that is off has no rule, no decoy and no listener.
func load(paths config.Paths) (*config.Config, error) {
	settings, err := config.Load(paths.Config)
	if err == nil && isOff(paths) {
		settings.CVEs, settings.Banners, settings.Listen, settings.Decoy.PoolSize = nil, nil, "", 0
		settings.Signatures.Mode = config.SignaturesOff
		settings.HeapGuard.Enabled = false
	}
	return settings, err
}

// SwitchOff makes the servers act as stock ones, now and after a reboot. It needs no agent, and ends no session.
// The servers are disarmed even if the disk is too full for the switch to last.
func SwitchOff(paths config.Paths) error {
	return errors.Join(disk.Replace(offFile(paths), nil, 0o644, -1), rundir.Disarm(paths.Run), rundir.Unfilter(paths.Run), heap.Disable(heap.Folder(paths)))
}

// SwitchOn takes effect when the agent next reads its settings.
func SwitchOn(paths config.Paths) error {
	if err := os.Remove(offFile(paths)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
