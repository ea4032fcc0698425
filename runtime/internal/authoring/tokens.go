package authoring

import (
	"strings"
	"text/scanner"
)

// token is a piece of C as it is written, before any macro is expanded.
type token struct {
	text   string
	offset int
}

func (t token) end() int { return t.offset + len(t.text) }

// tokenize drops comments and spacing from text that starts at offset in its file.
func tokenize(text string, offset int) []token {
	var s scanner.Scanner
	s.Init(strings.NewReader(text))
	s.Mode = scanner.GoTokens &^ scanner.ScanRawStrings
	// Go's escapes and number suffixes differ from C's, but the tokens end in the same places.
	s.Error = func(*scanner.Scanner, string) {}
	var tokens []token
	for s.Scan() != scanner.EOF {
		next := token{s.TokenText(), offset + s.Offset}
		if last := len(tokens) - 1; last >= 0 && tokens[last].end() == next.offset && isOperator(tokens[last].text+next.text) {
			tokens[last].text += next.text
		} else {
			tokens = append(tokens, next)
		}
	}
	return tokens
}

func isOperator(text string) bool {
	switch text {
	case "||", "&&", "==", "!=", "<=", ">=", "->":
		return true
	}
	return false
}

// spaced puts one space around each token, so that a search for part of it matches whole tokens.
func spaced(tokens []token) string {
	var text strings.Builder
	for _, t := range tokens {
		text.WriteString(" " + t.text)
	}
	return text.String() + " "
}

// alternatives splits a condition at its outermost "||".
func alternatives(condition []token) [][]token {
	var parts [][]token
	depth, start := 0, 0
	for i, t := range condition {
		switch {
		case t.text == "(" || t.text == "[":
			depth++
		case t.text == ")" || t.text == "]":
			depth--
		case t.text == "#" || depth == 0 && (t.text == "?" || t.text == "," || t.text == "="):
			return [][]token{condition}
		case depth == 0 && t.text == "||":
			parts, start = append(parts, condition[start:i]), i+1
		}
	}
	return append(parts, condition[start:])
}

// lastGroup splits "rest && (group)". Once rest holds, an alternative of the group decides the whole.
func lastGroup(condition []token) (rest, group []token) {
	if len(condition) == 0 || condition[len(condition)-1].text != ")" {
		return nil, nil
	}
	depth := 0
	for i := len(condition) - 1; i > 0; i-- {
		switch condition[i].text {
		case ")":
			depth++
		case "(":
			depth--
		}
		if depth == 0 && condition[i-1].text == "&&" && len(alternatives(condition[:i-1])) == 1 {
			return condition[:i-1], condition[i+1 : len(condition)-1]
		}
		if depth == 0 {
			break
		}
	}
	return nil, nil
}
