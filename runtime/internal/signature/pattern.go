package signature

import (
	"fmt"
	"strings"
)

// Patterns are written in what Hyperscan and PCRE have in common. All that comes from a request is a
// letter, a digit or a hex escape, so a pattern needs no quoting in any tool's rules.

func escape(text string) string {
	var out strings.Builder
	for i := range len(text) {
		if b := text[i]; rank[b] <= Word.rank() && b != '.' && b != '-' {
			out.WriteByte(b)
		} else {
			fmt.Fprintf(&out, `\x%02x`, b)
		}
	}
	return out.String()
}

func (p Part) has(b byte, stops string) bool {
	return rank[b] <= p.Class.rank() && strings.IndexByte(p.Except, b) < 0 && strings.IndexByte(stops, b) < 0
}

// set writes the bytes of a run as ranges.
func (p Part) set(stops string) string {
	if p.Class == Any && p.Except+stops != "" {
		return "[^" + escape(p.Except+stops) + "]"
	}
	ranges := ""
	for first := 0; first < 256; first++ {
		if last := first; p.has(byte(first), stops) {
			for last < 255 && p.has(byte(last+1), stops) {
				last++
			}
			ranges += escape(string([]byte{byte(first)})) + "-" + escape(string([]byte{byte(last)}))
			first = last
		}
	}
	return "[" + ranges + "]"
}

func (p Part) pattern(stops string) string {
	switch {
	case p.Class == "":
		return escape(string(p.Text))
	case p.Max == p.Min && p.Max > 0:
		return fmt.Sprintf("%s{%d}", p.set(stops), p.Min)
	case p.Max > 0:
		return fmt.Sprintf("%s{%d,%d}", p.set(stops), p.Min, p.Max)
	case p.Min > 0:
		return fmt.Sprintf("%s{%d,}", p.set(stops), p.Min)
	}
	return p.set(stops) + "*"
}

// valuePattern matches a value that holds none of stops, and stands between the patterns start and end.
func (t Term) valuePattern(stops, start, end string) string {
	parts, opening, closing, inside := t.Parts, start, end, stops
	if t.Item {
		opening, closing, inside = start+"(?:"+anything.pattern(stops)+`\x26)?`, `(?:\x26|`+end+")", stops+"&"
	}
	if len(parts) > 1 && parts[0].isAnything() {
		// A search needs no pattern for what it passes over.
		if parts, opening = parts[1:], start+anything.pattern(stops); start == "^" {
			opening = ""
		}
	} else if t.Item && start == "^" {
		opening = `(?:^|\x26)`
	}
	pattern := opening
	for i, part := range parts {
		if i == len(parts)-1 && part.isAnything() {
			return pattern
		}
		// What follows a long enough run is of no account.
		if i == len(parts)-2 && parts[i+1].isAnything() && part.Class != "" && part.Min > 0 {
			part.Max = part.Min
		}
		pattern += part.pattern(inside)
	}
	return pattern + closing
}

// Pattern is the term for the filter, which sees a head as lines of "name: value", and a body as it is.
func (t Term) Pattern() string {
	if t.Field == Body {
		return t.valuePattern("", "^", `\z`)
	}
	return t.valuePattern("\n", `\n(?i:`+escape(t.Field)+`)\x3a\x20`, `\n`)
}
