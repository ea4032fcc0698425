package honeytoken

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

const key = Key("one farm")

func TestATokenNamesItsSessionOnItsOwnFarmAlone(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	shape := regexp.MustCompile(`^` + key.Mark() + `[0-9A-Za-z]{18}$`)
	for range 500 {
		session := fmt.Sprintf("%016x", random.Uint64()>>random.UintN(64))
		token, err := key.Make(session, byte(random.UintN(256)))
		if err != nil || !shape.MatchString(token) {
			t.Fatalf("made %q, %v", token, err)
		}
		if found, ok := key.Session(token); !ok || found != session {
			t.Fatalf("%q names %q, not %q", token, found, session)
		}
		at := random.IntN(len(token))
		damaged := token[:at] + map[bool]string{true: "b", false: "a"}[token[at] == 'a'] + token[at+1:]
		_, accepted := key.Session(damaged)
		_, foreign := Key("another farm").Session(token)
		if accepted || foreign {
			t.Fatalf("%q: damaged is accepted: %v, on another farm: %v", token, accepted, foreign)
		}
	}
}

func FuzzSession(f *testing.F) {
	token, _ := key.Make("0123456789abcdef", 0)
	for _, seed := range []string{token, key.Mark() + strings.Repeat("Z", 18), key.Mark() + "-" + token[7:], ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if session, ok := key.Session(text); ok && (len(session) != 16 || text != token) {
			t.Fatalf("%q passes for a token of %q", text, session)
		}
	})
}
