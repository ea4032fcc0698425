// Package signature derives, matches and exports descriptions of the requests that make a server fault.
package signature

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"honeyfarm/internal/wire"
)

// Kind names signatures among the learned rules.
const Kind = "signature"

// Version is that of the stored form.
const Version = 1

const (
	maxTerms = 8
	maxParts = 64
	maxText  = 1024
	// maxRun is the longest repeat that Hyperscan takes.
	maxRun = 32767
)

// Doubt is why a signature may not block.
type Doubt string

// The doubts.
const (
	NotReproduced    Doubt = "not-reproduced"
	TooLittleTraffic Doubt = "too-little-traffic"
	MatchesOrdinary  Doubt = "matches-ordinary-traffic"
)

// Signature matches a request in which each of its terms matches a field.
type Signature struct {
	Version int `json:"version"`
	// Cause is crash, heap-guard, injected-code, or the id of a CVE.
	Cause string `json:"cause"`
	// Site is the file and the offset at which the server faulted.
	Site     string `json:"site,omitempty"`
	Replayed bool   `json:"replayed"`
	Doubt    Doubt  `json:"doubt,omitempty"`
	Terms    []Term `json:"terms"`
}

// Term matches a field whose whole value is its parts, one after the other.
type Term struct {
	Field string `json:"field"`
	// Item makes it one whole item of a value that & divides.
	Item  bool   `json:"item,omitempty"`
	Parts []Part `json:"parts"`
}

// Part is a text, or else a run of bytes of a class. A Max of 0 is no limit.
type Part struct {
	Text   []byte `json:"text,omitempty"`
	Class  Class  `json:"class,omitempty"`
	Except string `json:"except,omitempty"`
	Min    int    `json:"min,omitempty"`
	Max    int    `json:"max,omitempty"`
}

// anything is the part that any bytes match, or none.
var anything = Part{Class: Any}

func (p Part) isAnything() bool { return p.Class == Any && p.Except == "" && p.Min == 0 && p.Max == 0 }

// Class is a set of bytes. Each has all the bytes of those before it.
type Class string

// The classes.
const (
	Digit   Class = "digit"
	Word    Class = "word"
	Encoded Class = "encoded"
	Text    Class = "text"
	Any     Class = "any"
)

var classes = []Class{Digit, Word, Encoded, Text, Any}

// rank is the index of the narrowest class that has each byte.
var rank = func() (rank [256]int) {
	for b := range rank {
		switch {
		case b >= '0' && b <= '9':
		case b|0x20 >= 'a' && b|0x20 <= 'z' || strings.IndexByte("-_.", byte(b)) >= 0:
			rank[b] = 1
		case strings.IndexByte("%+/=~", byte(b)) >= 0:
			rank[b] = 2
		case b >= ' ' && b < 0x7f || b == '\t' || b == '\r' || b == '\n':
			rank[b] = 3
		default:
			rank[b] = 4
		}
	}
	return rank
}()

func rankOf(text string) (widest int) {
	for i := range len(text) {
		widest = max(widest, rank[text[i]])
	}
	return widest
}

func (c Class) rank() int { return slices.Index(classes, c) }

func (c Class) holds(text string) bool { return rankOf(text) <= c.rank() }

// ID names what a signature stands for, so that all nodes give it the same name.
func ID(subject any) string {
	encoded, _ := json.Marshal(subject)
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:8])
}

// ExportOnly reports whether the signature is of a honey-patched CVE: to block it here would end the deception.
func (s Signature) ExportOnly() bool { return wire.ValidCVE(s.Cause) }

// MayBlock reports whether the signature has passed every check.
func (s Signature) MayBlock() bool { return s.Replayed && s.Doubt == "" && !s.ExportOnly() }

// Decode reads and checks a signature, which may have come from another node.
func Decode(data []byte) (s Signature, err error) {
	if err := json.Unmarshal(data, &s); err != nil {
		return Signature{}, err
	}
	if s.Version != Version {
		return Signature{}, fmt.Errorf("the signature has version %d, not %d: upgrade honeyfarm on every node", s.Version, Version)
	}
	if !wire.ValidCVE(s.Cause) && !wire.ValidReason(s.Cause) {
		return Signature{}, fmt.Errorf("%.40q is no cause", s.Cause)
	}
	return s, check(s.Terms)
}

func check(terms []Term) error {
	if len(terms) == 0 || len(terms) > maxTerms {
		return fmt.Errorf("the signature has %d terms, not 1 to %d", len(terms), maxTerms)
	}
	for i, term := range terms {
		if term.Field == Body && i < len(terms)-1 {
			return errors.New("the term for the body is not the last")
		}
		if !validName(term.Field) || term.Field != strings.ToLower(term.Field) || len(term.Parts) > maxParts {
			return fmt.Errorf("the term for %.40q has a bad name or too many parts", term.Field)
		}
		least := 0
		for _, p := range term.Parts {
			isText := len(p.Text) > 0 && len(p.Text) <= maxText && p.Class == "" && p.Min == 0 &&
				(term.Field == Body || !slices.Contains(p.Text, '\n'))
			isRun := len(p.Text) == 0 && p.Class.rank() >= 0 && p.Min >= 0 && max(p.Min, p.Max) <= maxRun &&
				(p.Max == 0 || p.Max >= max(p.Min, 1)) && len(p.Except) <= 16 && !strings.ContainsAny(p.Except, "0123456789")
			if !isText && !isRun {
				return fmt.Errorf("the term for %s has a part that is neither a text nor a run", term.Field)
			}
			least += len(p.Text) + p.Min
		}
		if term.Field == Body && least == 0 {
			return errors.New("the term for the body matches an empty one")
		}
	}
	return nil
}

// String shows the terms as patterns.
func (s Signature) String() string {
	terms := make([]string, len(s.Terms))
	for i, term := range s.Terms {
		terms[i] = strings.TrimPrefix(term.Field, ":") + " ~ " + term.valuePattern("", "^", "$")
	}
	return strings.Join(terms, " and ")
}
