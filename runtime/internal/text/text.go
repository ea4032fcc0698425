// Package text keeps a client's or a decoy's words from acting on whatever shows them.
package text

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Clip cuts s to at most limit bytes.
func Clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return strings.Clone(s[:limit])
}

// Safe returns s as one line of printable characters, with Go's escapes for all else.
func Safe(s string) string {
	quoted := strconv.Quote(s)
	return strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`)
}

// JSON encodes a value as one line. It also escapes the unprintable characters that JSON allows,
// such as C1 controls and direction marks, since such lines end up in terminals.
func JSON(value any) ([]byte, error) {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	whole, plain := encoded.String(), 0
	for plain < len(whole) && whole[plain] < 0x7f {
		plain++
	}
	line := append(make([]byte, 0, len(whole)), whole[:plain]...)
	for _, r := range whole[plain:] {
		if r == '\n' || strconv.IsPrint(r) {
			line = utf8.AppendRune(line, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			line = fmt.Appendf(line, `\u%04x`, unit)
		}
	}
	return line, nil
}

// WriteJSON writes what JSON returns.
func WriteJSON(out io.Writer, value any) error {
	line, err := JSON(value)
	if err == nil {
		_, err = out.Write(line)
	}
	return err
}
