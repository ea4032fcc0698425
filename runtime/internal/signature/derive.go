package signature

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"sort"
	"strings"
)

const (
	maxReplays = 600
	// proofs is how many random requests that match a new signature must fault.
	proofs = 4
)

// The reasons for which no signature comes of a request that faults.
var (
	ErrTooIntricate = errors.New("the fault needs more of the request than can be told apart")
	ErrNotProven    = errors.New("requests that match the signature do not all fault")
)

// Replay reports whether a request makes a fresh server fault.
type Replay func(Request) (bool, error)

// Derive finds what a request needs in order to fault, by replaying it with one part after another taken
// away or changed. Whatever is not needed is not in the terms, be it padding or a user's data.
func Derive(request Request, replay Replay) ([]Term, error) {
	d := &derivation{request: request, replay: replay}
	d.dropFields(0, len(request))
	var terms []Term
	for i, field := range d.request {
		if field.Name == Method {
			// The method is a term only if another does not do as well.
			if !d.faults(d.request.with(i, map[bool]string{true: "POST", false: "GET"}[field.Value == "GET"])) {
				terms = append(terms, Term{Field: Method, Parts: []Part{{Text: []byte(field.Value)}}})
			}
		} else if term := d.term(i); field.Name != Path || !term.isAnyPath() {
			terms = append(terms, term)
		}
	}
	if d.err != nil {
		return nil, d.err
	}
	if check(terms) != nil {
		return nil, ErrTooIntricate
	}
	for range proofs {
		if !d.faults(d.instance(terms)) {
			return nil, errors.Join(ErrNotProven, d.err)
		}
	}
	return terms, nil
}

func (t Term) isAnyPath() bool {
	parts := t.Parts
	if len(parts) > 1 && string(parts[0].Text) == "/" {
		parts = parts[1:]
	}
	return !slices.ContainsFunc(parts, func(p Part) bool { return !p.isAnything() })
}

type derivation struct {
	// request is the plainest one known to fault.
	request Request
	replay  Replay
	replays int
	err     error
}

func (d *derivation) faults(request Request) (faults bool) {
	if d.replays++; d.replays > maxReplays && d.err == nil {
		d.err = ErrTooIntricate
	}
	if d.err == nil {
		faults, d.err = d.replay(request)
	}
	return faults && d.err == nil
}

// dropFields takes away those of these fields that are not needed. It goes from the end, so that earlier ones keep their places.
func (d *derivation) dropFields(start, end int) {
	kept := slices.DeleteFunc(slices.Clone(d.request[start:end]), func(f Field) bool { return f.Name != Method && f.Name != Path })
	if len(kept) == end-start {
		return
	}
	if fewer := slices.Concat(d.request[:start], kept, d.request[end:]); d.faults(fewer) {
		d.request = fewer
	} else if middle := (start + end) / 2; middle > start {
		d.dropFields(middle, end)
		d.dropFields(start, middle)
	}
}

// A dissection finds the term of one field.
type dissection struct {
	*derivation
	index int
	Term
}

func (d *derivation) term(index int) Term {
	x := &dissection{derivation: d, index: index, Term: Term{Field: d.request[index].Name}}
	value := []byte(x.soleItem(d.request[index].Value))
	free := make([]Class, len(value))
	x.free(value, free, 0, len(value))

	// Until a run has been measured, its Min is its length.
	x.Parts = []Part{anything}
	for i, class := range free {
		if x.Parts[len(x.Parts)-1].Class != class {
			x.Parts = append(x.Parts, Part{Class: class})
		}
		if last := &x.Parts[len(x.Parts)-1]; class == "" {
			last.Text = append(last.Text, value[i])
		} else {
			last.Min++
		}
	}
	if x.Parts[len(x.Parts)-1].Class != Any {
		x.Parts = append(x.Parts, anything)
	}
	for i := len(x.Parts) - 1; i >= 0; i-- {
		if x.Parts[i].Class != "" && !x.measure(i) {
			x.Parts = slices.Delete(x.Parts, i, i+1)
		}
	}
	if n := len(x.Parts); n > 0 && x.Parts[n-1].Class == Any && x.Parts[n-1].Max == 0 && !x.Parts[n-1].isAnything() {
		x.openEnd()
	}
	d.request = d.request.with(index, x.value(-1, ""))
	return x.Term
}

func (x *dissection) tryValue(value string) bool { return x.faults(x.request.with(x.index, value)) }

