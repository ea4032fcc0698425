package store

import (
	"context"
	"database/sql"
	"net/netip"
	"strings"
	"time"

	"honeyfarm/internal/config"
	"honeyfarm/internal/event"
	"honeyfarm/internal/recording"
	"honeyfarm/internal/severity"
	"honeyfarm/internal/text"
)

// Session is a session as the whole farm saw it.
type Session struct {
	recording.Summary
	Seq      int64          `json:"seq"`
	Nodes    []string       `json:"nodes"`
	Last     time.Time      `json:"last"`
	Severity severity.Level `json:"severity"`
	// Connections counts the attempts to reach out of the decoy.
	Connections int  `json:"connections"`
	Files       int  `json:"files"`
	Honeytokens int  `json:"honeytokens"`
	SelfTest    bool `json:"self_test,omitempty"`
	// Hold is why the session must be kept.
	Hold string `json:"hold,omitempty"`

	owner  string
	source sql.NullInt64
	parts  map[string]int // this transaction's events, by node
}

// Live reports whether the session has begun, and no end has been heard of.
func (s Session) Live() bool { return s.Ended.IsZero() && len(s.Nodes) > 0 }

func (s *Session) network() netip.Prefix {
	var network config.Network
	network.UnmarshalText([]byte(s.Source))
	return network.Prefix
}

func (s *Session) covers(ip string) bool {
	address, _ := netip.ParseAddr(ip)
	return s.Source == "" || s.network().Contains(address)
}

func (s *Session) note(e *event.Event, level severity.Level, from *Source) {
	s.Severity, s.Last = max(s.Severity, level), later(s.Last, e.Timestamp)
	action := e.Event.Action
	if action == event.HoneytokenUsed {
		s.Honeytokens++
		return
	}
	if first := len(s.Nodes) == 0; first || action == event.Diverted {
		if s.SelfTest = e.Honeyfarm.SelfTest; from != nil {
			s.Source, s.source = from.Address, sql.NullInt64{Int64: from.seq, Valid: true}
		}
		if s.Attacks == 0 || e.Timestamp.Before(s.Started) {
			s.Started = e.Timestamp
		}
	}
	s.Nodes = listed(s.Nodes, e.Host.Name)
	switch action {
	case event.Diverted:
		s.Attacks++
		s.CVEs = listed(s.CVEs, e.Vulnerability.ID)
		// A session on a decoy host outlives a web node's agent.
		if e.Timestamp.After(s.Ended) {
			s.Ended, s.EndReason = time.Time{}, ""
		}
	case event.CommandRun:
		s.Commands++
	case event.ConnectionAttempted:
		s.Connections++
	case event.FileLeft:
		s.Files++
	case event.SessionEnded:
		if s.Ended.IsZero() || e.Host.Name == s.owner {
			s.Ended, s.EndReason = e.Timestamp, text.Clip(e.Event.Reason, 64)
		}
	}
}

func (s *Session) tags() []string {
	tags := append([]string{""}, severityTags[:s.Severity]...)
	for _, cve := range s.CVEs {
		tags = append(tags, "cve "+cve)
	}
	for _, node := range s.Nodes {
		tags = append(tags, "node "+node)
	}
	return tags
}

func scanSession(rows *sql.Rows, s *Session) error { return rows.Scan(decoded{s}) }

// Session finds the one session whose id starts with prefix.
func (s *Store) Session(ctx context.Context, prefix string) (Session, error) {
	return only(s.SessionsLike(ctx, prefix, 2))
}

// SessionsLike lists some of the sessions whose ids start with prefix.
func (s *Store) SessionsLike(ctx context.Context, prefix string, limit int) ([]Session, error) {
	prefix = strings.ToLower(strings.TrimSpace(prefix))
	return all(ctx, s.readers, scanSession, `SELECT body FROM sessions WHERE id >= ?1 AND id < ?1 || 'g' LIMIT ?2`, prefix, limit)
}

// Hold keeps a session from eviction and erasure.
func (s *Store) Hold(id, who, reason string) error {
	if reason = text.Clip(strings.TrimSpace(reason), 256); reason == "" {
		reason = "held by " + who
	}
	return s.setHold(id, who, "hold", reason)
}

// Release undoes Hold.
func (s *Store) Release(id, who string) error { return s.setHold(id, who, "release", "") }

func (s *Store) setHold(id, who, action, reason string) error {
	return s.change(func(c *change) {
		if session := c.session(id); session != nil {
			session.Hold = reason
			c.audit(who, action, strings.TrimSpace(id+" "+reason))
		} else if c.err == nil {
			c.err = ErrNotFound
		}
	})
}
