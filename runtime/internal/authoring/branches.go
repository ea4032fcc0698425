package authoring

import (
	"slices"
	"strings"
)

// branch is a run of statements of which, once the first has run, the last runs too.
type branch struct {
	*function
	steps []*statement
	// guard is the choice whose whole body the branch is, if any; negated says that it is the else.
	guard   *statement
	negated bool
	// widened are the alternatives that the fix adds to the condition of a branch that was there before.
	widened [][]token
	// tightened says that the fix changed the condition of a branch that was there before.
	tightened bool
}

func (b *branch) last() *statement { return b.steps[len(b.steps)-1] }

// addedBranches lists the branches that the fix adds, or opens to more requests.
func (f *function) addedBranches() []*branch {
	var branches []*branch
	f.body.each(func(s *statement) {
		items, isBody := s.children, s.parent != nil && s.parent.kind == choice
		if s.kind != block {
			if !isBody || s.kind != plain && s.kind != jump {
				return
			}
			items = []*statement{s}
		}
		for _, steps := range straightRuns(items) {
			b := &branch{function: f, steps: steps}
			if isBody && !slices.ContainsFunc(steps[0].earlier(), interrupts) {
				b.guard, b.negated = s.parent, s.parent.children[0] != s
			}
			if (b.guard != nil || b.last().kind == jump) && b.isAdded() {
				branches = append(branches, b)
			}
		}
	})
	slices.SortFunc(branches, func(a, b *branch) int { return a.steps[0].start - b.steps[0].start })
	return branches
}

func interrupts(s *statement) bool {
	return s.kind == gotoLabel || s.kind == caseLabel || s.holdsJump()
}

// straightRuns finds the runs that end in a jump or end the block. What follows a label for goto
// is shared by several checks, so it counts as part of each.
func straightRuns(items []*statement) [][]*statement {
	var runs [][]*statement
	var run []*statement
	shared := false
	for i, item := range items {
		if item.kind != jump && interrupts(item) {
			run, shared = nil, item.kind == gotoLabel
			continue
		}
		if item.kind != declaration || run != nil {
			run = append(run, item)
		}
		if item.kind == jump || i == len(items)-1 {
			if run != nil && !shared {
				runs = append(runs, run)
			}
			run = nil
		}
	}
	return runs
}

// isAdded also notes how the fix changed a branch that it kept.
func (b *branch) isAdded() bool {
	if b.last().kind != choice && b.isNew(b.last().tokens) {
		return true
	}
	if b.guard == nil {
		return false
	}
	all, isNew := alternatives(b.guard.tokens), b.isNewAlternative
	if rest, group := lastGroup(b.guard.tokens); len(all) == 1 && len(alternatives(group)) > 1 && !b.isNew(rest) {
		all, isNew = alternatives(group), b.isNew
	}
	added := slices.DeleteFunc(slices.Clone(all), func(tokens []token) bool { return !isNew(tokens) })
	if len(added) > 0 && len(added) < len(all) && !b.negated {
		b.widened = added
	} else {
		b.tightened = !has(b.changes.added, b.line(b.last().start))
	}
	return len(added) > 0
}

// isNew says whether some of these tokens stand on an added line, and were not just moved or reindented.
func (u *unit) isNew(tokens []token) bool {
	for len(tokens) > 0 {
		line := u.line(tokens[0].offset)
		count := slices.IndexFunc(tokens, func(t token) bool { return u.line(t.offset) != line })
		if count < 0 {
			count = len(tokens)
		}
		if removed, added := u.changes.added[line]; added && !strings.Contains(removed, spaced(tokens[:count])) {
			return true
		}
		tokens = tokens[count:]
	}
	return false
}

// isNewAlternative also counts one that is left when the fix takes away an "&&" or a term.
func (u *unit) isNewAlternative(tokens []token) bool {
	if len(tokens) == 0 || u.isNew(tokens) {
		return len(tokens) > 0
	}
	line := u.line(tokens[0].offset)
	removed, added := u.changes.added[line]
	if !added || line != u.line(tokens[len(tokens)-1].offset) {
		return false
	}
	before, after, _ := strings.Cut(removed, spaced(tokens))
	return strings.HasSuffix(before, "&&") || after != "" && !strings.HasPrefix(after, ")") && !strings.HasPrefix(after, "||")
}

// site is the statement in which, or before which, a hook would stand.
func (b *branch) site() *statement {
	if b.widened != nil {
		return b.guard
	}
	return b.steps[0]
}
