package authoring

import (
	"slices"
	"strings"

	"modernc.org/cc/v4"
)

// quarry is a structure that a hook needs.
type quarry struct {
	tag string
	// members may be followed to it. Others may lead to an earlier request, to another client's, or to a backend's.
	members []string
	// misleading are the structures that hold one other than the client's.
	misleading []string
}

func requestOf(tag string) quarry {
	return quarry{tag, []string{"r", "request", "state", "stream", "info"}, []string{"h2_session", "proxy_conn_rec"}}
}

func connectionOf(tag string) quarry {
	return quarry{tag, []string{"connection", "con", "c", "c1", "session", "r", "request"}, []string{"proxy_conn_rec", "h2_proxy_session"}}
}

// path lists the pointers on the way from a variable to a quarry, which is the last of them.
type path []string

func (p path) end() string { return p[len(p)-1] }

// guard is a C condition under which the end can be read.
func (p path) guard() string { return strings.Join(p[:len(p)-1], " && ") }

// expression gives the end, or NULL if there is none just then.
func (p path) expression() string {
	if len(p) == 1 {
		return p.end()
	}
	return p.guard() + " ? " + p.end() + " : NULL"
}

type variable struct {
	name string
	typ  cc.Type
}

// find gives the shortest path to the quarry at a statement, or nil.
func (f *function) find(at *statement, q quarry) (best path) {
	for _, v := range f.variables(at) {
		found := q.pathFrom(v.name, v.typ, 3)
		// A connection has a current stream only at times: trust a long path where the function itself has used it.
		if found == nil || len(found) > 2 && !isUsed(found[len(found)-2], at) {
			continue
		}
		if best == nil || len(found) < len(best) || found[0] == "r" && len(found) == 1 {
			best = found
		}
	}
	return best
}

func structOf(t cc.Type) (s *cc.StructType, pointed bool) {
	if pointer, ok := t.(*cc.PointerType); ok {
		t, pointed = pointer.Elem(), true
	}
	s, _ = t.(*cc.StructType)
	return s, pointed
}

func (q quarry) pathFrom(expression string, t cc.Type, depth int) path {
	s, pointed := structOf(t)
	if s == nil {
		return nil
	}
	var way path
	separator := "."
	if pointed {
		way, separator = path{expression}, "->"
	}
	name := s.Tag()
	if name.SrcStr() == q.tag {
		return way
	}
	typedef := s.Typedef()
	if depth == 0 || s.IsIncomplete() || typedef != nil && slices.Contains(q.misleading, typedef.Name()) {
		return nil
	}
	for _, member := range q.members {
		if field := s.FieldByName(member); field != nil {
			if rest := q.pathFrom(expression+separator+member, field.Type(), depth-1); rest != nil {
				return append(way, rest...)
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
