package criu

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	core "github.com/checkpoint-restore/go-criu/v8/crit/images/criu-core"
	"github.com/checkpoint-restore/go-criu/v8/crit/images/fdinfo"
	"github.com/checkpoint-restore/go-criu/v8/crit/images/inventory"
	"github.com/checkpoint-restore/go-criu/v8/crit/images/pstree"
	"golang.org/x/sys/unix"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
)

const (
	// magicSize is the two numbers that open an image. The inventory has only inventoryMagic.
	magicSize      = 8
	inventoryMagic = 0x58313116
	// externalSocket marks the entry for the agent's own end of the traveller's socket.
	externalSocket = 1
	// maxEdited bounds an image that is read whole.
	maxEdited = 1 << 20
)

// editEntries applies edit to each entry of an image: a 32-bit length and a protobuf message.
func editEntries[T any, M interface {
	*T
	proto.Message
}](image []byte, edit func(M) error) ([]byte, error) {
	if len(image) < magicSize {
		return nil, io.ErrUnexpectedEOF
	}
	start := magicSize
	if first, _ := protowire.ConsumeFixed32(image); first == inventoryMagic {
		start /= 2
	}
	out := bytes.Clone(image[:start])
	for rest := image[start:]; len(rest) > 0; {
		size, used := protowire.ConsumeFixed32(rest)
		if used < 0 || int(size) > len(rest)-used {
			return nil, io.ErrUnexpectedEOF
		}
		entry := M(new(T))
		if err := proto.Unmarshal(rest[used:used+int(size)], entry); err != nil {
			return nil, err
		}
		if err := edit(entry); err != nil {
			return nil, err
		}
		encoded, err := proto.Marshal(entry)
		if err != nil {
			return nil, err
		}
		out = append(protowire.AppendFixed32(out, uint32(len(encoded))), encoded...)
		rest = rest[used+int(size):]
	}
	return out, nil
}

func editImage[T any, M interface {
	*T
	proto.Message
}](images *Images, name string, edit func(M) error) error {
	if info, err := images.root.Stat(name); err == nil && info.Size() > maxEdited {
		return fmt.Errorf("%s is longer than %d bytes", name, maxEdited)
	}
	image, err := images.root.ReadFile(name)
	if err == nil {
		image, err = editEntries(image, edit)
	}
	if err != nil {
		return fmt.Errorf("adapt %s: %w", name, err)
	}
	return images.root.WriteFile(name, image, 0o600)
}

// belongTo fails unless the images are of a process with this uid alone.
func (i *Images) belongTo(pid, uid int) error {
	return editImage(i, fmt.Sprintf("core-%d.img", pid), func(entry *core.CoreEntry) error {
		if ids, want := entry.GetThreadCore().GetCreds(), uint32(uid); ids.GetUid() != want || ids.GetEuid() != want || ids.GetSuid() != want {
			return errors.New("the process is not the server's")
		}
		return nil
	})
}

// relocate points the traveller's code at this host's copies. A traveller that holds
// any other file is refused. It returns the old inode of the socket.
func (i *Images) relocate(code map[string]string) (socket uint32, err error) {
	err = editImage(i, "files.img", func(entry *fdinfo.FileEntry) error {
		if entry.GetType() == fdinfo.FdTypes_UNIXSK && len(entry.GetUsk().GetName()) == 0 {
			if entry.GetUsk().GetUflags()&externalSocket == 0 {
				socket = entry.GetUsk().GetIno()
			}
			return nil
		}
		file := entry.GetReg()
		if entry.GetType() != fdinfo.FdTypes_REG || file == nil {
			return fmt.Errorf("the traveller holds a descriptor of type %v", entry.GetType())
		}
		path := file.GetName()
		if hash := code[path]; hash != "" {
			path = "/code/" + hash
		} else if path != "/" {
			return fmt.Errorf("the traveller holds %.200q, which is not its code", file.GetName())
		}
		file.Name, file.Flags = &path, new(uint32(unix.O_RDONLY))
		file.Ext, file.MntId, file.Size, file.Mode, file.BuildId = nil, nil, nil, nil, nil
		return nil
	})
	if err == nil && socket == 0 {
		err = errors.New("the traveller has no socket")
	}
	return socket, err
}

