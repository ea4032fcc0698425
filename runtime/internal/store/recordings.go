package store

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"time"

	"honeyfarm/internal/event"
	"honeyfarm/internal/recording"
	"honeyfarm/internal/text"
)

// maxTimeline bounds the bytes of events, and again of traffic, that are read for one session.
const maxTimeline = 12 << 20

// Pending is a session of which a node may have more to give.
type Pending struct {
	Session string
	// Offset is how much of the node's recording has been fetched.
	Offset int64

	seq, events int64
}

// Pending lists a node's unfinished recordings, starting after a place that an earlier call returned.
func (s *Store) Pending(ctx context.Context, node string, after Pending, limit int) ([]Pending, error) {
	return all(ctx, s.readers, func(rows *sql.Rows, p *Pending) error { return rows.Scan(&p.Session, &p.Offset, &p.seq, &p.events) },
		`SELECT id, fetched, seq, pending FROM parts INDEXED BY parts_pending JOIN sessions ON seq = session
		WHERE node = ? AND pending AND session > ? ORDER BY session LIMIT ?`, node, after.seq, limit)
}

// Piece is what a node gave for a Pending session.
type Piece struct {
	Pending
	Summary recording.Summary
	Traffic []recording.Entry
	// Files are compressed, by the hash of their content.
	Files map[string][]byte
	// Next is the new offset.
	Next int64
	// Done says that the session has ended and all of it has been given, or that the node no longer has it.
	Done bool
}

// AddPieces stores parts of one node's recordings.
func (s *Store) AddPieces(node string, kind Kind, pieces []Piece) error {
	if err := s.makeRoom(node, kind); err != nil {
		return err
	}
	return s.change(func(c *change) {
		for _, piece := range pieces {
			c.addPiece(node, kind, piece)
		}
	})
}

func (c *change) addPiece(node string, kind Kind, p Piece) {
	var in, out, bytes int64
	if !c.get(`SELECT bytes_in, bytes_out FROM parts WHERE session = ? AND node = ? AND fetched = ?`, []any{p.seq, node, p.Offset}, &in, &out) {
		return
	}
	session := c.session(p.Session)
	if session == nil {
		return
	}
	put := func(moment time.Time, kind, name string, data []byte) {
		size := int64(len(data)) + rowCost
		c.exec(`INSERT INTO pieces VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)`, p.seq, node, moment.UnixMicro(), kind, text.Clip(name, 64), size, data)
		bytes += size
	}
	for hash, data := range p.Files {
		if len(data) > 0 && !c.get(`SELECT 1 FROM pieces WHERE session = ? AND kind = 'file' AND name = ?`, []any{p.seq, hash}, new(int)) {
			put(session.Last, "file", hash, data)
		}
	}
	// Only web nodes see traffic.
	if kind == WebNode && p.Summary.ID != "" {
		for _, entry := range p.Traffic {
			if (entry.Kind == recording.In || entry.Kind == recording.Out) && len(entry.Data) > 0 {
				put(entry.Time, entry.Kind, entry.Connection, entry.Data)
			}
		}
		session.BytesIn, session.BytesOut = session.BytesIn+p.Summary.BytesIn-in, session.BytesOut+p.Summary.BytesOut-out
		in, out, session.Deadline = p.Summary.BytesIn, p.Summary.BytesOut, later(session.Deadline, p.Summary.Deadline)
	}
	session.Truncated = session.Truncated || p.Summary.Truncated
	if p.Done && session.Ended.IsZero() && node == session.owner {
		session.Ended, session.EndReason = session.Last, cmp.Or(text.Clip(p.Summary.EndReason, 64), "unknown")
	}
	// An event that came meanwhile has raised pending, and keeps the part on the list.
	c.exec(`UPDATE parts SET fetched = ?, bytes_in = ?, bytes_out = ?, pending = iif(? AND pending = ?, 0, pending) WHERE session = ? AND node = ?`,
		p.Next, in, out, p.Done, p.events, p.seq, node)
	c.exec(`UPDATE nodes SET bytes = bytes + ? WHERE name = ?`, bytes, node)
}

// Timeline returns a session's traffic and events from all nodes, in order of time.
// Of a huge session it returns the start, and ends with a limit-reached event.
func (s *Store) Timeline(ctx context.Context, id string) ([]recording.Entry, error) {
	session, err := s.Session(ctx, id)
	if err != nil {
		return nil, err
	}
	entries, cut := []recording.Entry{}, false
	// Each kind of node has its own allowance, so that a decoy host cannot crowd out what web nodes saw.
	for _, query := range []string{
		`SELECT time, 'event', '', size, body FROM events WHERE session = ? AND NOT decoy_host`,
		`SELECT time, 'event', '', size, body FROM events WHERE session = ? AND decoy_host`,
		`SELECT time, kind, name, size, data FROM pieces WHERE session = ? AND kind != 'file'`,
	} {
		room := maxTimeline
		_, err := all(ctx, s.readers, func(rows *sql.Rows, _ *struct{}) error {
			var (
				entry  recording.Entry
				moment int64
				size   int
			)
			if err := rows.Scan(&moment, &entry.Kind, &entry.Connection, &size, &entry.Data); err != nil {
				return err
			}
			if room -= size; room < 0 {
				cut = true
				return rows.Close()
			}
			if entry.Time = time.UnixMicro(moment).UTC(); entry.Kind == recording.Event {
				if err := (decoded{&entry.Event}).Scan(string(entry.Data)); err != nil {
					return err
				}
				entry.Data = nil
			}
			entries = append(entries, entry)
			return nil
		}, query, session.Seq)
		if err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(entries, func(a, b recording.Entry) int { return a.Time.Compare(b.Time) })
	if cut {
		e := event.New(event.LimitReached)
		e.Timestamp, e.Event.Reason, e.Honeyfarm.Session = session.Last, "timeline", session.ID
		entries = append(entries, recording.Entry{Time: e.Timestamp, Kind: recording.Event, Event: e})
	}
	return entries, nil
}

// File returns a file that a session left, as the node compressed it. Bound what you unpack.
func (s *Store) File(ctx context.Context, id, sha256 string) ([]byte, error) {
	return only(all(ctx, s.readers, column[[]byte],
		`SELECT data FROM pieces WHERE session = (SELECT seq FROM sessions WHERE id = ?) AND kind = 'file' AND name = ?`, id, sha256))
}
