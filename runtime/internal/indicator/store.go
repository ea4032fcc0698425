package indicator

import (
	"context"
	"fmt"
	"slices"
	"time"

	"honeyfarm/internal/event"
	"honeyfarm/internal/severity"
	"honeyfarm/internal/store"
)

// Collect returns the indicators of these kinds from the attacks since a moment.
func Collect(ctx context.Context, from *store.Store, rules severity.Rules, since time.Time, kinds []Kind) ([]*Indicator, error) {
	c := newCollector(rules)
	search := func(action string, take func(*event.Event)) error {
		for filter := (store.Filter{Since: since, Action: action, Limit: 1000}); ; {
			page, err := from.Events(ctx, filter)
			for _, record := range page.Items {
				take(record.Event)
			}
			if max(len(c.found), len(c.vouched)) > Max {
				return fmt.Errorf("there are more than %d indicators or sessions in that time: ask for a shorter one", Max)
			}
			if filter.Before = page.Next; err != nil || page.Next == 0 {
				return err
			}
		}
	}
	err := search(event.Diverted, c.attack)
	if slices.ContainsFunc(kinds, func(kind Kind) bool { return kind != Source }) {
		for _, action := range []string{event.FileLeft, event.ConnectionAttempted, event.NameLookedUp} {
			if err == nil {
				err = search(action, c.deed)
			}
		}
	}
	return c.list(kinds), err
}
