package signature

import (
	"slices"
	"strings"
)

// A cell is one place in a value: a known byte, or else any byte of a class, or none.
type cell struct {
	known bool
	// value is the byte, or the class's rank.
	value byte
}

func cellsOf(parts []Part) (cells []cell) {
	for _, part := range parts {
		for _, b := range part.Text {
			cells = append(cells, cell{true, b})
		}
		if part.Class != "" {
			cells = append(cells, slices.Repeat([]cell{{false, byte(part.Class.rank())}}, part.Max)...)
		}
	}
	return cells
}

func (c cell) mayBe(b byte) bool {
	return c.known && c.value == b || !c.known && rank[b] <= int(c.value)
}

// Matches reports whether the request has all of the terms.
func (s Signature) Matches(request Request) bool {
	return mayMatch(s.Terms, request.shape(func(Field) []span { return nil }))
}

// mayMatch reports whether any request of this shape has all of the terms.
func mayMatch(terms []Term, shape Shape) bool {
	for _, term := range terms {
		if !slices.ContainsFunc(shape, func(field Term) bool { return field.Field == term.Field && term.mayMatch(field.Parts) }) {
			return false
		}
	}
	return true
}

// mayMatch keeps the set of places at which the parts so far can end, so it never backtracks.
func (t Term) mayMatch(value []Part) bool {
	if len(value) == 1 && value[0].Class == "" {
		for _, part := range t.Parts {
			if !strings.Contains(string(value[0].Text), string(part.Text)) {
				return false
			}
		}
	}
	cells, stops := cellsOf(value), ""
	ends := make([]bool, len(cells)+1)
	if ends[0] = true; t.Item {
		stops = "&"
		for i, c := range cells {
			ends[i+1] = c.mayBe('&')
		}
	}
	for _, part := range t.Parts {
		for _, b := range part.Text {
			passUnknown(ends, cells)
			for i := len(cells); i > 0; i-- {
				ends[i] = ends[i-1] && cells[i-1].mayBe(b)
			}
			ends[0] = false
		}
		if part.Class != "" {
			ends = part.run(ends, cells, stops)
		}
		if !slices.Contains(ends, true) {
			return false
		}
	}
	passUnknown(ends, cells)
	for i, c := range cells {
		if t.Item && ends[i] && c.mayBe('&') {
			return true
		}
	}
	return ends[len(cells)]
}

func passUnknown(ends []bool, cells []cell) {
	for i, c := range cells {
		ends[i+1] = ends[i+1] || ends[i] && !c.known
	}
}

// run returns where the part can end. Of the starts that leave it long enough, the latest is the best.
// An unknown cell fits any run, since every class has the digits.
func (p Part) run(starts []bool, cells []cell, stops string) []bool {
	ends, known := make([]bool, len(starts)), make([]int, len(starts))
	earliest, latest := 0, -1
	for end := range ends {
		if end > 0 {
			if known[end] = known[end-1]; cells[end-1].known {
				if known[end]++; !p.has(cells[end-1].value, stops) {
					earliest = end
				}
			}
		}
		if end >= p.Min && starts[end-p.Min] {
			latest = end - p.Min
		}
		ends[end] = latest >= earliest && (p.Max == 0 || known[end]-known[latest] <= p.Max)
	}
	return ends
}
