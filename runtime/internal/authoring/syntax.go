package authoring

import (
	"slices"
	"strings"

	"modernc.org/cc/v4"
)

type kind int

const (
	// A statement that a macro makes is plain, whatever it expands to.
	plain kind = iota
	declaration
	jump
	gotoLabel
	caseLabel
	block
	// A choice's children are the bodies of its if and its else.
	choice
	// A loop, or a switch, has its body as its child.
	loop
)

// statement is a statement as it is written. Labels are statements of their own.
type statement struct {
	kind       kind
	start, end int
	// tokens are all of a statement that has no children, and the condition of a choice.
	tokens   []token
	parent   *statement
	children []*statement
	// value is what a jump returns, if anything.
	value    cc.ExpressionNode
	declares []*cc.InitDeclarator
}

func (s *statement) text() string { return spaced(s.tokens) }

// each visits the statement and all that is inside it.
func (s *statement) each(visit func(*statement)) {
	visit(s)
	for _, child := range s.children {
		child.each(visit)
	}
}

func (s *statement) holdsJump() (found bool) {
	s.each(func(inner *statement) { found = found || inner.kind == jump })
	return found
}

// earlier lists the statements before this one in its block.
func (s *statement) earlier() []*statement {
	if s.parent == nil || s.parent.kind != block {
		return nil
	}
	return s.parent.children[:slices.Index(s.parent.children, s)]
}

// unit is a parsed C file.
type unit struct {
	file, source string
	ast          *cc.AST
	changes      changes
	lineStarts   []int
}

func newUnit(file, source string, ast *cc.AST, changes changes) *unit {
	u := &unit{file: file, source: source, ast: ast, changes: changes}
	offset := 0
	for line := range strings.Lines(source) {
		u.lineStarts = append(u.lineStarts, offset)
		offset += len(line)
	}
	return u
}

// line counts from 1.
func (u *unit) line(offset int) int {
	line, _ := slices.BinarySearch(u.lineStarts, offset+1)
	return line
}

type function struct {
	*unit
	name string
	// start is where its definition begins.
	start      int
	parameters []*cc.Parameter
	body       *statement
}

// changedFunctions lists the functions of the file at path to which the fix adds a line.
func (u *unit) changedFunctions(path string) []*function {
	var functions []*function
	for list := u.ast.TranslationUnit; list != nil; list = list.TranslationUnit {
		definition := list.ExternalDeclaration.FunctionDefinition
		if definition == nil || definition.Position().Filename != path {
			continue
		}
		start, changed := definition.Position().Offset, false
		for line := u.line(start); line <= u.line(definition.CompoundStatement.Token2.Position().Offset); line++ {
			changed = changed || has(u.changes.added, line)
		}
		if signature, ok := definition.Declarator.Type().(*cc.FunctionType); ok && changed {
			functions = append(functions, &function{u, definition.Declarator.Name(), start, signature.Parameters(), u.block(definition.CompoundStatement)})
		}
	}
	return functions
}

// written says whether the token stands in the file itself, and does not come from a macro.
func (u *unit) written(t cc.Token) bool {
	offset := t.Position().Offset
	return offset < len(u.source) && len(u.lineStarts) >= t.Position().Line && strings.HasPrefix(u.source[offset:], t.SrcStr())
}

func (u *unit) leaf(kind kind, node cc.Node) *statement {
	s := &statement{kind: kind, start: len(u.source)}
	for _, t := range cc.NodeTokens(node) {
		if at := t.Position(); at.IsValid() {
			s.start, s.end = min(s.start, at.Offset), max(s.end, at.Offset+1)
		}
	}
	s.end = min(max(s.start, s.end), len(u.source))
	s.tokens = tokenize(u.source[s.start:s.end], s.start)
	return s
}

func adopt(parent *statement, children ...*statement) *statement {
	for _, child := range children {
		child.parent, parent.end = parent, max(parent.end, child.end)
	}
	parent.children = append(parent.children, children...)
	return parent
}

func (u *unit) block(node *cc.CompoundStatement) *statement {
	s := &statement{kind: block, start: node.Token.Position().Offset, end: node.Token2.Position().Offset + 1}
	for list := node.BlockItemList; list != nil; list = list.BlockItemList {
		switch item := list.BlockItem; {
		case item.Statement != nil:
			adopt(s, u.statements(item.Statement)...)
		// The parser declares __func__ at the opening brace.
		case item.Declaration != nil && item.Declaration.Position().Offset > s.start:
			declared := u.leaf(declaration, item.Declaration)
			for names := item.Declaration.InitDeclaratorList; names != nil; names = names.InitDeclaratorList {
				declared.declares = append(declared.declares, names.InitDeclarator)
			}
			adopt(s, declared)
		}
	}
	return s
}

// statements converts one statement, after its labels.
func (u *unit) statements(node *cc.Statement) []*statement {
	labelled := node.LabeledStatement
	if labelled == nil {
		return []*statement{u.statement(node)}
	}
	start := labelled.Token.Position().Offset
	label := &statement{kind: caseLabel, start: start, end: start + 1, tokens: []token{{labelled.Token.SrcStr(), start}}}
	if labelled.Case == cc.LabeledStatementLabel {
		label.kind = gotoLabel
	}
	if labelled.Statement == nil {
		return []*statement{label}
	}
	return append([]*statement{label}, u.statements(labelled.Statement)...)
}

func (u *unit) statement(node *cc.Statement) *statement {
	switch selection, iteration := node.SelectionStatement, node.IterationStatement; {
	case node.CompoundStatement != nil && u.written(node.CompoundStatement.Token):
		return u.block(node.CompoundStatement)
	case node.JumpStatement != nil && u.written(node.JumpStatement.Token):
		s := u.leaf(jump, node)
		s.value = node.JumpStatement.ExpressionList
		return s
	case iteration != nil && u.written(iteration.Token):
		return adopt(&statement{kind: loop, start: iteration.Token.Position().Offset}, u.statement(iteration.Statement))
	case selection != nil && u.written(selection.Token) && u.written(selection.Token2) && u.written(selection.Token3):
		s := adopt(&statement{kind: loop, start: selection.Token.Position().Offset}, u.statement(selection.Statement))
		if selection.Case != cc.SelectionStatementSwitch {
			from := selection.Token2.Position().Offset + 1
			s.kind, s.tokens = choice, tokenize(u.source[from:selection.Token3.Position().Offset], from)
		}
		if selection.Statement2 != nil {
			adopt(s, u.statement(selection.Statement2))
		}
		return s
	}
	return u.leaf(plain, node)
}
