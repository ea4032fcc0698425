package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"honeyfarm/internal/learned"
	"honeyfarm/internal/learning"
	"honeyfarm/internal/signature"
	"honeyfarm/internal/text"
)

// listedSignature is a signature as the command shows it.
type listedSignature struct {
	ID       string            `json:"id"`
	State    learned.State     `json:"state"`
	Blocks   bool              `json:"blocks"`
	Pattern  string            `json:"pattern"`
	Reason   string            `json:"reason"`
	Origin   string            `json:"origin"`
	Revision int64             `json:"revision"`
	Created  time.Time         `json:"created"`
	Expires  time.Time         `json:"expires,omitzero"`
	Hits     map[string]uint64 `json:"hits"`
	signature.Signature
}

func listSignatures(o *options, complaints io.Writer) ([]listedSignature, error) {
	items, err := listLearned(o, signature.Kind)
	listed := []listedSignature{}
	for _, item := range items {
		rule, err := learning.RuleOf(item)
		if err != nil {
			fmt.Fprintf(complaints, "honeyfarm: left out: %+q\n", err)
			continue
		}
		listed = append(listed, listedSignature{item.ID, item.State, rule.Blocks, rule.String(), item.Reason, item.Origin, item.Revision,
			item.Created, rule.Expires, map[string]uint64{}, rule.Signature})
		maps.Copy(listed[len(listed)-1].Hits, item.Hits)
	}
	return listed, err
}

func signaturesCommand(o *options) *cobra.Command {
	command := learnedCommand(o, "signatures", signature.Kind)
	command.Short = "List, approve, pin, revoke and export the signatures that were learned from attacks"
	command.Long = "List the signatures that were learned from attacks. On the monitor, hits are those of the whole farm.\n" +
		"A signature with a doubt never blocks, whatever its state, and nor does one of a CVE."
	command.Example = "  honeyfarm signatures\n  honeyfarm signatures approve 5f1c0a9e77d0b2c4\n  honeyfarm signatures export suricata"
	command.RunE = func(command *cobra.Command, _ []string) error {
		listed, err := listSignatures(o, command.ErrOrStderr())
		if err != nil {
			return err
		} else if o.json {
			return text.WriteJSON(command.OutOrStdout(), listed)
		}
		return printSignatures(command.OutOrStdout(), listed)
	}
	command.AddCommand(exportSignaturesCommand(o))
	return command
}

func printSignatures(out io.Writer, listed []listedSignature) error {
	if len(listed) == 0 {
		_, err := fmt.Fprintln(out, "No signatures.")
		return err
	}
	t := newTable(out)
	t.row("SIGNATURE", "STATE", "EXPIRES (UTC)", "HITS", "REASON", "PATTERN")
	for _, s := range listed {
		state, expires := string(s.State), "never"
		if s.ExportOnly() && s.State != learned.Revoked {
			state = "export-only"
		}
		if !s.Expires.IsZero() && s.State != learned.Revoked {
			expires = s.Expires.UTC().Format(time.DateTime)
		}
		t.row(s.ID, state, expires, describeHits(s.Hits), s.Reason, readable(s.Terms))
	}
	return t.Flush()
}

// readable shows texts as they are, and runs in angle brackets.
func readable(terms []signature.Term) string {
	var shown []string
	for _, term := range terms {
		words := strings.TrimPrefix(term.Field, ":") + map[bool]string{true: " has ", false: ": "}[term.Item]
		for _, part := range term.Parts {
			unit := map[bool]string{true: " digits"}[part.Class == signature.Digit]
			switch {
			case part.Class == "":
				words += string(part.Text)
			case part.Min == 0 && part.Max == 0:
				words += "*"
			case part.Max == 0:
				words += fmt.Sprintf("<%d or more%s>", part.Min, unit)
			default:
				words += fmt.Sprintf("<%d to %d%s>", part.Min, part.Max, unit)
			}
		}
		shown = append(shown, words)
	}
	return strings.Join(shown, ", ")
}

func exportSignaturesCommand(o *options) *cobra.Command {
	formats, deny := slices.Sorted(maps.Keys(signature.Formats)), false
	command := &cobra.Command{
		Use:   "export " + strings.Join(formats, "|"),
		Short: "Print the signatures as rules for a system outside the farm",
		Long: "Print the signatures that have no doubt and are not revoked, those of CVEs among them.\n" +
			"ModSecurity's and Suricata's rules only log, unless you say --deny.",
		ValidArgs: formats,
		RunE: func(command *cobra.Command, args []string) error {
			write := signature.Formats[tidy(strings.Join(args, " "))]
			if write == nil {
				return fmt.Errorf("name one format: %s", strings.Join(formats, ", "))
			}
			listed, err := listSignatures(o, command.ErrOrStderr())
			if err != nil {
				return err
			}
			var rules []signature.Rule
			for _, s := range listed {
				if s.Doubt == "" && s.State != learned.Revoked && s.Hits["ordinary"] == 0 {
					rules = append(rules, signature.Rule{ID: s.ID, Signature: s.Signature, Blocks: deny})
				}
			}
			var out strings.Builder
			write(&out, rules)
			_, err = io.WriteString(command.OutOrStdout(), out.String())
			return err
		},
	}
	command.Flags().BoolVar(&deny, "deny", false, "make the rules refuse the requests that they match")
	return command
}
