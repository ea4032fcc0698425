package decoy

import (
	"fmt"
	"hash/crc32"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"time"

	"honeyfarm/internal/honeytoken"
)

// A blueprint is all that shapes one decoy. Idle decoys made from another are replaced.
type blueprint struct {
	site, base         string
	ownerUID, ownerGID uint32
	uptime             time.Duration // added to the host's
	diskMB             int
	each, total        limits
	tokenKey           honeytoken.Key
}

// newBlueprint resolves cfg against this host.
func newBlueprint(cfg Config) (blueprint, error) {
	b := blueprint{
		diskMB:   cfg.DiskMB,
		tokenKey: cfg.TokenKey,
		each:     limits{memory: int64(cfg.MemoryMB) << 20, processes: cfg.Processes, cpuPercent: cfg.CPUPercent},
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
	// The invented machine id is the same throughout a farm, and so is what follows from it.
	machine, err := os.ReadFile(filepath.Join(b.site, "etc/machine-id"))
	if err != nil {
		return b, fmt.Errorf("read the decoy image, which site.yml installs: %w", err)
	}
	b.uptime = 10*24*time.Hour + time.Duration(crc32.ChecksumIEEE(machine)%(200*24*60))*time.Minute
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
