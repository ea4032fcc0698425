package authoring

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// hook is a call of the glue in a rejecting branch. It only ever adds that call, so the fix runs as before.
type hook struct {
	*branch
	// Either may be nil.
	request, connection path
}

func (b *branch) hook(s *server) hook {
	h := hook{branch: b}
	if s.noRequests != nil && s.noRequests.MatchString(b.file) {
		return h
	}
	h.connection = b.find(b.site(), s.connection)
	if s.tooEarly == nil || !s.tooEarly.MatchString(b.file+":"+b.name) {
		h.request = b.find(b.site(), s.request)
	}
	return h
}

func (h hook) call(s *server, cve string) string {
	forRequest := func(request string) string { return fmt.Sprintf(s.hook, request, cve, h.status()) }
	if h.connection == nil || len(h.request) == 1 {
		return forRequest(h.request.expression())
	}
	forConnection := fmt.Sprintf(s.connectionHook, h.connection.expression(), cve)
	if h.request == nil {
		return forConnection
	}
	return fmt.Sprintf("(%s && %s ? %s : %s)", h.request.guard(), h.request.end(), forRequest(h.request.end()), forConnection)
}

func insert(offset int, text string) udiff.Edit {
	return udiff.Edit{Start: offset, End: offset, New: text}
}

func (h hook) edits(s *server, cve string) []udiff.Edit {
	call := h.call(s, cve)
	var edits []udiff.Edit
	for _, tokens := range h.widened {
		edits = append(edits, insert(tokens[0].offset, "("), insert(tokens[len(tokens)-1].end(), " && "+call+")"))
	}
	first := h.steps[0]
	indent := h.source[h.lineStarts[h.line(first.start)-1]:first.start]
	switch {
	case edits != nil:
		return edits
	case first.parent.kind != block:
		return []udiff.Edit{insert(first.start, "{ "+call+"; "), insert(first.end, " }")}
	case strings.TrimSpace(indent) != "":
		return []udiff.Edit{insert(first.start, call+"; ")}
	}
	return []udiff.Edit{insert(first.start, call+";\n"+indent)}
}

var directive = regexp.MustCompile(`(?m)^[ \t]*#[ \t]*(if|endif|include)(?:.*?/\*(?s:.*?)\*/)?.*\n`)

// includeAt is the end of the last unconditional #include before an offset.
func includeAt(source string, before int) int {
	at, depth := 0, 0
	for _, match := range directive.FindAllStringSubmatchIndex(source[:before], -1) {
		switch name := source[match[2]:match[3]]; {
		case name == "if":
			depth++
		case name == "endif":
			depth--
		case depth == 0:
			at = match[1]
		}
	}
	return at
}

// diff puts hooks, all of one file and in its order, into that file.
func diff(hooks []hook, s *server, cve string) (string, error) {
	u := hooks[0].unit
	var edits []udiff.Edit
	if include := s.include(u.file); !strings.Contains(u.source, include) {
		edits = append(edits, insert(includeAt(u.source, hooks[0].start), include+"\n"))
	}
	for _, h := range hooks {
		edits = append(edits, h.edits(s, cve)...)
	}
	hooked, err := udiff.Apply(u.source, edits)
	if err != nil {
		return "", fmt.Errorf("edit %s: %w", u.file, err)
	}
	return udiff.ToUnified("a/"+u.file, "b/"+u.file, u.source, udiff.Lines(u.source, hooked), udiff.DefaultContextLines)
}
