package decoy

import (
	"errors"
	"fmt"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// These paths exist only in the mount namespace of one lxc-start. They show
// in the decoy's mount table, so they say nothing of what they are for.
const (
	workDir             = "/run"
	siteDir             = workDir + "/rootfs/etc"
	baseDir             = workDir + "/rootfs/ro"
	upperDir            = workDir + "/rootfs/rw"
	scratchDir          = workDir + "/rootfs/work"
	mergedDir           = workDir + "/rootfs/root"
	kernelArgumentsFile = workDir + "/cmdline"
)

// maxInodes bounds the files, directories and links that a decoy can create.
const maxInodes = 2048

// A disk is a decoy's root file system: a writable layer in memory over the image.
type disk struct {
	rootID int
	merged *os.File // as the decoy sees it, without its /proc
	upper  *os.Root // only what was written

	mu      sync.Mutex
	planted map[string]bool // files that we wrote, by path inside
}

// mountDisk moves the calling thread to a new mount namespace, and mounts a disk at mergedDir there.
func mountDisk(plan blueprint, userns string, rootID int) (*disk, error) {
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		return nil, fmt.Errorf("unshare: %w", err)
	}
	unix.Umask(0o022) // unshare made it this thread's own
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return nil, fmt.Errorf("detach from the host's mounts: %w", err)
	}
	size := fmt.Sprintf("size=%dm,nr_inodes=%d,mode=755", plan.diskMB, maxInodes)
	if err := unix.Mount("tmpfs", workDir, "tmpfs", unix.MS_NOSUID, size); err != nil {
		return nil, fmt.Errorf("mount tmpfs: %w", err)
	}
	for _, dir := range []string{siteDir, baseDir, upperDir, scratchDir, mergedDir} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return nil, err
		}
	}
	if err := errors.Join(
		mountLayer(plan.site, siteDir, userns),
		mountLayer(plan.base, baseDir, userns),
		os.Chown(upperDir, rootID, rootID),
		// The host's own arguments may hold names and secrets.
		os.WriteFile(kernelArgumentsFile, []byte("root=/dev/vda1 ro quiet\n"), 0o444),
	); err != nil {
		return nil, err
	}
	layers := fmt.Sprintf("lowerdir=%s:%s,upperdir=%s,workdir=%s", siteDir, baseDir, upperDir, scratchDir)
	if err := unix.Mount("/dev/vda1", mergedDir, "overlay", unix.MS_NOSUID, layers); err != nil {
		return nil, fmt.Errorf("mount overlay: %w", err)
	}
	if err := errors.Join(makeDevices(mergedDir+"/dev/", rootID), sealInit(mergedDir+"/usr/sbin/init")); err != nil {
		return nil, err
	}
	merged, err := os.Open(mergedDir)
	if err != nil {
		return nil, err
	}
	upper, err := os.OpenRoot(upperDir)
	if err != nil {
		return nil, errors.Join(err, merged.Close())
	}
	return &disk{rootID: rootID, merged: merged, upper: upper, planted: map[string]bool{}}, nil
}

// mountLayer shows source at target, read-only and with its owners shifted into the user namespace.
func mountLayer(source, target, userns string) error {
	ns, err := os.Open(userns)
	if err != nil {
		return err
	}
	defer ns.Close()
	tree, err := unix.OpenTree(unix.AT_FDCWD, source, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC)
	if err != nil {
		return fmt.Errorf("open %s: %w", source, err)
	}
	defer unix.Close(tree)
	attr := unix.MountAttr{Attr_set: unix.MOUNT_ATTR_IDMAP | unix.MOUNT_ATTR_RDONLY, Userns_fd: uint64(ns.Fd())}
	if err := unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH, &attr); err != nil {
		return fmt.Errorf("shift the ids of %s, whose file system must support id-mapped mounts: %w", source, err)
	}
	return os.NewSyscallError("move_mount", unix.MoveMount(tree, "", unix.AT_FDCWD, target, unix.MOVE_MOUNT_F_EMPTY_PATH))
}

// makeDevices creates the only devices that a decoy has, besides its own terminals.
func makeDevices(dir string, owner int) error {
	for name, number := range map[string][2]uint32{
		"null": {1, 3}, "zero": {1, 5}, "full": {1, 7}, "random": {1, 8}, "urandom": {1, 9}, "tty": {5, 0},
	} {
		path := dir + name
		if err := unix.Mknod(path, unix.S_IFCHR, int(unix.Mkdev(number[0], number[1]))); err != nil {
			return fmt.Errorf("make /dev/%s: %w", name, err)
		}
		if err := errors.Join(os.Chown(path, owner, owner), os.Chmod(path, 0o666)); err != nil {
			return err
		}
	}
	return nil
}

// sealInit gives the init's program to the host's root, for others to run but not read. The kernel then
// shuts its /proc entries even to the user namespace's owner, whose other processes could enter by them.
func sealInit(path string) error {
	return errors.Join(os.Chown(path, 0, 0), os.Chmod(path, 0o711))
}

func (k *disk) close() error { return errors.Join(k.merged.Close(), k.upper.Close()) }
