package decoy

import (
	"fmt"
	"os/user"
	"path/filepath"
	"strconv"
)

// A blueprint is all that shapes one decoy. Idle decoys made from another are replaced.
type blueprint struct {
	site, base         string
	ownerUID, ownerGID uint32
	uptimeDays         int
	diskMB             int
	each, total        limits
}

// newBlueprint resolves cfg against this host.
func newBlueprint(cfg Config) (blueprint, error) {
	b := blueprint{
		uptimeDays: cfg.UptimeDays,
		diskMB:     cfg.DiskMB,
		each:       limits{memory: int64(cfg.MemoryMB) << 20, processes: cfg.Processes, cpuPercent: cfg.CPUPercent},
	}
	var err error
	if b.total, err = totalLimits(cfg.TotalMemoryPercent); err != nil {
		return b, err
	}
	// A layer is replaced by moving a link, which makes this a new blueprint.
	for name, layer := range map[string]*string{"site": &b.site, "base": &b.base} {
		if *layer, err = filepath.EvalSymlinks(filepath.Join(cfg.Image, name)); err != nil {
			return b, fmt.Errorf("find the decoy image, which site.yml installs: %w", err)
		}
	}
	owner, err := user.Lookup(cfg.Owner)
	if err != nil {
		return b, fmt.Errorf("look up decoy.owner: %w", err)
	}
	for id, text := range map[*uint32]string{&b.ownerUID: owner.Uid, &b.ownerGID: owner.Gid} {
		n, err := strconv.ParseUint(text, 10, 32)
		if err != nil {
			return b, fmt.Errorf("look up decoy.owner: %w", err)
		}
		*id = uint32(n)
	}
	return b, nil
}
