package store

import (
	"cmp"
	"context"
	"database/sql"
	"net/netip"
	"strings"
	"time"

	"honeyfarm/internal/event"
	"honeyfarm/internal/severity"
	"honeyfarm/internal/source"
)

// Source is an IPv4 address or an IPv6 /64, with all that it has done since the store first held an event of it.
type Source struct {
	Address  string         `json:"address"`
	First    time.Time      `json:"first"`
	Last     time.Time      `json:"last"`
	Attacks  int64          `json:"attacks"`
	Sessions int64          `json:"sessions"`
	Severity severity.Level `json:"severity"`
	CVEs     []string       `json:"cves"`

	seq     int64
	network netip.Prefix
}

func scanSource(rows *sql.Rows, s *Source) error {
	var (
		key         []byte
		first, last int64
		cves        string
	)
	if err := rows.Scan(&s.seq, &key, &first, &last, &s.Attacks, &s.Sessions, (*int)(&s.Severity), &cves); err != nil {
		return err
	}
	address, _ := netip.AddrFromSlice(key[1:])
	s.network = source.Of(address)
	s.Address, s.First, s.Last, s.CVEs = source.String(s.network), time.UnixMicro(first).UTC(), time.UnixMicro(last).UTC(), strings.Fields(cves)
	return nil
}

// note comes before the session's own.
func (s *Source) note(e *event.Event, level severity.Level, session *Session) {
	s.Severity = max(s.Severity, level)
	if e.Event.Kind != "alert" {
		return
	}
	if s.Attacks == 0 || e.Timestamp.Before(s.First) {
		s.First = e.Timestamp
	}
	s.Attacks++
	s.Last, s.CVEs = later(s.Last, e.Timestamp), listed(s.CVEs, e.Vulnerability.ID)
	if e.Event.Action == event.Diverted && session != nil && session.Attacks == 0 {
		s.Sessions++
	}
}

// Order is an order of sources.
type Order int

// The orders.
const (
	MostAttacks Order = iota
	Latest
	MostSevere
)

// SourceFilter selects the sources that were last seen at or after Since.
type SourceFilter struct {
	Since         time.Time
	Network       netip.Prefix
	Order         Order
	Offset, Limit int
}

var indexedHostBits = map[bool]int{true: 12, false: 76}

// Sources lists the sources of attacks.
func (s *Store) Sources(ctx context.Context, f SourceFilter) ([]Source, error) {
	order := map[Order]string{Latest: "last DESC", MostSevere: "severity DESC, last DESC"}[f.Order]
	address := "+address"
	// For a wide network, a scan of the table beats a lookup of each row through the index.
	if f.Network.IsValid() && f.Network.Addr().BitLen()-f.Network.Bits() <= indexedHostBits[f.Network.Addr().Is4()] {
		address = "address"
	}
	order = cmp.Or(order, "attacks DESC")
	first, last := addressRange(f.Network)
	return all(ctx, s.readers, scanSource,
		`SELECT * FROM sources WHERE seq IN (SELECT seq FROM sources WHERE attacks > 0 AND last >= ? AND `+address+` BETWEEN ? AND ?
		ORDER BY `+order+`, seq LIMIT ? OFFSET ?) ORDER BY `+order+`, seq`,
		f.Since.UnixMicro(), first, last, min(cmp.Or(max(f.Limit, 0), 50), maxLimit), f.Offset)
}
