package criu

import (
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	x86 "github.com/checkpoint-restore/go-criu/v8/crit/images/core-x86"
	"github.com/checkpoint-restore/go-criu/v8/crit/images/creds"
	core "github.com/checkpoint-restore/go-criu/v8/crit/images/criu-core"
	"github.com/checkpoint-restore/go-criu/v8/crit/images/fdinfo"
	"github.com/checkpoint-restore/go-criu/v8/crit/images/inventory"
	"github.com/checkpoint-restore/go-criu/v8/crit/images/pstree"
	"github.com/checkpoint-restore/go-criu/v8/crit/images/regfile"
	socket "github.com/checkpoint-restore/go-criu/v8/crit/images/sk-unix"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// complete gives the required fields that a test leaves out their zero values.
func complete(message protoreflect.Message) {
	fields := message.Descriptor().Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		if field.Cardinality() == protoreflect.Required && !message.Has(field) {
			message.Set(field, message.NewField(field))
		}
		if field.Message() != nil && !field.IsList() && message.Has(field) {
			complete(message.Mutable(field).Message())
		}
	}
}

func image(entries ...proto.Message) []byte {
	out := make([]byte, magicSize)
	for _, entry := range entries {
		complete(entry.ProtoReflect())
		encoded, _ := proto.Marshal(entry)
		out = append(protowire.AppendFixed32(out, uint32(len(encoded))), encoded...)
	}
	return out
}

func folder(t *testing.T, files map[string][]byte) *Images {
	dir := t.TempDir()
	images, err := (&Memory{open: func() (*os.Root, error) { return os.OpenRoot(dir) }}).NewImages()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(images.Discard)
	for name, content := range files {
		images.root.WriteFile(name, content, 0o600)
	}
	return images
}

func file(name string) *fdinfo.FileEntry {
	return &fdinfo.FileEntry{Type: fdinfo.FdTypes_REG.Enum(), Reg: &regfile.RegFileEntry{Name: &name, Flags: new(uint32(os.O_RDWR))}}
}

func end(inode, flags uint32) *fdinfo.FileEntry {
	return &fdinfo.FileEntry{Type: fdinfo.FdTypes_UNIXSK.Enum(), Usk: &socket.UnixSkEntry{Ino: &inode, Uflags: &flags, Name: []byte{}}}
}

func TestATravellerGetsItsCodeAndNoOtherFile(t *testing.T) {
	code := map[string]string{"file[1:2]": "ab", "file[1:3]": ""}
	images := folder(t, map[string][]byte{"files.img": image(file("file[1:2]"), file("/"), end(7, 0), end(8, externalSocket))})
	if inode, err := images.relocate(code); inode != 7 || err != nil {
		t.Fatal(inode, err)
	}
	var names []string
	editImage(images, "files.img", func(entry *fdinfo.FileEntry) error {
		if entry.GetReg().GetFlags() != uint32(os.O_RDONLY) {
			t.Error("a file is writable")
		}
		names = append(names, entry.GetReg().GetName())
		return nil
	})
	if !slices.Equal(names, []string{"/code/ab", "/", "", ""}) {
		t.Error(names)
	}

	bound := end(9, 0)
	bound.Usk.Name = []byte("/run/x")
	for _, other := range []*fdinfo.FileEntry{file("/etc/shadow"), file("file[1:3]"), bound, {Type: fdinfo.FdTypes_INETSK.Enum()}} {
		if _, err := folder(t, map[string][]byte{"files.img": image(end(7, 0), other)}).relocate(code); err == nil {
			t.Error("it may hold", other)
		}
	}
}

func TestATravellerGetsANewPIDAndNoPrivilege(t *testing.T) {
	home := &inventory.InventoryEntry{RootIds: &core.TaskKobjIdsEntry{UtsNsId: new(uint32(1))}}
	root := &core.CoreEntry{ThreadInfo: &x86.ThreadInfoX86{ClearTidAddr: new(uint64(8))}, Tc: &core.TaskCoreEntry{}, ThreadCore: &core.ThreadCoreEntry{Creds: &creds.CredsEntry{CapEff: []uint32{1}, Groups: []uint32{0}}}}
	images := folder(t, map[string][]byte{
		"pstree.img": image(&pstree.PstreeEntry{Pid: new(uint32(5)), Threads: []uint32{5}}),
		"core-5.img": image(root), "ids-5.img": image(&core.TaskKobjIdsEntry{UtsNsId: new(uint32(9))}),
		"inventory.img": append([]byte("\x16\x31\x31\x58"), image(home)[magicSize:]...),
		"mm-5.img":      nil, "pagemap-5.img": nil, "fs-5.img": nil,
	})
	if images.belongTo(5, 0) != nil || images.belongTo(5, 33) == nil {
		t.Error("root's process is taken for the server's")
	}
	// The second is the retry after a collision.
	for _, pid := range []int{70, 80} {
		if err := images.renumber(pid, 33, 34); err != nil {
			t.Fatal(err)
		}
	}
	editImage(images, "ids-80.img", func(ids *core.TaskKobjIdsEntry) error {
		if ids.GetUtsNsId() != 1 {
			t.Error("it keeps its unit's namespace")
		}
		return nil
	})
	if err := editImage(images, "core-80.img", func(entry *core.CoreEntry) error {
		if ids := entry.GetThreadCore().GetCreds(); ids.GetEuid() != 33 || ids.GetFsgid() != 34 || ids.CapEff[0] != 0 || ids.Groups != nil {
			t.Error(ids)
		}
		if entry.GetThreadInfo().GetClearTidAddr() != 0 {
			t.Error("its exit would zero its child's thread id")
		}
		return nil
	}); err != nil {
		t.Error(err)
	}
}

func TestOnlyAProcesssOwnImagesTravel(t *testing.T) {
	images := folder(t, map[string][]byte{"pages-1.img": nil, "ghost-file-1.img": nil, "memfd.img": nil, logName: nil})
	var names []string
	images.Each(func(name string, _ *io.SectionReader) error { names = append(names, name); return nil })
	if !slices.Equal(names, []string{"pages-1.img"}) {
		t.Error(names)
	}
	for _, name := range []string{"../files.img", "mountpoints-1.img", "pages-1.img"} {
		if images.Add(name, 0, strings.NewReader("")) == nil {
			t.Error("took", name)
		}
	}
}

func FuzzEntries(f *testing.F) {
	f.Add(image(file("/"), end(7, 0)))
	keep := func(*fdinfo.FileEntry) error { return nil }
	f.Fuzz(func(t *testing.T, data []byte) {
		once, err := editEntries(data, keep)
		if err != nil {
			return
		}
		if twice, err := editEntries(once, keep); err != nil || !slices.Equal(once, twice) {
			t.Fatal("an edit that changes nothing changed it:", err)
		}
	})
}
