package console

import (
	"context"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"honeyfarm/internal/config"
	"honeyfarm/internal/event"
	"honeyfarm/internal/mask"
	"honeyfarm/internal/store"
)

// searchTime is how long a search goes on after the store has answered once.
const searchTime = 50 * time.Millisecond

var (
	cveID    = regexp.MustCompile(`(?i)^CVE-\d{4}-\d+$`)
	idPrefix = regexp.MustCompile(`(?i)^[0-9a-f]{6,16}$`)
)

// search sends whatever was typed into the search box to the page that it means.
func (c *Console) search(r *request) (any, error) {
	words := r.word("q")
	var network config.Network
	switch {
	case network.UnmarshalText([]byte(words)) == nil:
		return redirect("/sources/" + network.String()), nil
	case cveID.MatchString(words):
		return redirect("/events?cve=" + strings.ToUpper(words)), nil
	case idPrefix.MatchString(words):
		if session, err := c.store.Session(r.Context(), words); !errors.Is(err, store.ErrNotFound) {
			return redirect("/sessions/" + session.ID), err
		}
		if _, err := c.store.Event(r.Context(), words); !errors.Is(err, store.ErrNotFound) {
			return redirect("/events/" + words), err
		}
	}
	return redirect("/events?q=" + url.QueryEscape(words)), nil
}

func (c *Console) events(r *request) (any, error) {
	f := r.filter()
	if f.Text = r.word("q"); r.bad != nil {
		return nil, r.bad
	}
	return c.maskedEvents(r.Context(), f)
}

// maskedEvents finds events by what can be seen of them. A match inside a credential shows neither as a result
// nor as a next page, or else a viewer could guess a password letter by letter.
func (c *Console) maskedEvents(ctx context.Context, f store.Filter) (found store.Page[store.Record], err error) {
	found.Items = []store.Record{}
	deadline, wanted := time.Now().Add(searchTime), f.Limit
	for f.Limit++; ; f.Before, f.Limit = found.Next, maxPage {
		page, err := c.store.Events(ctx, f)
		if err != nil {
			return found, err
		}
		for _, record := range page.Items {
			if record.Event = mask.Event(record.Event); f.Text != "" && !shows(record.Event, f.Text) {
				continue
			}
			if len(found.Items) == wanted {
				found.Next = found.Items[wanted-1].Seq
				return found, nil
			}
			found.Items = append(found.Items, record)
		}
		if found.Next = page.Next; page.Next == 0 {
			return found, nil
		}
		if found.Partial = page.Partial || f.Limit == maxPage && time.Now().After(deadline); found.Partial {
			return found, nil
		}
	}
}

func shows(e *event.Event, words string) bool {
	words = strings.ToLower(words)
	return slices.ContainsFunc(fieldsOf(e), func(f field) bool {
		return strings.Contains(strings.ToLower(strings.Join(f.Values, "\n")), words)
	})
}

type eventPage struct {
	store.Record
	Revealed bool `json:"revealed"`
}

func (c *Console) event(r *request) (any, error) {
	record, err := c.store.Event(r.Context(), r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	revealed, err := c.reveals(r, "event "+record.Event.Event.ID)
	if !revealed {
		record.Event = mask.Event(record.Event)
	}
	return eventPage{record, revealed}, err
}

type auditPage = store.Page[store.AuditEntry]

func (c *Console) audit(r *request) (any, error) {
	before, limit := r.number("before"), r.limit()
	if r.bad != nil {
		return nil, r.bad
	}
	entries, err := c.store.AuditLog(r.Context(), before, limit+1)
	if len(entries) > limit {
		return auditPage{Items: entries[:limit], Next: entries[limit-1].Seq}, err
	}
	return auditPage{Items: entries}, err
}
