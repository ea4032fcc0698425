package store

import (
	"context"
	"database/sql"
	"time"

	"honeyfarm/internal/event"
	"honeyfarm/internal/severity"
)

// minutesKept is how long counts by the minute last. Those by the hour last as long as events may.
const minutesKept = 49 * time.Hour

// By is a way to divide attacks.
type By string

// The ways.
const (
	ByAction   By = "action"
	ByCVE      By = "cve"
	ByNode     By = "node"
	ByReason   By = "reason"
	BySeverity By = "severity"
)

// counted is a row of the rollups. Its grain and bucket are in seconds.
type counted struct {
	by            By
	grain, bucket int64
	key           string
}

func (c *change) count(e *event.Event, level severity.Level) {
	for _, row := range []counted{
		{by: ByAction, key: e.Event.Action}, {by: ByCVE, key: e.Vulnerability.ID}, {by: ByNode, key: e.Host.Name},
		{by: ByReason, key: e.Event.Reason}, {by: BySeverity, key: level.String()},
	} {
		if row.key == "" || len(row.key) > 253 {
			continue
		}
		for _, row.grain = range [...]int64{60, 3600} {
			row.bucket = e.Timestamp.Unix() / row.grain * row.grain
			c.counts[row]++
		}
	}
}

// Point is the number of attacks with one key in the step that starts at Time.
type Point struct {
	Time  time.Time `json:"time"`
	Key   string    `json:"key"`
	Count int64     `json:"count"`
}

// Total is the number of attacks with one key.
type Total struct {
	Key   string `json:"key"`
	Count int64  `json:"count"`
}

const countsBetween = ` FROM counts WHERE dimension = ?1 AND grain = ?2 AND bucket > ?3 - ?2 AND bucket <= ?4 `

func countArgs(by By, hourly bool, since, until time.Time) []any {
	if until.IsZero() {
		until = time.Now()
	}
	grain := 60
	if hourly || time.Since(since) > minutesKept {
		grain = 3600
	}
	return []any{string(by), grain, since.Unix(), until.Unix()}
}

// Series counts the web nodes' alerts over time, leaving out empty steps. Steps are whole minutes,
// or whole hours if since is over two days ago. Counts outlive evicted and erased events.
func (s *Store) Series(ctx context.Context, by By, since, until time.Time, step time.Duration) ([]Point, error) {
	step = max(step.Truncate(time.Minute), time.Minute)
	return all(ctx, s.readers, func(rows *sql.Rows, p *Point) error {
		var start int64
		err := rows.Scan(&start, &p.Key, &p.Count)
		p.Time = time.Unix(start, 0).UTC()
		return err
	}, `SELECT bucket / ?5 * ?5, key, sum(count)`+countsBetween+`GROUP BY 1, 2 ORDER BY 1, 2`,
		append(countArgs(by, step%time.Hour == 0, since, until), int64(step.Seconds()))...)
}

// Totals counts the web nodes' alerts, the largest number first.
func (s *Store) Totals(ctx context.Context, by By, since, until time.Time) ([]Total, error) {
	return all(ctx, s.readers, func(rows *sql.Rows, t *Total) error { return rows.Scan(&t.Key, &t.Count) },
		`SELECT key, sum(count)`+countsBetween+`GROUP BY 1 ORDER BY 2 DESC, 1`, countArgs(by, false, since, until)...)
}
