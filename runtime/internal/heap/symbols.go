package heap

import (
	"debug/elf"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	debugFolder = "/usr/lib/debug/.build-id"
	maxCached   = 64
)

// symbols names functions by the builds that they are in. It is not safe for concurrent use.
type symbols map[string][]elf.Symbol

// readObject opens only what root or this user installed: a report may name any path.
func readObject(path string, read func(*elf.File)) (build string, err error) {
	named, err := os.OpenFile(path, unix.O_PATH, 0)
	if err != nil {
		return "", err
	}
	defer named.Close()
	info, err := named.Stat()
	if err != nil {
		return "", err
	}
	if owner := int(info.Sys().(*syscall.Stat_t).Uid); !info.Mode().IsRegular() || info.Size() == 0 || info.Mode()&0o022 != 0 || owner != 0 && owner != os.Geteuid() {
		return "", errors.New("not a program that only root can change")
	}
	object, err := elf.Open(fmt.Sprintf("/proc/self/fd/%d", named.Fd()))
	if err != nil {
		return "", err
	}
	defer object.Close()
	read(object)
	const noteHead = 16
	var id [20]byte
	if section := object.Section(".note.gnu.build-id"); section != nil {
		if note, _ := section.Data(); len(note) > noteHead {
			copy(id[:], note[noteHead:])
		}
	}
	return hex.EncodeToString(id[:]), nil
}

func (s symbols) of(frame Frame) []elf.Symbol {
	if functions, known := s[frame.Build]; known {
		return functions
	}
	var functions []elf.Symbol
	for _, path := range []string{frame.Path, filepath.Join(debugFolder, frame.Build[:2], frame.Build[2:]+".debug")} {
		var found []elf.Symbol
		build, _ := readObject(path, func(object *elf.File) {
			exported, _ := object.DynamicSymbols()
			all, _ := object.Symbols()
			found = slices.DeleteFunc(append(exported, all...), func(symbol elf.Symbol) bool { return elf.ST_TYPE(symbol.Info) != elf.STT_FUNC })
		})
		if build == frame.Build {
			functions = append(functions, found...)
		}
	}
	if len(s) >= maxCached {
		clear(s)
	}
	if functions != nil {
		s[frame.Build] = functions
	}
	return functions
}

// name gives "function+0x1f (file+0x2e4f)", or the part in brackets where there is no symbol.
func (s symbols) name(stack []Frame) (lines []string) {
	for _, frame := range stack {
		line := fmt.Sprintf("%s+%#x", filepath.Base(frame.Path), frame.Offset)
		functions, at := s.of(frame), uint64(frame.Offset)
		// A call that never returns may be a function's last instruction.
		if i := slices.IndexFunc(functions, func(f elf.Symbol) bool { return f.Value < at && at <= f.Value+f.Size }); i >= 0 {
			line = fmt.Sprintf("%.200s+%#x (%s)", functions[i].Name, at-functions[i].Value, line)
		}
		lines = append(lines, line)
	}
	return lines
}
