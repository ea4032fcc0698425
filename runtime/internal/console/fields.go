package console

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// field is a leaf of a JSON value, or a list of leaves, under its dotted name.
type field struct {
	Name   string
	Values []string
}

// IsStack tells a stack, innermost frame first, from other fields.
func (f field) IsStack() bool { return strings.Contains(f.Name, "stack") }

// fieldsOf flattens anything, so that events and rules of every kind can be shown.
func fieldsOf(value any) (fields []field) {
	var walk func(name string, value any)
	walk = func(name string, value any) {
		switch value := value.(type) {
		case nil:
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				walk(strings.TrimPrefix(name+"."+key, "."), value[key])
			}
		case []any:
			list := field{Name: name}
			for _, item := range value {
				list.Values = append(list.Values, inline(item))
			}
			fields = append(fields, list)
		default:
			fields = append(fields, field{name, []string{inline(value)}})
		}
	}
	walk("", generic(value))
	return fields
}

// generic returns a value as maps, slices and leaves.
func generic(value any) (decoded any) {
	data, _ := json.Marshal(value)
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	decoder.Decode(&decoded)
	return decoded
}

func inline(value any) string {
	members, isObject := value.(map[string]any)
	if !isObject {
		return fmt.Sprint(value)
	}
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(members)) {
		pairs = append(pairs, key+"="+inline(members[key]))
	}
	return strings.Join(pairs, " ")
}
