package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"honeyfarm/internal/agent"
	"honeyfarm/internal/learned"
	"honeyfarm/internal/monitor"
	"honeyfarm/internal/pull"
	"honeyfarm/internal/text"
)

// call asks the monitor if this is one, or else the agent.
func (o *options) call(name string, in, out any) error {
	if o.fleetWide() {
		return monitor.Call(o.monitorPaths(), name, in, out)
	}
	return agent.Call(context.Background(), o.paths(), name, in, out)
}

func listLearned(o *options, kind string) (items []learned.Item, err error) {
	err = o.call(pull.Learned, kind, &items)
	return items, err
}

func tidy(word string) string { return strings.ToLower(strings.TrimSpace(word)) }

// learnedCommand makes the commands for the rules of one kind, or of all for "".
func learnedCommand(o *options, name, kind string) *cobra.Command {
	listed := kind
	command := &cobra.Command{
		Use:   name,
		Short: "List, approve, pin and revoke the rules that were learned from attacks",
		Long: "List the rules that were learned from attacks. On the monitor, hits are those of the whole farm.\n" +
			"A decision made on the monitor or on any web node reaches every web node.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			items, err := listLearned(o, tidy(listed))
			if err != nil {
				return err
			} else if o.json {
				return text.WriteJSON(command.OutOrStdout(), items)
			}
			return printLearned(command.OutOrStdout(), items)
		},
	}
	if kind == "" {
		command.Flags().StringVar(&listed, "kind", "", "list only rules of this `kind`")
	}
	command.AddCommand(
		decideCommand(o, kind, "approve", learned.Active, "Put a rule in force until it expires"),
		decideCommand(o, kind, "pin", learned.Pinned, "Put a rule in force for good"),
		decideCommand(o, kind, "revoke", learned.Revoked, "Take a rule out of force, and keep it from being learned again"),
	)
	return o.offerJSON(command)
}

func decideCommand(o *options, kind, verb string, state learned.State, short string) *cobra.Command {
	use, bound := verb+" KIND ID", []string{}
	if kind != "" {
		use, bound = verb+" ID", []string{kind}
	}
	return &cobra.Command{
		Use:   use,
		Short: short,
		Args: func(command *cobra.Command, args []string) error {
			if len(bound)+len(args) != 2 {
				return fmt.Errorf("write `%s %s`, as `%[1]s` lists it", command.Parent().CommandPath(), use)
			}
			return nil
		},
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) (words []cobra.Completion, _ cobra.ShellCompDirective) {
			items, _ := listLearned(o, kind)
			for _, item := range items {
				if given := slices.Concat(bound, args); len(given) == 0 {
					words = append(words, item.Kind)
				} else if len(given) == 1 && given[0] == item.Kind {
					words = append(words, item.ID)
				}
			}
			return slices.Compact(words), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(command *cobra.Command, args []string) error {
			args = slices.Concat(bound, args)
			decision := pull.Decision{Kind: tidy(args[0]), ID: tidy(args[1]), State: state, Who: operator()}
			var changed bool
			if err := o.call(pull.Decide, decision, &changed); err != nil {
				return err
			}
			_, err := fmt.Fprintf(command.OutOrStdout(), "%s %s %s %s.\n", decision.Kind, decision.ID, map[bool]string{true: "is now", false: "was already"}[changed], state)
			return err
		},
	}
}

func printLearned(out io.Writer, items []learned.Item) error {
	if len(items) == 0 {
		_, err := fmt.Fprintln(out, "No learned rules.")
		return err
	}
	t := newTable(out)
	t.row("KIND", "ID", "STATE", "EXPIRES (UTC)", "FROM", "HITS", "REASON")
	for _, item := range items {
		expires := "never"
		if !item.Expires.IsZero() && item.State != learned.Pinned && item.State != learned.Revoked {
			expires = item.Expires.UTC().Format(time.DateTime)
		}
		t.row(item.Kind, item.ID, string(item.State), expires, item.Origin, describeHits(item.Hits), item.Reason)
	}
	return t.Flush()
}

func describeHits(counters map[string]uint64) string {
	var hits []string
	for _, name := range slices.Sorted(maps.Keys(counters)) {
		hits = append(hits, fmt.Sprint(counters[name], " ", name))
	}
	return cmp.Or(strings.Join(hits, ", "), "0")
}
