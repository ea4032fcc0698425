package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"honeyfarm/internal/severity"
	"honeyfarm/internal/source"
)

// ErrFull says that nothing more is stored for now. The events wait on their node.
var ErrFull = errors.New("the store is full of sessions on hold: release some, or raise its size")

// atOnce bounds the sessions, or events outside any, that one transaction removes.
const atOnce = 200

// Limits bounds what is kept.
type Limits struct {
	Age  time.Duration
	Size int64
	// DecoyHostSize is what each decoy host's data may take.
	DecoyHostSize int64
}

// DefaultLimits are those of a new Store.
var DefaultLimits = Limits{Age: 90 * 24 * time.Hour, Size: 4 << 30, DecoyHostSize: 1 << 30}

// Usage is the space in use, which the file may exceed: SQLite reuses what it frees.
type Usage struct {
	Bytes int64 `json:"bytes"`
	Limit int64 `json:"limit"`
	// Evicted counts the events that made room before their time.
	Evicted int64 `json:"evicted"`
}

// Usage returns the space in use.
func (s *Store) Usage(ctx context.Context) (Usage, error) {
	usage := Usage{Limit: s.Limits.Size}
	err := s.readers.QueryRowContext(ctx, `SELECT (page_count - freelist_count) * page_size, (SELECT coalesce(sum(evicted), 0) FROM nodes)
		FROM pragma_page_count, pragma_freelist_count, pragma_page_size`).Scan(&usage.Bytes, &usage.Evicted)
	return usage, err
}

// makeRoom runs before each write of a node's data. A decoy host past its share pays with its own data alone.
func (s *Store) makeRoom(node string, kind Kind) error {
	for kind == DecoyHost {
		var bytes int64
		if err := s.readers.QueryRow(`SELECT coalesce(max(bytes), 0) FROM nodes WHERE name = ?`, node).Scan(&bytes); err != nil {
			return err
		} else if bytes < s.Limits.DecoyHostSize {
			break
		} else if err := s.change(func(c *change) { c.evictFrom(node, s.Limits.DecoyHostSize/64) }); err != nil {
			return err
		}
	}
	for {
		if usage, err := s.Usage(context.Background()); err != nil || usage.Bytes < s.Limits.Size {
			return err
		} else if err := s.change(func(c *change) { c.evict(s.Limits.Size / 64) }); err != nil {
			return err
		}
	}
}

func (c *change) numbers(query string, args ...any) (numbers []int64) {
	if c.err == nil {
		numbers, c.err = all(context.Background(), c.tx, column[int64], query, args...)
	}
	return numbers
}

// evict frees up to about so many bytes: the oldest of the lowest severity there is.
func (c *change) evict(bytes int64) {
	for level := range int64(severity.Critical) + 1 {
		type victim struct {
			session   bool
			seq, time int64
		}
		victims, err := all(context.Background(), c.tx, func(rows *sql.Rows, v *victim) error { return rows.Scan(&v.session, &v.seq, &v.time) },
			`SELECT * FROM (SELECT 1, seq, started FROM sessions WHERE severity = ?1 AND NOT held ORDER BY seq LIMIT ?2) UNION ALL
			SELECT * FROM (SELECT 0, seq, time FROM events WHERE session IS NULL AND severity = ?1 ORDER BY seq LIMIT ?2) ORDER BY 3 LIMIT ?2`, level, atOnce)
		if c.err = err; err == nil && len(victims) == 0 {
			continue
		}
		r := c.removal(true)
		for _, victim := range victims {
			if r.freed >= bytes {
				break
			} else if victim.session {
				r.session(victim.seq)
			} else {
				r.events(`seq = ?`, victim.seq)
			}
		}
		r.finish()
		return
	}
	c.err = ErrFull
}

