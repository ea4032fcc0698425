package store

import (
	"cmp"
	"context"
	"database/sql"
)

// removal deletes rows, and keeps the nodes' accounts and the list of sources true.
type removal struct {
	*change
	Erased
	evicting bool
	freed    int64
	byNode   map[string]struct{ events, bytes int64 }
	orphans  map[int64]bool // sources that may have nothing left
}

func (c *change) removal(evicting bool) *removal {
	return &removal{change: c, evicting: evicting, byNode: map[string]struct{ events, bytes int64 }{}, orphans: map[int64]bool{}}
}

func (r *removal) events(condition string, args ...any) {
	r.remove(`DELETE FROM events WHERE `+condition+` RETURNING node, size, 1, source`, args)
}

func (r *removal) pieces(condition string, args ...any) {
	r.remove(`DELETE FROM pieces WHERE `+condition+` RETURNING node, size, 0, NULL`, args)
}

func (r *removal) session(seq int64) {
	r.events(`session = ?`, seq)
	r.pieces(`session = ?`, seq)
	r.exec(`DELETE FROM parts WHERE session = ?`, seq)
	r.remove(`DELETE FROM sessions WHERE seq = ? RETURNING '', 0, 0, source`, []any{seq})
	r.Sessions++
}

func (r *removal) remove(query string, args []any) {
	statement := r.prepared(query)
	if r.err != nil {
		return
	}
	rows, err := statement.QueryContext(context.Background(), args...)
	if r.err = err; err != nil {
		return
	}
	defer rows.Close()
	for r.err == nil && rows.Next() {
		var (
			node         string
			size, events int64
			source       sql.NullInt64
		)
		r.err = rows.Scan(&node, &size, &events, &source)
		account := r.byNode[node]
		account.events, account.bytes = account.events+events, account.bytes+size
		r.byNode[node], r.orphans[source.Int64] = account, true
		r.Events, r.freed = r.Events+events, r.freed+size
	}
	r.err = cmp.Or(r.err, rows.Err())
}

func (r *removal) finish() {
	for node, account := range r.byNode {
		r.exec(`UPDATE nodes SET bytes = bytes - ?, evicted = evicted + ? * ? WHERE name = ?`, account.bytes, account.events, r.evicting, node)
	}
	for seq := range r.orphans {
		r.exec(`DELETE FROM sources WHERE seq = ?1 AND NOT EXISTS (SELECT 1 FROM events WHERE source = ?1)
			AND NOT EXISTS (SELECT 1 FROM sessions WHERE source = ?1)`, seq)
	}
}
