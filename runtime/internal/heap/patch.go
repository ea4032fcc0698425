package heap

import (
	"debug/elf"
	"encoding/json"
	"fmt"

	"github.com/dustin/go-humanize"

	"honeyfarm/internal/learned"
)

// Kind is that of the learned rules which hold patches.
const Kind = "heap-patch"

const patchVersion = 1

// Patch gives the buffers of one context zeroed padding and a guard page.
type Patch struct {
	Version int    `json:"version"`
	Context string `json:"context"`
	Program string `json:"program"`
	Access  string `json:"access"`
	Padding uint32 `json:"padding"`
	// Stack is Frames with symbols, innermost first.
	Stack  []string `json:"stack"`
	Frames []Frame  `json:"frames"`
}

// PatchOf reads a learned rule, which may come from any node.
func PatchOf(item learned.Item) (patch Patch, err error) {
	if err := json.Unmarshal(item.Body, &patch); err != nil || patch.Context != item.ID {
		return patch, fmt.Errorf("the heap patch %s is damaged: revoke it", item.ID)
	}
	return patch, patch.check()
}

func (p Patch) check() error {
	if context, err := parseContext(p.Context); err != nil || context.String() != p.Context || p.Version != patchVersion || !isPadding(p.Padding) {
		return fmt.Errorf("%.20q is no heap patch of format %d", p.Context, patchVersion)
	}
	return nil
}

// Summary says in one line what the patch is for.
func (p Patch) Summary() string {
	summary := fmt.Sprintf("over-%s in %s: %s of padding", p.Access, p.Program, humanize.IBytes(uint64(p.Padding)))
	if len(p.Stack) > 0 {
		summary += " at " + p.Stack[0]
	}
	return summary
}

// Misfit names a file of the patch's stack that this machine has in another build or not at all.
// A context's id covers those builds, so the patch does nothing in a program that is started here.
func (p Patch) Misfit() string {
	for _, frame := range p.Frames {
		if build, _ := readObject(frame.Path, func(*elf.File) {}); build != frame.Build {
			return frame.Path
		}
	}
	return ""
}
