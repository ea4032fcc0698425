package authoring

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

// survey sorts the branches that a fix adds into those to hook and those to leave.
type survey struct {
	tree     *tree
	hooks    []hook
	findings []string
	// These count what the fix adds: lines that the tree has and lacks, files that could not be
	// parsed, and rejecting branches that cannot be hooked.
	located, lost, unparsed, unreached int
}

var reasons = map[verdict]string{
	allocationFailed: "an allocation failed",
	backendFailed:    "the fault is a backend's or the server's",
	systemFailed:     "a system call failed",
	calleeFailed:     "it only passes on another function's failure",
}

const byHand = "write the hook by hand, as docs/writing-a-honey-patch.md shows"

// examine fails unless there is at least one hook.
func (s *survey) examine(vendors *fix) error {
	hunks := map[string][]*gitdiff.TextFragment{}
	for _, changed := range vendors.files {
		if changed.IsDelete || filepath.Ext(changed.NewName) != ".c" {
			continue
		}
		if file, ok := s.tree.resolve(changed.NewName); ok {
			hunks[file] = append(hunks[file], changed.TextFragments...)
		} else {
			s.findings = append(s.findings, changed.NewName+": not in the tree")
			s.lost++
		}
	}
	var branches []*branch
	for _, file := range slices.Sorted(maps.Keys(hunks)) {
		added, err := s.branchesOf(file, hunks[file])
		if err != nil {
			return err
		}
		branches = append(branches, added...)
	}
	if s.lost > s.located {
		return fmt.Errorf("most of the fix is not in %s. Check that it is this server's, and not reversed. "+
			"If Debian does not ship it yet, list it in your folder's series first", s.tree.root)
	}
	s.sort(branches)
	switch {
	case len(s.hooks) > 0:
		return nil
	case s.unparsed > 0:
		return errors.New("found nothing to hook in the files that could be parsed")
	case s.unreached > 0:
		return errors.New("the fix rejects input, but no request or connection is in reach there. Find the caller that turns this failure into an answer, and " + byHand)
	}
	return errors.New("the fix rejects no request: it repairs or ignores the input, or handles faults that are not the client's. " +
		"A honey-patch then needs a test of its own for the attack: " + byHand)
}

func (s *survey) branchesOf(file string, hunks []*gitdiff.TextFragment) ([]*branch, error) {
	source, err := os.ReadFile(s.tree.path(file))
	if err != nil {
		return nil, err
	}
	changes := locate(hunks, string(source))
	s.located, s.lost = s.located+len(changes.added), s.lost+changes.lost
	if changes.lost > 0 {
		s.findings = append(s.findings, fmt.Sprintf("%s: lacks %d of the lines that the fix adds", file, changes.lost))
	}
	if len(changes.added) == 0 {
		return nil, nil
	}
	ast, err := s.tree.parse(file)
	if err != nil {
		s.findings = append(s.findings, fmt.Sprintf("%s: %v", file, err))
		s.unparsed++
		return nil, nil
	}
	var branches []*branch
	for _, f := range newUnit(file, string(source), ast, changes).changedFunctions(filepath.Join(s.tree.root, file)) {
		branches = append(branches, f.addedBranches()...)
	}
	return branches, nil
}

// sort hooks each rejection once: in the function that finds the fault or, if that has no request, in its callers.
func (s *survey) sort(branches []*branch) {
	server := s.tree.server
	hooked, requestless, fallible := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, b := range branches {
		verdict := b.judge(server)
		h := b.hook(server)
		reached := h.request != nil || h.connection != nil
		hooked[b.name] = hooked[b.name] || verdict == rejects && reached
		requestless[b.name] = requestless[b.name] || verdict == rejects && !reached
		fallible[b.name] = fallible[b.name] || verdict > rejects
	}
	for _, b := range branches {
		verdict, callees := b.judge(server), b.callees()
		if verdict == calleeFailed && len(callees) > 0 && !slices.ContainsFunc(callees, func(name string) bool { return !requestless[name] || fallible[name] }) {
			verdict = rejects
		}
		h, note := b.hook(server), ""
		switch {
		case verdict == goesOnAsUsual:
			continue
		case verdict != rejects:
			note = "left, as " + reasons[verdict]
		case slices.ContainsFunc(callees, func(name string) bool { return hooked[name] && name != b.name }):
			note = "left, as the function that it tests is hooked"
		case slices.ContainsFunc(callees, func(name string) bool { return fallible[name] }):
			note = "left, as " + reasons[calleeFailed]
		case h.request == nil && h.connection == nil:
			note = "left, as no request or connection is in reach"
			s.unreached++
		default:
			note = "hooked"
			if h.request == nil {
				note += "; with no request at hand, it gives an event and the vendor's answer"
			}
			if b.tightened {
				note += "; the fix only changed this check, so the hook also fires on what the old one refused"
			}
			s.hooks = append(s.hooks, h)
		}
		s.findings = append(s.findings, fmt.Sprintf("%s:%d: %s(): %s", b.file, b.line(b.site().start), b.name, note))
	}
}