// renumber gives the traveller a pid and an identity on this host.
func (i *Images) renumber(pid, uid, gid int) error {
	var old uint32
	err := editImage(i, "pstree.img", func(entry *pstree.PstreeEntry) error {
		if old != 0 || len(entry.GetThreads()) != 1 {
			return errors.New("the traveller has children or threads")
		}
		old = entry.GetPid()
		id := uint32(pid)
		entry.Pid, entry.Pgid, entry.Sid, entry.Threads = &id, &id, &id, []uint32{id}
		return nil
	})
	if err != nil {
		return err
	}
	for _, kind := range []string{"core", "ids", "mm", "pagemap", "fs"} {
		if err := i.root.Rename(fmt.Sprintf("%s-%d.img", kind, old), fmt.Sprintf("%s-%d.img", kind, pid)); err != nil {
			return err
		}
	}
	// The inventory describes CRIU's own place. A traveller that shares it has no namespace or cgroup to be restored.
	var home *inventory.InventoryEntry
	if err := editImage(i, "inventory.img", func(entry *inventory.InventoryEntry) error { home = entry; return nil }); err != nil {
		return err
	}
	if home.GetRootIds() == nil {
		return errors.New("the inventory is empty")
	}
	return errors.Join(
		editImage(i, fmt.Sprintf("ids-%d.img", pid), func(ids *core.TaskKobjIdsEntry) error {
			own := home.RootIds
			ids.PidNsId, ids.NetNsId, ids.IpcNsId, ids.UtsNsId = own.PidNsId, own.NetNsId, own.IpcNsId, own.UtsNsId
			ids.MntNsId, ids.UserNsId, ids.CgroupNsId, ids.TimeNsId = own.MntNsId, own.UserNsId, own.CgroupNsId, own.TimeNsId
			return nil
		}),
		editImage(i, fmt.Sprintf("core-%d.img", pid), func(entry *core.CoreEntry) error {
			return naturalise(entry, uint32(uid), uint32(gid), home.GetRootCgSet())
		}))
}

// naturalise drops what belonged to the server's unit and its machine. The decoy brings its own confinement.
func naturalise(entry *core.CoreEntry, uid, gid, cgroups uint32) error {
	task, thread, ids := entry.GetTc(), entry.GetThreadCore(), entry.GetThreadCore().GetCreds()
	if task == nil || ids == nil {
		return errors.New("the traveller has no identity")
	}
	ids.Uid, ids.Euid, ids.Suid, ids.Fsuid = &uid, &uid, &uid, &uid
	ids.Gid, ids.Egid, ids.Sgid, ids.Fsgid, ids.Groups = &gid, &gid, &gid, &gid, nil
	for _, capabilities := range [][]uint32{ids.CapInh, ids.CapPrm, ids.CapEff, ids.CapAmb} {
		clear(capabilities)
	}
	ids.LsmProfile, ids.LsmSockcreate, ids.ApparmorData = nil, nil, nil
	thread.SeccompMode, thread.SeccompFilter, thread.PdeathSig = nil, nil, nil
	task.CgSet, thread.CgSet = &cgroups, &cgroups
	// The traveller hands its memory to a child and exits. The kernel would then zero the C library's
	// thread id in that memory, after which its read-write locks jam.
	if registers := entry.GetThreadInfo(); registers != nil {
		registers.ClearTidAddr = new(uint64(0))
	}
	task.Loginuid, task.OomScoreAdj = nil, nil
	for resource, limit := range task.GetRlimits().GetRlimits() {
		var ours unix.Rlimit
		if unix.Getrlimit(resource, &ours) == nil {
			limit.Cur, limit.Max = new(min(limit.GetCur(), ours.Max)), new(min(limit.GetMax(), ours.Max))
		}
	}
	return nil
}
