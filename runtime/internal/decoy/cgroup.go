package decoy

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	cgroupRoot = "/sys/fs/cgroup"
	cpuPeriod  = 100_000 // microseconds, the kernel's default
)

// limits are those of one cgroup. Without cpuPercent it has a low CPU weight instead of a quota.
type limits struct {
	memory     int64
	processes  int
	cpuPercent int
}

// totalLimits bounds all decoys together: a share of the host's memory and of its tasks.
func totalLimits(memoryPercent int) (limits, error) {
	var host unix.Sysinfo_t
	if err := unix.Sysinfo(&host); err != nil {
		return limits{}, os.NewSyscallError("sysinfo", err)
	}
	total := limits{memory: int64(host.Totalram) * int64(host.Unit) / 100 * int64(memoryPercent), processes: 16384}
	text, err := os.ReadFile("/proc/sys/kernel/threads-max")
	if err != nil {
		return total, err
	}
	threads, err := strconv.Atoi(string(bytes.TrimSpace(text)))
	// The web server's user is charged for the decoys' processes, and by default may have half of threads-max.
	total.processes = min(total.processes, threads/3)
	return total, err
}

// A setting is one write to a cgroup's file. An optional file exists only on some kernels.
type setting struct {
	controller, file string
	value            int64
	optional         bool
}

// settings spells the limits for cgroup v1 or v2.
func (l limits) settings(v2 bool) []setting {
	quota := int64(l.cpuPercent) * cpuPeriod / 100
	all := []setting{{"pids", "pids.max", int64(l.processes), false}}
	if v2 {
		cpu := setting{"cpu", "cpu.max", quota, false}
		if quota == 0 {
			cpu = setting{"cpu", "cpu.weight", 20, false}
		}
		return append(all, cpu, setting{"memory", "memory.max", l.memory, false}, setting{"memory", "memory.swap.max", 0, true})
	}
	cpu := setting{"cpu", "cpu.cfs_quota_us", quota, false}
	if quota == 0 {
		cpu = setting{"cpu", "cpu.shares", 205, false}
	}
	return append(all, cpu,
		// The kernel refuses a memory limit above that of memory and swap, so that one is lifted first.
		setting{"memory", "memory.memsw.limit_in_bytes", -1, true},
		setting{"memory", "memory.limit_in_bytes", l.memory, false},
		setting{"memory", "memory.memsw.limit_in_bytes", l.memory, true},
		setting{"memory", "memory.kmem.tcp.limit_in_bytes", l.memory / 4, true})
}

// A cgroup is a process's place in every hierarchy.
type cgroup struct {
	membership string            // as in /proc/PID/cgroup
	dirs       map[string]string // by a hierarchy's controllers; "" is cgroup v2
}

// cgroupOf finds the cgroups under group that hold pid.
func cgroupOf(pid int, group string) (cgroup, error) {
	membership, err := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", pid))
	if err != nil {
		return cgroup{}, err
	}
	var root unix.Statfs_t
	if err := unix.Statfs(cgroupRoot, &root); err != nil {
		return cgroup{}, fmt.Errorf("examine %s: %w", cgroupRoot, err)
	}
	return parseCgroup(string(membership), group, root.Type == unix.CGROUP2_SUPER_MAGIC), nil
}

func parseCgroup(membership, group string, onlyV2 bool) cgroup {
	c := cgroup{membership: membership, dirs: map[string]string{}}
	for line := range strings.Lines(membership) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		controllers, path, _ := strings.Cut(rest, ":")
		if filepath.Base(filepath.Dir(path)) != group {
			continue
		}
		mount := strings.TrimPrefix(controllers, "name=")
		if mount == "" && !onlyV2 {
			mount = "unified"
		}
		c.dirs[controllers] = filepath.Join(cgroupRoot, mount, path)
	}
	return c
}

func (c cgroup) parent() cgroup {
	parent := cgroup{dirs: map[string]string{}}
	for controllers, dir := range c.dirs {
		parent.dirs[controllers] = filepath.Dir(dir)
	}
	return parent
}

// dir finds a controller in its v1 hierarchy, or else in v2.
func (c cgroup) dir(controller string) (dir string, v2 bool) {
	for controllers, dir := range c.dirs {
		if slices.Contains(strings.Split(controllers, ","), controller) {
			return dir, false
		}
	}
	return c.dirs[""], true
}

func (c cgroup) limit(l limits) error {
	_, v2 := c.dir("memory")
	for _, s := range l.settings(v2) {
		dir, _ := c.dir(s.controller)
		if dir == "" {
			return fmt.Errorf("no cgroup has the %s controller", s.controller)
		}
		if err := writeNumber(filepath.Join(dir, s.file), s.value); err != nil && !(s.optional && errors.Is(err, fs.ErrNotExist)) {
			return err
		}
	}
	return nil
}

// add moves a process in, and makes it the first choice when memory runs out, before the decoy's init.
func (c cgroup) add(pid int) error {
	now, err := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", pid))
	if err != nil || string(now) == c.membership {
		return err
	}
	for _, dir := range c.dirs {
		if err := writeNumber(filepath.Join(dir, "cgroup.procs"), int64(pid)); err != nil {
			return err
		}
	}
	return writeNumber(fmt.Sprintf("/proc/%d/oom_score_adj", pid), 1000)
}

// writeNumber writes to a file of the kernel's, which it never tries to create.
func writeNumber(path string, n int64) error {
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = f.WriteString(strconv.FormatInt(n, 10))
	return errors.Join(err, f.Close())
}

// removeCgroups removes the named cgroup from every hierarchy, with the cgroups and processes in it.
func removeCgroups(name string) error {
	dirs, err := filepath.Glob(filepath.Join(cgroupRoot, "*", name))
	if err != nil {
		return err
	}
	deadline := time.Now().Add(patience)
	for _, dir := range append(dirs, filepath.Join(cgroupRoot, name)) {
		if err := removeCgroup(dir, deadline); err != nil {
			return err
		}
	}
	return nil
}

func removeCgroup(dir string, deadline time.Time) error {
	for {
		err := unix.Rmdir(dir)
		// The root of v1's hierarchies may be read-only, which the kernel says even of a missing name.
		if err == nil || err == unix.ENOENT || err == unix.EROFS {
			return nil
		}
		if err != unix.EBUSY || time.Now().After(deadline) {
			return fmt.Errorf("remove cgroup %s: %w", dir, err)
		}
		// What cannot be read has just gone, as the next round finds.
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if !entry.IsDir() {
				continue
			}
			if err := removeCgroup(filepath.Join(dir, entry.Name()), deadline); err != nil {
				return err
			}
		}
		members, _ := os.ReadFile(filepath.Join(dir, "cgroup.procs"))
		for member := range strings.FieldsSeq(string(members)) {
			// A process of another pid namespace is listed as 0.
			if pid, _ := strconv.Atoi(member); pid > 0 {
				_ = unix.Kill(pid, unix.SIGKILL)
			}
		}
		time.Sleep(2 * time.Millisecond)
	}
}
