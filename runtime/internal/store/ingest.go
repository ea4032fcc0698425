package store

import (
	"cmp"
	"database/sql"
	"net/netip"
	"slices"
	"strconv"
	"time"

	"honeyfarm/internal/event"
	"honeyfarm/internal/recording"
	"honeyfarm/internal/severity"
	"honeyfarm/internal/text"
)

const (
	// rowCost is about what a row and its index entries take beside its data.
	rowCost = 160
	// sessionCost is the same for a session with its source and its tags.
	sessionCost = 1024
	// MaxEvent bounds an event's JSON. The longest that an agent writes is a command of 32 KiB, all of it escaped.
	MaxEvent = 256 << 10
	// maxListed bounds the CVEs and nodes that a session or a source names.
	maxListed = 64
)

// Batch is a run of one node's events.
type Batch struct {
	Node   string
	Kind   Kind
	events []admitted
	// Cursor is the node's mark for the end of the batch. It is stored with the events, or not at all.
	Cursor string
	// Rejected counts lines that were no events, or none that the node may report.
	Rejected int
	// Gap says that the node's log dropped events before they were fetched.
	Gap bool
}

// admitted is an event that its node may report, and its JSON.
type admitted struct {
	*event.Event
	body []byte
}

// Add checks and encodes events, which needs no database, and so can go on while another batch is being stored.
func (b *Batch) Add(events ...*event.Event) {
	for _, e := range events {
		if !admit(e, b.Node, b.Kind, time.Now()) {
			b.Rejected++
		} else if body, err := text.JSON(e); err != nil || len(body) > MaxEvent {
			b.Rejected++
		} else {
			b.events = append(b.events, admitted{e, body})
		}
	}
}

// Ingest stores a batch whole or not at all. It passes over events that it has, and counts those that the node may not report.
func (s *Store) Ingest(batch Batch) error {
	if err := s.makeRoom(batch.Node, batch.Kind); err != nil {
		return err
	}
	return s.change(func(c *change) {
		var stored, bytes int
		known := c.load(batch.Node, batch.events)
		for _, e := range batch.events {
			if id := number(e.Event.Event.ID); known[id] {
				continue
			} else if size, allowed := c.add(e.Event, e.body, batch.Kind, s.Rate); allowed {
				known[id], stored, bytes = true, stored+1, bytes+size
			} else {
				batch.Rejected++
			}
		}
		c.exec(`INSERT INTO nodes (name, cursor, events, rejected, gaps, bytes) VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE
			SET cursor = ?2, events = events + ?3, rejected = rejected + ?4, gaps = gaps + ?5, bytes = bytes + ?6`,
			batch.Node, batch.Cursor, stored, batch.Rejected, batch.Gap, bytes)
	})
}

// number is an id as the index holds it.
func number(id string) int64 {
	value, _ := strconv.ParseUint(id, 16, 64)
	return int64(value)
}

// add stores an event, and returns the space that it takes.
func (c *change) add(e *event.Event, body []byte, kind Kind, rate func(*event.Event) severity.Level) (size int, allowed bool) {
	id, node := number(e.Event.ID), e.Host.Name
	var (
		session               *Session
		sessionSeq, sourceSeq sql.NullInt64
		level, before         severity.Level
		from                  *Source
	)
	if e.Honeyfarm.Session != "" {
		if session = c.sessionOf(e); session == nil {
			return 0, false
		}
		sessionSeq, before = sql.NullInt64{Int64: session.Seq, Valid: true}, session.Severity
		// Where a web node has spoken, a decoy host has no say in who the attacker is, or whether it is a test.
		if kind == DecoyHost && session.Attacks > 0 {
			e.Honeyfarm.SelfTest = session.SelfTest
			if !session.covers(e.Source.IP) {
				e.Source = event.Endpoint{IP: session.network().Addr().String()}
			}
			body, _ = text.JSON(e)
		}
	}
	if !e.Honeyfarm.SelfTest {
		level = min(max(rate(e), severity.Info), severity.Critical)
	}
	if address, err := netip.ParseAddr(e.Source.IP); err == nil {
		from = c.source(address)
		sourceSeq = sql.NullInt64{Int64: from.seq, Valid: true}
		from.note(e, level, session)
	}
	if session != nil {
		if e.Event.Action != event.HoneytokenUsed {
			if !slices.Contains(session.Nodes, node) {
				size += sessionCost
			}
			if session.parts[node]++; session.parts[node] == 1 {
				c.exec(`INSERT INTO parts (session, node, pending) VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET pending = pending + 1`, session.Seq, node)
			}
		}
		session.note(e, level, from)
	}
	size += len(body) + rowCost
	seq := c.next("events")
	c.exec(`INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`, seq, id, node, e.Timestamp.UnixMicro(), e.Event.Action,
		e.Vulnerability.ID, sourceSeq, sessionSeq, int64(level), int64(before), e.Honeyfarm.SelfTest, kind == DecoyHost, size, string(body))
	c.tag("events", seq, e.Timestamp, e.Timestamp, "", "node "+node, "action "+e.Event.Action)
	c.tag("events", seq, e.Timestamp, e.Timestamp, severityTags[:level]...)
	if cve := e.Vulnerability.ID; cve != "" && (kind != DecoyHost || slices.Contains(session.CVEs, cve)) {
		c.tag("events", seq, e.Timestamp, e.Timestamp, "cve "+cve)
	}
	if kind == WebNode && e.Event.Kind == "alert" {
		c.count(e, level)
	}
	return size, true
}

// sessionOf returns the event's session, which it starts if need be, or nil if that is not the sender's to speak of.
// A session belongs to the machine that has its decoy.
func (c *change) sessionOf(e *event.Event) *Session {
	s := c.session(e.Honeyfarm.Session)
	if s == nil {
		s = &Session{Seq: c.next("sessions"), Nodes: []string{}}
		s.Summary = recording.Summary{Version: recording.Version, ID: e.Honeyfarm.Session, Started: e.Timestamp, CVEs: []string{}}
		c.sessions[s.ID] = s
	}
	if s.parts == nil {
		s.parts = map[string]int{}
	}
	// A honeytoken turns up on any web node.
	if e.Event.Action == event.HoneytokenUsed {
		return s
	}
	owner := cmp.Or(e.Honeyfarm.DecoyHost, e.Host.Name)
	if s.owner == "" {
		if s.owner, s.Placement = owner, e.Honeyfarm.Placement; s.Placement == "remote" {
			s.DecoyHost = owner
		}
	}
	if s.owner != owner && e.Honeyfarm.Placement != "" {
		return nil
	}
	return s
}

func listed(list []string, item string) []string {
	if item == "" || len(list) >= maxListed || slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
