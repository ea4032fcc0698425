package decoy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
)

// Each slot has 65536 user and group ids of its own, so decoys share no per-user quota.
// They lie above the range that systemd gives to containers, and below 2^31.
const (
	firstID    = 0x7000_0000
	idsPerSlot = 1 << 16
	slots      = 4000
)

// rootID is the host's id for root in the decoy of a slot.
func rootID(slot int) int { return firstID + slot*idsPerSlot }

// withUserNamespace calls f with the path of a new user namespace that maps ids from root on.
// The given user creates it, which is what lets that user's clones enter without privilege.
func withUserNamespace(uid, gid uint32, root int, f func(path string) error) error {
	var complaint bytes.Buffer
	holder := exec.Command("/usr/bin/unshare", "--user", "/usr/bin/cat")
	holder.Env, holder.Dir, holder.Stderr = []string{}, "/", &complaint
	holder.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uid, Gid: gid}}
	in, err := holder.StdinPipe()
	if err != nil {
		return err
	}
	out, err := holder.StdoutPipe()
	if err != nil {
		return err
	}
	if err := holder.Start(); err != nil {
		return fmt.Errorf("create a user namespace: %w", err)
	}
	end := sync.OnceFunc(func() {
		in.Close()
		_ = holder.Process.Kill()
		_ = holder.Wait()
	})
	defer end()

	// The echo proves that cat runs, and so that the namespace exists.
	echo := []byte{0}
	if _, err = in.Write(echo); err == nil {
		_, err = io.ReadFull(out, echo)
	}
	if err != nil {
		end()
		return fmt.Errorf("create a user namespace as uid %d: %s: %w", uid, bytes.TrimSpace(complaint.Bytes()), err)
	}
	proc := fmt.Sprintf("/proc/%d/", holder.Process.Pid)
	ids := fmt.Appendf(nil, "0 %d %d", root, idsPerSlot)
	if err := errors.Join(os.WriteFile(proc+"uid_map", ids, 0), os.WriteFile(proc+"gid_map", ids, 0)); err != nil {
		return fmt.Errorf("map ids: %w", err)
	}
	return f(proc + "ns/user")
}
