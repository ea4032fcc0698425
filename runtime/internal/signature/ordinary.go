package signature

import (
	"encoding/json"
	"fmt"
	"math/bits"
	"slices"
)

const (
	maxShapes = 10000
	// maxShapeSize bounds what one shape can hold of texts and parts.
	maxShapeSize = 2048
	partSize     = 16
)

// Shape is a request in which all that may be one user's is only a class and a greatest length.
type Shape []Term

// roundUp leaves a length its three highest bits, so that shapes repeat and a password's length is not kept.
func roundUp(length int) int {
	step := max(16, 1<<max(bits.Len(uint(length))-3, 0))
	return (length/step + 1) * step
}

func unknown(value string) Part {
	return Part{Class: classes[max(rankOf(value), Word.rank())], Max: roundUp(len(value))}
}

func (r Request) shape(find func(Field) []span) Shape {
	shape := make(Shape, len(r))
	for i, field := range r {
		var parts []Part
		at := 0
		for _, s := range append(find(field), span{len(field.Value), -1}) {
			if s.start > at {
				parts = append(parts, Part{Text: []byte(field.Value[at:s.start])})
			}
			if at = s.end; at >= 0 {
				parts = append(parts, unknown(field.Value[s.start:s.end]))
			}
		}
		shape[i] = Term{Field: field.Name, Parts: parts}
	}
	return shape
}

// Shape returns what the model keeps of a request.
func (r Request) Shape() Shape {
	shape, room := r.shape(Field.personal), maxShapeSize
	for i, field := range shape {
		size := len(field.Parts) * partSize
		for _, part := range field.Parts {
			size += len(part.Text)
		}
		if size > room {
			shape[i].Parts = []Part{unknown(r[i].Value)}
		} else {
			room -= size
		}
		if field.Field == Body && len(r[i].Value) >= BodyMax {
			// The rest of this body was not seen.
			shape[i].Parts = append(shape[i].Parts, Part{Class: Any, Max: maxRun})
		}
	}
	return shape
}

type entry struct {
	Shape Shape  `json:"shape"`
	Seen  uint64 `json:"seen"`
}

// Ordinary is a model of the requests that a node has served. Its zero value is empty.
type Ordinary struct {
	Version  int               `json:"version"`
	Requests uint64            `json:"requests"`
	Shapes   map[string]*entry `json:"shapes"`
}

// Add takes in a request. A full model forgets one of its rarer shapes.
func (o *Ordinary) Add(request Request) {
	shape := request.Shape()
	key := ID(shape)
	if o.Version = Version; o.Shapes == nil {
		o.Shapes = map[string]*entry{}
	}
	if o.Shapes[key] == nil {
		if len(o.Shapes) >= maxShapes {
			delete(o.Shapes, o.rare())
		}
		o.Shapes[key] = &entry{Shape: shape}
	}
	o.Shapes[key].Seen++
	o.Requests++
}

// rare returns the rarest of a few shapes, which Go picks at random.
func (o *Ordinary) rare() (rarest string) {
	looks := 0
	for key, e := range o.Shapes {
		if rarest == "" || e.Seen < o.Shapes[rarest].Seen {
			rarest = key
		}
		if looks++; looks == 16 {
			break
		}
	}
	return rarest
}

// MayMatch reports whether a request of any shape in the model could have all of the terms.
func (o *Ordinary) MayMatch(terms ...Term) bool {
	for _, e := range o.Shapes {
		if mayMatch(terms, e.Shape) {
			return true
		}
	}
	return false
}

// DecodeOrdinary reads a stored model.
func DecodeOrdinary(data []byte) (o Ordinary, err error) {
	if err := json.Unmarshal(data, &o); err != nil {
		return Ordinary{}, err
	}
	if o.Version != Version {
		return Ordinary{}, fmt.Errorf("the model has version %d, not %d", o.Version, Version)
	}
	for key, e := range o.Shapes {
		if e == nil || slices.ContainsFunc(e.Shape, func(field Term) bool {
			return slices.ContainsFunc(field.Parts, func(p Part) bool { return p.Max < 0 || p.Max > 4*BodyMax })
		}) {
			return Ordinary{}, fmt.Errorf("the shape %.16q is damaged", key)
		}
	}
	return o, nil
}