// soleItem returns the one item of a query or a form that is needed, wherever it stands, or else the whole value.
func (x *dissection) soleItem(value string) string {
	if x.Field != Query && x.Field != Body {
		return value
	}
	items := strings.Split(value, "&")
	for len(items) > 1 {
		if first := items[:len(items)/2]; x.tryValue(strings.Join(first, "&")) {
			items = first
		} else if second := items[len(items)/2:]; x.tryValue(strings.Join(second, "&")) {
			items = second
		} else {
			return strings.Join(items, "&")
		}
	}
	x.Item = strings.Index(items[0], "=") > 0 && x.tryValue("x=x&"+items[0]+"&x=x")
	return items[0]
}

// free marks the bytes that may be any others, or any other digits, and changes them.
func (x *dissection) free(value []byte, free []Class, start, end int) {
	if start == end || x.err != nil {
		return
	}
	for _, class := range []Class{Any, Digit} {
		if class == Digit && !Digit.holds(string(value[start:end])) {
			continue
		}
		changed := slices.Clone(value)
		for i := start; i < end; i++ {
			if changed[i] = class.filler(); value[i]|0x20 == changed[i]|0x20 {
				changed[i]--
			}
		}
		if x.tryValue(string(changed)) {
			copy(value, changed)
			copy(free[start:end], slices.Repeat([]Class{class}, end-start))
			return
		}
	}
	// Halving a short stretch costs more replays than trying each of its bytes.
	step := (end - start + 1) / 2
	if end-start <= 4 {
		step = 1
	}
	for at := start; at < end && end-start > 1; at += step {
		x.free(value, free, at, min(at+step, end))
	}
}

// filler is a capital, which few parsers take for their own, or a low digit, so that any number of a run's length will do.
func (c Class) filler() byte {
	if c == Digit {
		return '1'
	}
	return 'X'
}

// value writes the parts with each run at its shortest, but for one that is given.
func (x *dissection) value(index int, run string) string {
	var value []byte
	for i, part := range x.Parts {
		if i == index {
			value = append(value, run...)
		} else {
			value = append(append(value, part.Text...), bytes.Repeat([]byte{part.Class.filler()}, part.Min)...)
		}
	}
	return string(value)
}

// separators are the bytes that may end a run in a field.
func separators(field string) string {
	switch field {
	case Path:
		return "/;"
	case Query:
		return "&;,"
	case Body:
		return "&;, \"\n\x00"
	}
	return ";, \""
}

// measure finds a run's bounds and the separators that end it. It returns false if there can be no run here.
func (x *dissection) measure(index int) bool {
	part := &x.Parts[index]
	seen := part.Min
	run := func(length int) string { return strings.Repeat(string(part.Class.filler()), length) }
	tryRun := func(run string) bool { return x.tryValue(x.value(index, run)) }

	if !tryRun(run(seen + 32)) {
		if part.Max = seen; seen == 0 {
			return false
		}
	}
	if seen > 0 && tryRun("") {
		part.Min = 0
	} else if seen > 0 {
		part.Min = 1 + sort.Search(seen-1, func(i int) bool { return tryRun(run(i + 1)) })
	}

	candidates := separators(x.Field)
	if x.Item {
		candidates = strings.ReplaceAll(candidates, "&", "")
	}
	// A run keeps its length with a separator in it, so that only the separator can spoil it.
	ends := func(separators string) bool {
		rest := max(part.Min-len(separators), 2)
		return part.Max > 0 && rest+len(separators) > part.Max || !tryRun(run(rest/2)+separators+run(rest-rest/2))
	}
	if part.Class == Any && ends(candidates) {
		for _, separator := range strings.Split(candidates, "") {
			if ends(separator) {
				part.Except += separator
			}
		}
	}
	return true
}

// openEnd lets anything follow a last run, if what ends that run does not undo the fault.
func (x *dissection) openEnd() {
	if last := x.Parts[len(x.Parts)-1]; last.Except == "" || last.Min > 0 && x.tryValue(x.value(-1, "")+last.Except+"x") {
		x.Parts = append(x.Parts, anything)
	}
}

// instance makes a random request that has the terms and little else.
func (d *derivation) instance(terms []Term) Request {
	const alphabet = "123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	request := slices.Clone(d.request)
	for i, field := range request {
		if len(terms) == 0 || terms[0].Field != field.Name {
			continue
		}
		var value []byte
		for _, part := range terms[0].Parts {
			length, choices := part.Min+rand.N(8), alphabet
			if part.Max > 0 {
				length = min(length, part.Max)
			}
			if part.Class == Digit {
				choices = alphabet[:9]
			}
			for value = append(value, part.Text...); part.Class != "" && length > 0; length-- {
				value = append(value, choices[rand.N(len(choices))])
			}
		}
		request[i].Value, terms = string(value), terms[1:]
	}
	return request
}
