package store

import (
	"cmp"
	"context"
	"database/sql"
	"math"
	"net/netip"
	"strings"
	"time"

	"honeyfarm/internal/event"
	"honeyfarm/internal/severity"
	"honeyfarm/internal/source"
	"honeyfarm/internal/text"
)

const (
	// searchTime is how long one page is looked for.
	searchTime = 100 * time.Millisecond
	maxLimit   = 1000
)

// severityTags[:s] are the tags of a row of severity s: one for each threshold that it meets.
var severityTags = []string{"low", "medium", "high", "critical"}

// Record is a stored event.
type Record struct {
	Seq      int64          `json:"seq"`
	Event    *event.Event   `json:"event"`
	Severity severity.Level `json:"severity"`
	// Before is the severity that the event's session had until then.
	Before        severity.Level `json:"before"`
	FromDecoyHost bool           `json:"from_decoy_host,omitempty"`

	size int
}

const recordColumns = `seq, severity, before, decoy_host, body, size`

func scanRecord(rows *sql.Rows, r *Record) error {
	return rows.Scan(&r.Seq, &r.Severity, &r.Before, &r.FromDecoyHost, decoded{&r.Event}, &r.size)
}

// within returns a scan that ends its query after the event that uses up the room.
func within(room *int) func(*sql.Rows, *Record) error {
	return func(rows *sql.Rows, r *Record) error {
		err := scanRecord(rows, r)
		if *room -= r.size; err == nil && *room < 0 {
			return rows.Close()
		}
		return err
	}
}

// Filter selects events or sessions. A zero field selects all.
type Filter struct {
	Since, Until time.Time
	Source       netip.Prefix
	CVE, Node    string
	// Action selects events of this action, or sessions that have one.
	Action  string
	Session string
	// Text is looked for anywhere in an event, or in any event of a session. ASCII case does not matter.
	Text        string
	MinSeverity severity.Level
	// Live and Held are for sessions.
	Live, Held bool
	// SelfTests includes what is otherwise left out.
	SelfTests bool
	// Before is the Next of the page before.
	Before int64
	// Limit is 50 unless given, and at most 1,000.
	Limit int
}

// Page is some results, the last stored first.
type Page[T any] struct {
	Items []T `json:"items"`
	// Next continues the search. It is 0 at the end.
	Next int64 `json:"next,omitempty"`
	// Partial says that time ran out before the page was full.
	Partial bool `json:"partial,omitempty"`
}

// search is a query over one table, which is run on one block after another.
type search struct {
	table, columns string
	conditions     []string
	args           []any
	tags           []string
	// indexed says that an index finds the rows, so that blocks are of no use.
	indexed bool
	// room is how many bytes may still be read.
	room int
}

func (q *search) where(condition string, args ...any) {
	q.conditions, q.args = append(q.conditions, condition), append(q.args, args...)
}

func (q *search) common(f Filter) {
	q.tags = append(q.tags, "")
	if !f.SelfTests {
		q.where(`NOT self_test`)
	}
	if f.MinSeverity > severity.Info {
		q.where(`+severity >= ?`, int64(f.MinSeverity))
		q.tags = append(q.tags, f.MinSeverity.String())
	}
	if f.CVE != "" {
		q.tags = append(q.tags, "cve "+f.CVE)
	}
	if f.Node != "" {
		q.tags = append(q.tags, "node "+f.Node)
	}
	if first, last := addressRange(f.Source); f.Source.IsValid() && string(first) == string(last) {
		q.where(`source = (SELECT seq FROM sources WHERE address = ?)`, first)
		q.indexed = f.Text == ""
	} else if f.Source.IsValid() {
		q.where(`(SELECT address FROM sources WHERE sources.seq = source) BETWEEN ? AND ?`, first, last)
	}
}

// addressRange returns the keys of the first and the last source in a network.
func addressRange(network netip.Prefix) (first, last []byte) {
	if !network.IsValid() {
		return []byte{0}, []byte{255}
	}
	lowest := source.Of(network.Masked().Addr())
	first, last = addressKey(lowest.Addr()), addressKey(lowest.Addr())
	for bit := network.Bits(); bit < lowest.Bits(); bit++ {
		last[1+bit/8] |= 0x80 >> (bit % 8)
	}
	return first, last
}

// pattern matches stored JSON that holds these words.
func pattern(words string) string {
	quoted, _ := text.JSON(text.Clip(words, 1024))
	return "%" + strings.NewReplacer(`^`, `^^`, `%`, `^%`, `_`, `^_`).Replace(string(quoted[1:len(quoted)-2])) + "%"
}

func (f *Filter) tidy() (since, until int64) {
	f.CVE, f.Text, f.Session = strings.ToUpper(strings.TrimSpace(f.CVE)), strings.TrimSpace(f.Text), strings.ToLower(strings.TrimSpace(f.Session))
	f.Limit, f.Before = min(cmp.Or(max(f.Limit, 0), 50), maxLimit), cmp.Or(f.Before, math.MaxInt64)
	if f.Until.IsZero() {
		return f.Since.UnixMicro(), math.MaxInt64
	}
	return f.Since.UnixMicro(), f.Until.UnixMicro()
}

