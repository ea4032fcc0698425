package console

import (
	"errors"
	"net/netip"
	"strings"

	"honeyfarm/internal/config"
	"honeyfarm/internal/source"
	"honeyfarm/internal/store"
)

type sourcesPage struct {
	Items []store.Source `json:"items"`
	// Next is the offset of the next page, or 0.
	Next int `json:"next,omitempty"`
}

func (c *Console) sources(r *request) (any, error) {
	f := r.filter()
	order := []store.Order{store.Latest, store.MostAttacks, store.MostSevere}[r.choice("order", "latest", "attacks", "severity")]
	offset := int(r.number("offset"))
	if r.bad != nil {
		return nil, r.bad
	}
	found, err := c.store.Sources(r.Context(), store.SourceFilter{Since: f.Since, Network: f.Source, Order: order, Offset: offset, Limit: f.Limit + 1})
	if len(found) > f.Limit {
		return sourcesPage{found[:f.Limit], offset + f.Limit}, err
	}
	return sourcesPage{Items: found}, err
}

// network reads a source, or a network of them.
func (r *request) network(typed string) netip.Prefix {
	var network config.Network
	r.reject("source", network.UnmarshalText([]byte(typed)))
	return source.Widen(network.Prefix)
}

type sourcePage struct {
	Network  string                    `json:"network"`
	Sources  []store.Source            `json:"sources"`
	Sessions store.Page[store.Session] `json:"sessions"`
	Events   store.Page[store.Record]  `json:"events"`
}

func (c *Console) source(r *request) (any, error) {
	network := r.network(r.PathValue("source"))
	if r.bad != nil {
		return nil, r.bad
	}
	page, errs := sourcePage{Network: source.String(network)}, [3]error{}
	page.Sources, errs[0] = c.store.Sources(r.Context(), store.SourceFilter{Network: network, Limit: shortList})
	// With no source in the network, a search would go through everything to find nothing.
	if len(page.Sources) > 0 {
		page.Sessions, errs[1] = c.store.Sessions(r.Context(), store.Filter{Source: network, Limit: shortList})
		page.Events, errs[2] = c.maskedEvents(r.Context(), store.Filter{Source: network, Limit: 25})
	}
	return page, errors.Join(errs[:]...)
}

func (c *Console) erase(r *request) (any, error) {
	network := r.network(strings.TrimSpace(r.PostFormValue("source")))
	if r.bad != nil {
		return nil, r.bad
	}
	erased, err := c.farm.Erase(r.Context(), network, r.caller.String())
	return erased, declined(err)
}
