// Package mask hides the credentials in what clients and decoys wrote.
//
// A credential is known by its place: a header, a named value, a URL, a command's option or a PEM block.
// Each of its bytes becomes a star, so that lengths and offsets in a recording stay true.
package mask

import (
	"bytes"
	"reflect"
	"strings"

	"honeyfarm/internal/event"
)

// Text returns s with its credentials hidden.
func Text(s string) string { return string(Bytes([]byte(s))) }

// Bytes returns a copy of data with its credentials hidden. It takes linear time.
func Bytes(data []byte) []byte {
	s := scanner{data: data, masked: bytes.Clone(data)}
	for at := 0; at < len(data); {
		if end := s.while(at, inName); end > at {
			at = max(end, s.name(at, end))
		} else {
			at++
		}
	}
	return s.masked
}

// Event returns a copy of e with the credentials in all of its fields hidden.
func Event(e *event.Event) *event.Event {
	masked := e
	hideIn(reflect.ValueOf(&masked).Elem())
	return masked
}

// hideIn masks a value, after copying whatever it shares.
func hideIn(v reflect.Value) {
	switch {
	case !v.CanSet() || v.IsZero():
	case v.Kind() == reflect.String:
		v.SetString(Text(v.String()))
	case v.Type() == reflect.TypeFor[[]string]():
		v.Set(reflect.ValueOf(words(v.Interface().([]string))))
	case v.Kind() == reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.Zero(v.Type()), v))
		for i := range v.Len() {
			hideIn(v.Index(i))
		}
	case v.Kind() == reflect.Pointer:
		own := reflect.New(v.Type().Elem())
		own.Elem().Set(v.Elem())
		v.Set(own)
		hideIn(own.Elem())
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			hideIn(v.Field(i))
		}
	}
}

// words masks a list as one line, because an option and its value are two of a command's arguments.
func words(list []string) []string {
	line, masked := Text(strings.Join(list, "\x00")), make([]string, len(list))
	for i, word := range list {
		masked[i], line = line[:len(word)], line[min(len(word)+1, len(line)):]
	}
	return masked
}