// evictFrom is evict for a decoy host's own data. What web nodes saw of its sessions stays.
func (c *change) evictFrom(node string, bytes int64) {
	for level := range int64(severity.Critical) + 1 {
		victims := c.numbers(`SELECT seq FROM sessions WHERE severity = ? AND NOT held
			AND EXISTS (SELECT 1 FROM parts WHERE session = seq AND node = ?) ORDER BY seq LIMIT ?`, level, node, atOnce)
		if c.err == nil && len(victims) == 0 {
			continue
		}
		r := c.removal(true)
		for _, seq := range victims {
			var id string
			if r.freed >= bytes {
				break
			} else if !c.get(`SELECT id FROM sessions WHERE seq = ?1 AND EXISTS (SELECT 1 FROM events WHERE session = ?1 AND node != ?2)`, []any{seq, node}, &id) {
				r.session(seq)
			} else if session := c.session(id); session != nil {
				session.Truncated = true
				r.events(`session = ? AND node = ?`, seq, node)
				r.pieces(`session = ? AND node = ?`, seq, node)
				c.exec(`DELETE FROM parts WHERE session = ? AND node = ?`, seq, node)
			}
		}
		r.finish()
		return
	}
	c.err = ErrFull
}

// Expire removes what is older than the limit, but for sessions on hold.
func (s *Store) Expire(now time.Time) error {
	cutoff := now.Add(-s.Limits.Age).UnixMicro()
	const old = ` WHERE seq IN (SELECT t.seq FROM blocks CROSS JOIN %[1]s t ON t.seq >= block << ?1 AND t.seq < (block + 1) << ?1
		WHERE tag = '%[1]s ' AND oldest < ?2 AND %[2]s LIMIT ?3)`
	for removed := true; removed; {
		err := s.change(func(c *change) {
			r := c.removal(false)
			for _, seq := range c.numbers(`SELECT seq FROM sessions`+fmt.Sprintf(old, "sessions", "last < ?2 AND NOT held"), blockBits, cutoff, atOnce) {
				r.session(seq)
			}
			for _, seq := range c.numbers(`SELECT seq FROM events`+fmt.Sprintf(old, "events", "time < ?2 AND +session IS NULL"), blockBits, cutoff, 10*atOnce) {
				r.events(`seq = ?`, seq)
			}
			r.finish()
			removed = r.Events+r.Sessions > 0
		})
		if err != nil {
			return err
		}
	}
	return s.change(func(c *change) {
		c.exec(`DELETE FROM counts WHERE bucket < iif(grain = 60, ?, ?)`, now.Add(-minutesKept).Unix(), cutoff/1e6-3600)
		for _, table := range []string{"events", "sessions"} {
			c.exec(fmt.Sprintf(`DELETE FROM blocks WHERE tag LIKE '%[1]s %%'
				AND NOT EXISTS (SELECT 1 FROM %[1]s WHERE seq >= block << ?1 AND seq < (block + 1) << ?1)`, table), blockBits)
		}
	})
}

// Erased counts what was removed, and the sessions that stay because they are on hold.
type Erased struct {
	Events   int64 `json:"events"`
	Sessions int64 `json:"sessions"`
	Held     int64 `json:"held"`
}

// Erase removes all that came from a network, but for sessions on hold, and overwrites it in the file.
func (s *Store) Erase(network netip.Prefix, who string) (erased Erased, err error) {
	if !network.IsValid() {
		return erased, errors.New("name the address or network to erase")
	}
	first, last := addressRange(network)
	const from = `source IN (SELECT seq FROM sources WHERE address BETWEEN ? AND ?)`
	err = s.change(func(c *change) {
		r := c.removal(false)
		for _, seq := range c.numbers(`SELECT seq FROM sessions WHERE NOT held AND `+from, first, last) {
			r.session(seq)
		}
		r.events(from+` AND NOT EXISTS (SELECT 1 FROM sessions WHERE sessions.seq = session AND held)`, first, last)
		r.finish()
		c.get(`SELECT count(*) FROM sessions WHERE `+from, []any{first, last}, &r.Held)
		c.audit(who, "erase", source.String(network))
		erased = r.Erased
	})
	if err == nil {
		_, err = s.writer.Exec(`PRAGMA wal_checkpoint(truncate)`)
	}
	return erased, err
}
