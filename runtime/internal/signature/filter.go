package signature

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os/exec"
	"slices"
	"strings"
	"time"

	"honeyfarm/internal/wire"
)

// MaxRules is how many signatures workers take.
const MaxRules = 2048

// CompilerProgram is libhoneyfarm's way to Hyperscan's compiler.
const CompilerProgram = "/usr/libexec/honeyfarm/compile"

// Rule is a signature as a filter or an export holds it.
type Rule struct {
	ID string
	Signature
	Blocks bool
	// Expires is zero for never.
	Expires time.Time
}

// Compiler turns rules into the workers' filter file. Hyperscan takes minutes over a thousand long repeats in
// one database, so each signature has its own, which is made once. Only a database of plain texts is of them all.
type Compiler struct {
	Program string
	// databases holds what the program made of each order. It is empty for one that Hyperscan refused.
	databases map[string][]byte
}

// record is struct hf_signature.
type record struct {
	ID                 [16]byte
	Expires            int64
	Blocks             uint32
	HeadTerms, BodyKey uint16
	Head, Body         extent
}

type extent struct{ Start, Size uint32 }

func order(mode string, patterns []string) string {
	if len(patterns) == 0 {
		return ""
	}
	return mode + "\n" + strings.Join(patterns, "\n") + "\n\n"
}

func (s Signature) patterns(inBody bool) (patterns []string) {
	for _, term := range s.Terms {
		if (term.Field == Body) == inBody {
			patterns = append(patterns, term.Pattern())
		}
	}
	return patterns
}

// texts returns some that each head which matches must have, in either case.
func (s Signature) texts() []string {
	texts := []string{"\n" + Method}
	for _, term := range s.Terms {
		if term.Field == Body {
			continue
		}
		text := "\n" + term.Field + ": "
		if term.Item {
			texts, text = append(texts, text), ""
		}
		for _, part := range term.Parts {
			if text += string(part.Text); part.Class != "" {
				texts, text = append(texts, text), ""
			}
		}
		if !term.Item {
			text += "\n"
		}
		texts = append(texts, text)
	}
	return texts
}

// keys returns the pattern of each rule's most telling text: one that few rules share, and that is not short.
func keys(rules []Rule) []string {
	uses := map[string]int{}
	for _, rule := range rules {
		for _, text := range rule.texts() {
			uses[text]++
		}
	}
	worth := func(text string) int {
		if telling := strings.Trim(text[strings.LastIndex(text, ": ")+1:], " /\n"); text == "\n"+Method || len(text) < 3 {
			return len(text) - 2*MaxRules*maxText
		} else if strings.HasPrefix(text, "\n:") {
			// Every request has the name of such a field.
			return len(telling) - uses[text]*16
		}
		return len(text) - uses[text]*16
	}
	patterns := make([]string, len(rules))
	for i, rule := range rules {
		patterns[i] = "(?i)" + escape(slices.MaxFunc(rule.texts(), func(a, b string) int { return worth(a) - worth(b) }))
	}
	return patterns
}

// bodyKeys returns, for each rule with a term for the body, the pattern of that term's longest text.
func bodyKeys(rules []Rule) (patterns []string) {
	for _, rule := range rules {
		if at := slices.IndexFunc(rule.Terms, func(t Term) bool { return t.Field == Body }); at >= 0 {
			longest := slices.MaxFunc(append([]Part{{}}, rule.Terms[at].Parts...), func(a, b Part) int { return len(a.Text) - len(b.Text) })
			patterns = append(patterns, "(?is)"+cmp.Or(escape(string(longest.Text)), "."))
		}
	}
	return patterns
}

// fields returns a line for each field that a rule has a term for. Workers scan no other header.
func fields(rules []Rule) string {
	var names strings.Builder
	for _, rule := range rules {
		for _, term := range rule.Terms {
			names.WriteString(term.Field + "\n")
		}
	}
	return names.String()
}

// Filter returns the content of the filter file. With an error it may still return one, without the rules that Hyperscan refused.
func (c *Compiler) Filter(ctx context.Context, rules []Rule, samplesASecond uint64) ([]byte, error) {
	orders := []string{order("block", keys(rules)), order("block", bodyKeys(rules))}
	for _, rule := range rules {
		orders = append(orders, order("block", rule.patterns(false)), order("stream", rule.patterns(true)))
	}
	complaint, err := c.compile(ctx, orders)
	if err != nil {
		return nil, err
	}
	var databases []byte
	placed := map[string]extent{}
	place := func(order string) extent {
		if _, known := placed[order]; !known {
			placed[order] = extent{uint32(len(databases)), uint32(len(c.databases[order]))}
			databases = append(databases, c.databases[order]...)
		}
		return placed[order]
	}
	records, bodies := make([]record, len(rules)), uint16(0)
	for i, rule := range rules {
		head, body := orders[2+2*i], orders[3+2*i]
		r := record{Expires: rule.Expires.Unix(), HeadTerms: uint16(len(rule.patterns(false))), Head: place(head), Body: place(body)}
		if r.BodyKey = bodies; body != "" {
			bodies++
		}
		if copy(r.ID[:], rule.ID); rule.Blocks {
			r.Blocks = 1
		}
		if head != "" && r.Head.Size == 0 || body != "" && r.Body.Size == 0 {
			r.Expires = 0
		} else if rule.Expires.IsZero() {
			r.Expires = math.MaxInt64
		}
		records[i] = r
	}
	table, _ := binary.Append(nil, binary.LittleEndian, records)
	return wire.New(wire.Sieve, wire.Number(wire.TagSampleRate, samplesASecond), wire.Field{Tag: wire.TagSignatures, Value: table},
		wire.Field{Tag: wire.TagKeys, Value: c.databases[orders[0]]}, wire.Field{Tag: wire.TagBodyKeys, Value: c.databases[orders[1]]},
		wire.Text(wire.TagFields, fields(rules)), wire.Field{Tag: wire.TagDatabases, Value: databases}).Encode(), complaint
}

// compile leaves the databases of these orders, and no others.
func (c *Compiler) compile(ctx context.Context, orders []string) (complaint, err error) {
	var missing []string
	kept := map[string][]byte{"": nil}
	for _, order := range orders {
		database, known := c.databases[order]
		if _, listed := kept[order]; !known && !listed {
			missing = append(missing, order)
		}
		kept[order] = database
	}
	if len(missing) > 0 {
		ctx, cancel := context.WithTimeout(ctx, time.Minute+time.Duration(len(missing))*time.Second)
		defer cancel()
		var said bytes.Buffer
		command := exec.CommandContext(ctx, c.Program)
		command.Stdin, command.Stderr = strings.NewReader(strings.Join(missing, "")), &said
		output, err := command.Output()
		if err != nil {
			return nil, fmt.Errorf("run %s: %w: %.500s", c.Program, err, &said)
		} else if said.Len() > 0 {
			complaint = fmt.Errorf("a signature is left out: %.500s", &said)
		}
		for _, order := range missing {
			if len(output) < 4 || len(output)-4 < int(binary.LittleEndian.Uint32(output)) {
				return nil, errors.New(c.Program + " wrote too little: upgrade libhoneyfarm0 and honeyfarm together")
			}
			end := 4 + int(binary.LittleEndian.Uint32(output))
			kept[order], output = bytes.Clone(output[4:end]), output[end:]
		}
	}
	c.databases = kept
	return complaint, nil
}
