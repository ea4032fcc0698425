package signature

import "slices"

const (
	// minCommon is the shortest text that makes a term without a replay.
	minCommon = 4
	maxCommon = 256
)

// Outline returns terms that hold the request's own texts, for a fault that cannot be replayed. It
// leaves out credentials, and each field that ordinary requests may have too.
func Outline(request Request, ordinary *Ordinary) []Term {
	var terms []Term
	for _, field := range request {
		if field.Name != Method && len(field.Value) >= minCommon && !isSecretName(field.Name) {
			// A path's personal segments cannot be told from an attack's.
			if field.Name != Path {
				field.Value = field.Value[:append(field.secret(), span{len(field.Value), 0})[0].start]
			}
			terms = append(terms, containing(field.Name, field.Value[:min(len(field.Value), maxCommon)]))
		}
	}
	return unusual(terms, ordinary)
}

// Widen returns what the terms of Outline have in common with another request.
func Widen(terms []Term, request Request, ordinary *Ordinary) []Term {
	var common []Term
	for _, term := range terms {
		if value := request.Value(term.Field); len(term.Parts) == 3 {
			common = append(common, containing(term.Field, longestCommon(string(term.Parts[1].Text), value[:min(len(value), maxText)])))
		}
	}
	return unusual(common, ordinary)
}

func containing(field, text string) Term {
	return Term{Field: field, Parts: []Part{anything, {Text: []byte(text)}, anything}}
}

func unusual(terms []Term, ordinary *Ordinary) []Term {
	terms = slices.DeleteFunc(terms, func(t Term) bool { return len(t.Parts[1].Text) < minCommon || ordinary.MayMatch(t) })
	return terms[:min(len(terms), maxTerms)]
}

// longestCommon returns the longest text that both have.
func longestCommon(a, b string) (longest string) {
	lengths := make([]int, len(b)+1)
	for i := range len(a) {
		for j := len(b); j > 0; j-- {
			if lengths[j] = lengths[j-1] + 1; a[i] != b[j-1] {
				lengths[j] = 0
			} else if lengths[j] > len(longest) {
				longest = a[i+1-lengths[j] : i+1]
			}
		}
	}
	return longest
}
