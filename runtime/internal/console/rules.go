package console

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"slices"

	"honeyfarm/internal/event"
	"honeyfarm/internal/learned"
	"honeyfarm/internal/mask"
	"honeyfarm/internal/payl"
	"honeyfarm/internal/signature"
	"honeyfarm/internal/store"
)

// faultActions are the events from which rules are learned.
var faultActions = []string{event.HeapOverflow, event.WorkerFaulted}

var decisions = map[string]learned.State{"approve": learned.Active, "pin": learned.Pinned, "revoke": learned.Revoked}

type rulesPage struct {
	// Items leave out the bodies, which can be large.
	Items []learned.Item `json:"items"`
	// Next is the offset of the next page, or 0.
	Next   int            `json:"next,omitempty"`
	Faults []store.Record `json:"faults"`
	Kinds  []string       `json:"kinds"`
}

func (c *Console) rules(r *request) (any, error) {
	offset, limit := int(r.number("offset")), r.limit()
	if r.bad != nil {
		return nil, r.bad
	}
	page, kinds := rulesPage{Items: []learned.Item{}, Faults: []store.Record{}}, map[string]bool{}
	for _, item := range c.farm.Rules() {
		// A model of ordinary traffic travels with the rules, but there is nothing to decide about it.
		if item.Kind == payl.Kind {
			continue
		}
		if kinds[item.Kind] = true; cmp.Or(r.word("kind"), item.Kind) == item.Kind {
			item.Body, item.Reason = nil, mask.Text(item.Reason)
			page.Items = append(page.Items, item)
		}
	}
	// What waits for an operator comes first.
	waits := map[learned.State]int{learned.Awaiting: -1}
	slices.SortFunc(page.Items, func(a, b learned.Item) int {
		return cmp.Or(waits[a.State]-waits[b.State], b.Created.Compare(a.Created), cmp.Compare(a.ID, b.ID))
	})
	if page.Kinds, page.Items = slices.Sorted(maps.Keys(kinds)), page.Items[min(offset, len(page.Items)):]; len(page.Items) > limit {
		page.Items, page.Next = page.Items[:limit], offset+limit
	}
	for _, action := range faultActions {
		faults, err := c.maskedEvents(r.Context(), store.Filter{Action: action, Limit: shortList})
		if err != nil {
			return nil, err
		}
		page.Faults = append(page.Faults, faults.Items...)
	}
	slices.SortFunc(page.Faults, func(a, b store.Record) int { return cmp.Compare(b.Seq, a.Seq) })
	return page, nil
}

func (c *Console) findRule(r *request) (learned.Item, error) {
	for _, item := range c.farm.Rules() {
		if item.Kind == r.PathValue("kind") && item.ID == r.PathValue("id") {
			return item, nil
		}
	}
	return learned.Item{}, refusal{http.StatusNotFound, "there is no such rule: it may have expired"}
}

func (c *Console) rule(r *request) (any, error) {
	item, err := c.findRule(r)
	if err != nil {
		return nil, err
	}
	item.Reason = mask.Text(item.Reason)
	body := generic(item.Body)
	// A signature's terms hold base64, which can be neither read nor masked.
	if decoded, err := signature.Decode(item.Body); item.Kind == signature.Kind && err == nil {
		for _, term := range decoded.Terms {
			for _, part := range term.Parts {
				name := term.Field + ": "
				copy(part.Text, mask.Text(name + string(part.Text))[len(name):])
			}
		}
		body = map[string]any{
			"pattern": decoded.String(), "cause": decoded.Cause, "site": decoded.Site, "replayed": decoded.Replayed,
			"doubt": string(decoded.Doubt), "export_only": decoded.ExportOnly(),
		}
	}
	item.Body, err = json.Marshal(maskStrings(body))
	return item, err
}

func maskStrings(value any) any {
	switch value := value.(type) {
	case string:
		return mask.Text(value)
	case []any:
		for i := range value {
			value[i] = maskStrings(value[i])
		}
	case map[string]any:
		for key := range value {
			value[key] = maskStrings(value[key])
		}
	}
	return value
}

func (c *Console) decide(r *request) (any, error) {
	state, known := decisions[r.PathValue("decision")]
	if !known {
		return nil, refusal{http.StatusNotFound, "a rule can be given approve, pin or revoke"}
	}
	item, err := c.findRule(r)
	if err != nil {
		return nil, err
	}
	return redirect(localPath(r.word("next"), "/rules")), declined(c.farm.Decide(item.Kind, item.ID, state, r.caller.String()))
}
