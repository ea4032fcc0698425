package authoring

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

func FuzzFix(f *testing.F) {
	before, after := versions(handler(sizeCheck))
	f.Add("Subject: [PATCH] a\n b\n"+udiff.Unified("a/x.c", "b/x.c", before, after), after)
	f.Add("--- a\n+++ b\n@@ -0,0 +9999999999,2 @@\n+}\n+\n", "}\n\n}\n")
	f.Fuzz(func(t *testing.T, diff, source string) {
		parsed, err := parseFix([]byte(diff))
		if err != nil {
			return
		}
		if strings.ContainsFunc(parsed.title(), func(r rune) bool { return r < ' ' || r > '~' }) {
			t.Errorf("title %q", parsed.title())
		}
		for _, file := range parsed.files {
			for line := range locate(file.TextFragments, source).added {
				if line < 1 || line > strings.Count(source, "\n")+1 {
					t.Errorf("line %d is not in the source", line)
				}
			}
		}
	})
}

func FuzzCondition(f *testing.F) {
	f.Add(`a->b || (c == '|' || d) /* || */ || !f("\"||", 0x1fULL)`)
	f.Add("a && (b || c)")
	f.Add("#if X\na ||\n#endif\n)(")
	f.Fuzz(func(t *testing.T, text string) {
		tokens := tokenize(text, 0)
		for _, each := range tokens {
			// The scanner drops a byte order mark, which no condition holds.
			if !strings.HasPrefix(text, "\ufeff") && text[each.offset:each.end()] != each.text {
				t.Errorf("%q is not at %d", each.text, each.offset)
			}
		}
		parts := alternatives(tokens)
		if len(slices.Concat(parts...))+len(parts)-1 != len(tokens) {
			t.Errorf("the alternatives %v lose a token", parts)
		}
		if rest, group := lastGroup(tokens); group != nil && len(rest)+len(group)+3 != len(tokens) {
			t.Errorf("%v and %v lose a token", rest, group)
		}
		includeAt(text, len(text))
	})
}

func TestAddedLinesAreFoundWhereverTheyHaveMoved(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var before, after string
		var want []int
		shift := random.IntN(50)
		for line := 1; line <= 40; line++ {
			text := "step(" + strconv.Itoa(random.Int()) + ");\n"
			after += text
			if line == 20 || random.IntN(5) == 0 {
				want = append(want, line+shift)
			} else {
				before += text
			}
		}
		parsed, err := parseFix([]byte(udiff.Unified("a/x.c", "b/x.c", before, after)))
		if err != nil {
			t.Fatal(err)
		}
		found := locate(parsed.files[0].TextFragments, strings.Repeat("other();\n", shift)+strings.ReplaceAll(after, "(", " ( "))
		if len(found.added) != len(want) || slices.ContainsFunc(want, func(line int) bool { return !has(found.added, line) }) {
			t.Fatalf("found %v, want lines %v", found, want)
		}
	}
}
