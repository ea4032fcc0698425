package authoring

import (
	"slices"
	"strings"

	"modernc.org/cc/v4"
)

// Other members may lead to an earlier request, to another client's, or to a backend's.
var (
	requestMembers = []string{"r", "request"}
	passageMembers = []string{"state", "stream", "info"}
	// These structures hold a request other than the one being served.
	misleading = []string{"h2_session", "proxy_conn_rec"}
)

type variable struct {
	name string
	typ  cc.Type
}

// request gives a C expression for the request being served at a statement, or for NULL if there is none just then.
func (f *function) request(at *statement, tag string) (string, bool) {
	var best []string
	for _, v := range f.variables(at) {
		path := pathTo(v.name, v.typ, tag, 3)
		// A connection has a current stream only at times: trust a long path where the function itself has used it.
		if path == nil || len(path) > 2 && !isUsed(path[len(path)-2], at) {
			continue
		}
		if best == nil || len(path) < len(best) || path[0] == "r" && len(path) == 1 {
			best = path
		}
	}
	if len(best) <= 1 {
		return strings.Join(best, ""), best != nil
	}
	return strings.Join(best[:len(best)-1], " && ") + " ? " + best[len(best)-1] + " : NULL", true
}

func structOf(t cc.Type) (s *cc.StructType, pointed bool) {
	if pointer, ok := t.(*cc.PointerType); ok {
		t, pointed = pointer.Elem(), true
	}
	s, _ = t.(*cc.StructType)
	return s, pointed
}

// pathTo lists the pointers on the way from an expression to a request, which is the last of them.
func pathTo(expression string, t cc.Type, tag string, depth int) []string {
	s, pointed := structOf(t)
	if s == nil {
		return nil
	}
	var path []string
	separator := "."
	if pointed {
		path, separator = []string{expression}, "->"
	}
	name := s.Tag()
	if name.SrcStr() == tag {
		return path
	}
	typedef := s.Typedef()
	if depth == 0 || s.IsIncomplete() || typedef != nil && slices.Contains(misleading, typedef.Name()) {
		return nil
	}
	for _, member := range slices.Concat(requestMembers, passageMembers) {
		if field := s.FieldByName(member); field != nil {
			if rest := pathTo(expression+separator+member, field.Type(), tag, depth-1); rest != nil {
				return append(path, rest...)
			}
		}
	}
	return nil
}

// leadingTo lists the statements before this one in each block around it.
func leadingTo(at *statement) []*statement {
	var before []*statement
	for s := at; s != nil; s = s.parent {
		before = slices.Concat(s.earlier(), before)
	}
	return before
}

// isUsed says whether an expression stands on every way to a statement.
func isUsed(expression string, at *statement) bool {
	uses := func(s *statement) bool { return strings.Contains(s.text(), spaced(tokenize(expression, 0))) }
	for s := at; s != nil; s = s.parent {
		if uses(s) {
			return true
		}
	}
	return slices.ContainsFunc(leadingTo(at), func(s *statement) bool { return uses(s) && !isSkippable(s, at) })
}

// variables lists the pointers that are sure to have a value at a statement: parameters first.
func (f *function) variables(at *statement) []variable {
	before := leadingTo(at)
	var known []variable
	for _, parameter := range f.parameters {
		known = append(known, variable{parameter.Name(), parameter.Type()})
	}
	for i, s := range before {
		for _, declared := range s.declares {
			name := declared.Declarator.Name()
			known = slices.DeleteFunc(known, func(v variable) bool { return v.name == name })
			if isAssigned(name, before[i:], at) {
				known = append(known, variable{name, declared.Declarator.Type()})
			}
		}
	}
	return slices.DeleteFunc(known, func(v variable) bool {
		_, pointed := structOf(v.typ)
		return !pointed || v.name == ""
	})
}

// isAssigned says whether one of these statements gives the variable a value, other than new memory, on every way to at.
func isAssigned(name string, before []*statement, at *statement) bool {
	for _, s := range before {
		prefix, value, found := strings.Cut(s.text(), " "+name+" = ")
		if !found || s.kind != declaration && (s.kind != plain || prefix != "") {
			continue
		}
		if callee := call.FindStringSubmatch(" " + value); callee != nil && allocator.MatchString(callee[1]) && !strings.Contains(callee[1], "request") {
			return false
		}
		if !isSkippable(s, at) {
			return true
		}
	}
	return false
}

// isSkippable says whether a jump from before a statement may land behind it, and go on to at.
func isSkippable(s, at *statement) (skippable bool) {
	body := s
	for body.parent != nil {
		body = body.parent
	}
	body.each(func(label *statement) {
		if label.start < s.start || label.start > at.start {
			return
		}
		skippable = skippable || label.kind == caseLabel && label.parent == s.parent
		if label.kind == gotoLabel {
			body.each(func(other *statement) {
				skippable = skippable || other.start < s.start && other.text() == " goto "+label.tokens[0].text+" ; "
			})
		}
	})
	return skippable
}