// Events searches the events.
func (s *Store) Events(ctx context.Context, f Filter) (Page[Record], error) {
	since, until := f.tidy()
	q := &search{table: "events", columns: recordColumns, room: maxRead}
	q.common(f)
	q.where(`time BETWEEN ? AND ?`, since, until)
	if f.CVE != "" {
		q.where(`cve = ?`, f.CVE)
	}
	if f.Node != "" {
		q.where(`node = ?`, f.Node)
	}
	if f.Action != "" {
		q.where(`action = ?`, f.Action)
		q.tags = append(q.tags, "action "+f.Action)
	}
	if f.Session != "" {
		q.where(`session = (SELECT seq FROM sessions WHERE id = ?)`, f.Session)
		q.indexed = true
	}
	if f.Text != "" {
		q.where(`body LIKE ? ESCAPE '^'`, pattern(f.Text))
	}
	return run(ctx, s, q, f, within(&q.room), func(r Record) int64 { return r.Seq })
}

// Sessions searches the sessions. One counts for a time if any of it falls there.
func (s *Store) Sessions(ctx context.Context, f Filter) (Page[Session], error) {
	since, until := f.tidy()
	q := &search{table: "sessions", columns: "body"}
	q.common(f)
	q.where(`last >= ? AND started <= ?`, since, until)
	if f.Live {
		q.where(`live`)
	}
	if f.Held {
		q.where(`held`)
	}
	if f.Session != "" {
		q.where(`id = ?`, f.Session)
	}
	q.indexed = f.Session != "" || (q.indexed || f.Live || f.Held) && f.Text == ""
	if f.CVE != "" {
		q.where(`instr(body, ?)`, `"`+f.CVE+`"`)
	}
	if f.Node != "" {
		q.where(`EXISTS (SELECT 1 FROM parts WHERE session = sessions.seq AND node = ?)`, f.Node)
	}
	if f.Action != "" {
		q.where(`EXISTS (SELECT 1 FROM events WHERE session = sessions.seq AND action = ?)`, f.Action)
	}
	if f.Text != "" {
		q.where(`EXISTS (SELECT 1 FROM events WHERE session = sessions.seq AND events.body LIKE ? ESCAPE '^')`, pattern(f.Text))
	}
	return run(ctx, s, q, f, scanSession, func(s Session) int64 { return s.Seq })
}

// blocks lists the first rows of the blocks that have all of a search's tags, the last first.
func (s *Store) blocks(ctx context.Context, q *search, f Filter) ([]int64, error) {
	since, until := f.tidy()
	var (
		selects []string
		args    []any
	)
	for _, tag := range q.tags {
		selects = append(selects, `SELECT block << ? FROM blocks WHERE tag = ? AND newest >= ? AND oldest <= ? AND block <= ?`)
		args = append(args, blockBits, q.table+" "+tag, since, until, (f.Before-1)>>blockBits)
	}
	return all(ctx, s.readers, column[int64], strings.Join(selects, " INTERSECT ")+" ORDER BY 1 DESC", args...)
}

func run[T any](ctx context.Context, s *Store, q *search, f Filter, scan func(*sql.Rows, *T) error, seq func(T) int64) (page Page[T], err error) {
	deadline, starts, length := time.Now().Add(searchTime), []int64{0}, int64(math.MaxInt64)
	if page.Items = []T{}; !q.indexed {
		if starts, err = s.blocks(ctx, q, f); err != nil {
			return page, err
		}
		length = 1 << blockBits
	}
	query := "SELECT " + q.columns + " FROM " + q.table + " WHERE " + strings.Join(q.conditions, " AND ") + " AND seq >= ? AND seq < ? ORDER BY seq DESC LIMIT ?"
	for n, start := range starts {
		// One more than fits shows whether there is a next page.
		items, err := all(ctx, s.readers, scan, query, append(q.args, start, min(start+length, f.Before), f.Limit+1-len(page.Items))...)
		if err != nil {
			return page, err
		}
		if page.Items = append(page.Items, items...); len(page.Items) > f.Limit || q.room < 0 {
			page.Items = page.Items[:min(f.Limit, len(page.Items))]
			page.Next = seq(page.Items[len(page.Items)-1])
			break
		}
		if n < len(starts)-1 && time.Now().After(deadline) {
			page.Next, page.Partial = start, true
			break
		}
	}
	return page, nil
}

// Event finds the one event whose id starts with prefix. A web node's goes before a decoy host's of the same id.
func (s *Store) Event(ctx context.Context, prefix string) (Record, error) {
	prefix = strings.ToLower(strings.TrimSpace(prefix))
	if prefix == "" || len(prefix) > 16 || strings.Trim(prefix, "0123456789abcdef") != "" {
		return Record{}, ErrNotFound
	}
	rest := 16 - len(prefix)
	return only(all(ctx, s.readers, scanRecord, `SELECT `+recordColumns+` FROM events WHERE seq IN
		(SELECT seq FROM (SELECT seq, min(decoy_host) FROM events WHERE id BETWEEN ? AND ? GROUP BY id LIMIT 2))`,
		number(prefix+strings.Repeat("0", rest)), number(prefix+strings.Repeat("f", rest))))
}
