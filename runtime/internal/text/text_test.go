package text

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzTextStaysText(f *testing.F) {
	for _, seed := range []string{"\x1b[2J", "a\r\nb\t", "\u009b31m", "\u202egnp.exe", "\xff\xfe", "\x7f", `"\"\\`, "\U000e0001", "é日本"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		line, err := JSON(input)
		if err != nil {
			t.Fatal(err)
		}
		for _, shown := range []string{Safe(input), strings.TrimSuffix(string(line), "\n")} {
			if !utf8.ValidString(shown) || strings.ContainsFunc(shown, func(r rune) bool { return !strconv.IsPrint(r) }) {
				t.Fatalf("%q is not printable", shown)
			}
		}
		var back string
		if err := json.Unmarshal(line, &back); err != nil || utf8.ValidString(input) && back != input {
			t.Fatalf("%q came back as %q: %v", input, back, err)
		}
	})
}

func TestSafeLeavesPlainTextAlone(t *testing.T) {
	if plain := `echo "é" 'b' <c>`; Safe(plain) != plain {
		t.Error(Safe(plain))
	}
}
