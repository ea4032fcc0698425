package signature

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"os/exec"
	"slices"
	"strings"
	"time"

	"honeyfarm/internal/wire"
)

// MaxRules keeps the terms of a filter within what workers take.
const MaxRules = 2048

// Rule is a signature as a filter or an export holds it.
type Rule struct {
	ID string
	Signature
	Blocks bool
	// Expires is zero for never.
	Expires time.Time
}

// Compiler turns rules into the workers' filter file. It keeps its last databases, for rules that change only in state.
type Compiler struct {
	// Program is libhoneyfarm's way to Hyperscan's compiler.
	Program string
	last    map[string]database
}

type database struct {
	patterns string
	bytes    []byte
}

// record is struct hf_signature.
type record struct {
	ID            [16]byte
	Expires       int64
	Blocks, Count uint32
	Terms         [maxTerms]uint32
}

// Filter returns the content of the filter file.
func (c *Compiler) Filter(ctx context.Context, rules []Rule, samplesASecond uint64) ([]byte, error) {
	var patterns []string
	numbers, uses := map[string]int{}, map[int]int{}
	records := make([]record, len(rules))
	headTerms := 0
	for _, inBody := range []bool{false, true} {
		headTerms = len(patterns)
		clear(numbers)
		for i, rule := range rules {
			for _, term := range rule.Terms {
				if (term.Field == Body) != inBody {
					continue
				}
				pattern := term.Pattern()
				if _, known := numbers[pattern]; !known {
					numbers[pattern], patterns = len(patterns), append(patterns, pattern)
				}
				uses[numbers[pattern]]++
				records[i].Terms[records[i].Count] = uint32(numbers[pattern])
				records[i].Count++
			}
		}
	}

	// Workers look at the rules only after a key term, which is a rule's rarest in the head, or any in a body.
	keys := map[int]int{}
	for i, rule := range rules {
		r := &records[i]
		copy(r.ID[:], rule.ID)
		if r.Expires = rule.Expires.Unix(); rule.Expires.IsZero() {
			r.Expires = math.MaxInt64
		}
		if rule.Blocks {
			r.Blocks = 1
		}
		inHead := slices.DeleteFunc(slices.Clone(r.Terms[:r.Count]), func(term uint32) bool { return int(term) >= headTerms })
		if len(inHead) > 0 {
			keys[int(slices.MinFunc(inHead, func(a, b uint32) int {
				return (uses[int(a)]-uses[int(b)])*maxRun + len(patterns[b]) - len(patterns[a])
			}))] = 1
		}
	}
	var head, body strings.Builder
	for term, pattern := range patterns {
		if term < headTerms {
			fmt.Fprintln(&head, term<<1|keys[term], pattern)
		} else {
			fmt.Fprintln(&body, term<<1|1, pattern)
		}
	}

	table, _ := binary.Append(nil, binary.LittleEndian, records)
	message := wire.New(wire.Sieve, wire.Field{Tag: wire.TagSignatures, Value: table}, wire.Number(wire.TagSampleRate, samplesASecond),
		wire.Number(wire.TagTerms, uint64(len(patterns))), wire.Number(wire.TagHeadTerms, uint64(headTerms)))
	for _, part := range []struct {
		tag            wire.Tag
		mode, patterns string
	}{{wire.TagHeadDatabase, "block", head.String()}, {wire.TagBodyDatabase, "stream", body.String()}} {
		compiled, err := c.compile(ctx, part.mode, part.patterns)
		if err != nil {
			return nil, err
		}
		message.Fields = append(message.Fields, wire.Field{Tag: part.tag, Value: compiled})
	}
	return message.Encode(), nil
}

// BadPattern says that Hyperscan has refused one term.
type BadPattern struct{ Pattern, Reason string }

func (e BadPattern) Error() string {
	return fmt.Sprintf("Hyperscan refuses %.200s: %s", e.Pattern, e.Reason)
}

func (c *Compiler) compile(ctx context.Context, mode, patterns string) ([]byte, error) {
	if patterns == "" {
		return nil, nil
	}
	if c.last[mode].patterns == patterns {
		return c.last[mode].bytes, nil
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	var complaint bytes.Buffer
	command := exec.CommandContext(ctx, c.Program, mode)
	command.Stdin, command.Stderr = strings.NewReader(patterns), &complaint
	compiled, err := command.Output()
	if err != nil {
		reason, pattern, _ := strings.Cut(strings.TrimSpace(complaint.String()), "\n")
		if pattern != "" {
			return nil, BadPattern{pattern, reason}
		}
		return nil, fmt.Errorf("run %s: %w: %s", c.Program, err, reason)
	}
	if c.last == nil {
		c.last = map[string]database{}
	}
	c.last[mode] = database{patterns, compiled}
	return compiled, nil
}
