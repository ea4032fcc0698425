package heap

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// These are as in runtime/lib/heap/shared.h.
const (
	formatVersion  = 1
	maxPatches     = 1024
	folderVariable = "HONEYFARM_HEAP_FOLDER"
	generationAt   = 4
)

type policyHead struct{ Version, Generation uint32 }

type policyBody struct {
	Enabled, SamplesPerMillion, MaxPadding, Count uint32
	Patches                                       [maxPatches]struct{ Context, Padding uint64 }
}

func (b *policyBody) list(paddings map[Context]uint32) {
	for _, context := range slices.Sorted(maps.Keys(paddings)) {
		b.Patches[b.Count].Context, b.Patches[b.Count].Padding = uint64(context), uint64(paddings[context])
		b.Count++
	}
}

// writePolicy changes the file in place, because running programs have it mapped.
func writePolicy(folder string, body *policyBody, flags int) error {
	file, err := os.OpenFile(filepath.Join(folder, "policy"), os.O_RDWR|flags, 0o644)
	if err != nil {
		return err
	}
	defer file.Close()
	err = file.Chmod(0o644)
	var head policyHead
	binary.Read(file, binary.LittleEndian, &head)
	head = policyHead{formatVersion, head.Generation | 1}
	put := func(value any, at int) {
		if data, _ := binary.Append(nil, binary.LittleEndian, value); err == nil {
			_, err = file.WriteAt(data, int64(at))
		}
	}
	put(head, 0)
	put(body, binary.Size(head))
	put(head.Generation+1, generationAt)
	return err
}

// Disable makes every guarded program give new buffers to the C library. It needs no agent.
func Disable(folder string) error {
	if err := writePolicy(folder, &policyBody{}, 0); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
