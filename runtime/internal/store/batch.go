package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"errors"
	"net/netip"
	"strings"
	"time"

	"honeyfarm/internal/source"
)

// A block is 2^blockBits rows in a row.
const blockBits = 11

// change is one transaction's work on sessions, sources and rollups, each of which it writes only once.
// After the first error it does nothing more.
type change struct {
	tx         *sql.Tx
	err        error
	statements map[string]*sql.Stmt
	last       map[string]int64 // the highest sequence number, by table
	sessions   map[string]*Session
	sources    map[netip.Prefix]*Source
	blocks     map[tagged]span
	counts     map[counted]int64
	// loaded says that all stored sessions and sources that will be asked for are in the maps.
	loaded bool
}

type tagged struct {
	tag   string
	block int64
}

type span struct{ oldest, newest int64 }

func (s *Store) change(work func(*change)) error {
	return s.Write(func(tx *sql.Tx) error {
		c := &change{
			tx: tx, statements: map[string]*sql.Stmt{}, last: map[string]int64{}, sessions: map[string]*Session{},
			sources: map[netip.Prefix]*Source{}, blocks: map[tagged]span{}, counts: map[counted]int64{},
		}
		work(c)
		c.flush()
		return c.err
	})
}

func (c *change) prepared(query string) *sql.Stmt {
	if c.statements[query] == nil && c.err == nil {
		c.statements[query], c.err = c.tx.Prepare(query)
	}
	return c.statements[query]
}

func (c *change) exec(query string, args ...any) {
	if statement := c.prepared(query); c.err == nil {
		_, c.err = statement.Exec(args...)
	}
}

// get scans a query's first row, and reports whether there is one.
func (c *change) get(query string, args []any, into ...any) bool {
	statement := c.prepared(query)
	if c.err != nil {
		return false
	}
	err := statement.QueryRow(args...).Scan(into...)
	if !errors.Is(err, sql.ErrNoRows) {
		c.err = err
	}
	return err == nil
}

func (c *change) encode(value any) string {
	data, err := json.Marshal(value)
	c.err = errors.Join(c.err, err)
	return string(data)
}

// next gives out a table's next sequence number.
func (c *change) next(table string) int64 {
	last, known := c.last[table]
	if !known {
		c.get(`SELECT seq FROM sequences WHERE name = ?`, []any{table}, &last)
	}
	c.last[table] = last + 1
	return last + 1
}

// session returns the stored session, or nil.
func (c *change) session(id string) *Session {
	if c.sessions[id] == nil {
		s := &Session{}
		if c.loaded || !c.get(`SELECT owner, source, body FROM sessions WHERE id = ?`, []any{id}, &s.owner, &s.source, decoded{s}) {
			return nil
		}
		c.sessions[id] = s
	}
	return c.sessions[id]
}

// source returns the source of an address, which it makes if load has not found it.
func (c *change) source(address netip.Addr) *Source {
	prefix := source.Of(address)
	if c.sources[prefix] == nil {
		c.sources[prefix] = &Source{Address: source.String(prefix), CVEs: []string{}, seq: c.next("sources")}
	}
	return c.sources[prefix]
}

// load reads the sessions and sources of some events in a few queries, and returns the ids of those that the node has told before.
func (c *change) load(node string, events []admitted) map[int64]bool {
	var (
		ids                 []int64
		sessions, addresses []string
	)
	for _, e := range events {
		ids = append(ids, number(e.Event.Event.ID))
		if id := e.Honeyfarm.Session; id != "" {
			sessions = append(sessions, id)
		}
		if address, err := netip.ParseAddr(e.Source.IP); err == nil {
			addresses = append(addresses, hex.EncodeToString(addressKey(source.Of(address).Addr())))
		}
	}
	known := map[int64]bool{}
	for _, id := range c.numbers(`SELECT id FROM events WHERE id IN (SELECT value FROM json_each(?)) AND node = ?`, c.encode(ids), node) {
		known[id] = true
	}
	_, err := all(context.Background(), c.tx, func(rows *sql.Rows, _ *struct{}) error {
		s := &Session{}
		err := rows.Scan(&s.owner, &s.source, decoded{s})
		if c.sessions[s.ID] = s; s.Source != "" {
			addresses = append(addresses, hex.EncodeToString(addressKey(s.network().Addr())))
		}
		return err
	}, `SELECT owner, source, body FROM sessions WHERE id IN (SELECT value FROM json_each(?))`, c.encode(sessions))
	c.err = cmp.Or(c.err, err)
	sources, err := all(context.Background(), c.tx, scanSource, `SELECT * FROM sources WHERE address IN (SELECT unhex(value) FROM json_each(?))`, c.encode(addresses))
	for i := range sources {
		c.sources[sources[i].network] = &sources[i]
	}
	c.err, c.loaded = cmp.Or(c.err, err), true
	return known
}

// addressKey sorts as addresses do, with all of IPv4 first.
func addressKey(address netip.Addr) []byte {
	return append([]byte{byte(address.BitLen())}, address.AsSlice()...)
}

func (c *change) tag(table string, seq int64, from, to time.Time, tags ...string) {
	for _, tag := range tags {
		key := tagged{table + " " + tag, seq >> blockBits}
		known, seen := c.blocks[key]
		if !seen {
			known.oldest = from.UnixMicro()
		}
		c.blocks[key] = span{min(known.oldest, from.UnixMicro()), max(known.newest, to.UnixMicro())}
	}
}

func (c *change) flush() {
	for table, last := range c.last {
		c.exec(`REPLACE INTO sequences VALUES (?, ?)`, table, last)
	}
	for _, s := range c.sessions {
		c.exec(`INSERT INTO sessions VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11) ON CONFLICT (seq) DO UPDATE
			SET owner = ?3, source = ?4, started = ?5, last = ?6, live = ?7, held = ?8, severity = ?9, self_test = ?10, body = ?11`,
			s.Seq, s.ID, s.owner, s.source, s.Started.UnixMicro(), s.Last.UnixMicro(), s.Live(), s.Hold != "", int64(s.Severity), s.SelfTest, c.encode(s))
		c.tag("sessions", s.Seq, s.Started, s.Last, s.tags()...)
	}
	for prefix, s := range c.sources {
		c.exec(`INSERT INTO sources VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT (seq) DO UPDATE
			SET first = ?3, last = ?4, attacks = ?5, sessions = ?6, severity = ?7, cves = ?8`,
			s.seq, addressKey(prefix.Addr()), s.First.UnixMicro(), s.Last.UnixMicro(), s.Attacks, s.Sessions, int64(s.Severity), strings.Join(s.CVEs, " "))
	}
	for key, span := range c.blocks {
		c.exec(`INSERT INTO blocks VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET oldest = min(oldest, ?3), newest = max(newest, ?4)`,
			key.tag, key.block, span.oldest, span.newest)
	}
	for key, count := range c.counts {
		c.exec(`INSERT INTO counts VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET count = count + ?5`,
			string(key.by), key.grain, key.bucket, key.key, count)
	}
}
