package store

import (
	"cmp"
	"context"
	"database/sql"
	"math"
	"time"

	"honeyfarm/internal/text"
)

// maxAudit bounds the entries of the audit log.
const maxAudit = 100_000

// AuditEntry is something that an operator did.
type AuditEntry struct {
	Seq     int64     `json:"seq"`
	Time    time.Time `json:"time"`
	Who     string    `json:"who"`
	Action  string    `json:"action"`
	Subject string    `json:"subject"`
}

// Audit adds to the audit log.
func (s *Store) Audit(who, action, subject string) error {
	return s.change(func(c *change) { c.audit(who, action, subject) })
}

func (c *change) audit(who, action, subject string) {
	c.exec(`INSERT INTO audit VALUES (NULL, ?, ?, ?, ?)`, time.Now().UnixMicro(), text.Clip(who, 128), action, text.Clip(subject, 512))
	c.exec(`DELETE FROM audit WHERE seq <= last_insert_rowid() - ?`, maxAudit)
}

// AuditLog lists the entries before a sequence number, or the newest for 0, the last first.
func (s *Store) AuditLog(ctx context.Context, before int64, limit int) ([]AuditEntry, error) {
	return all(ctx, s.readers, func(rows *sql.Rows, e *AuditEntry) error {
		var moment int64
		err := rows.Scan(&e.Seq, &moment, &e.Who, &e.Action, &e.Subject)
		e.Time = time.UnixMicro(moment).UTC()
		return err
	}, `SELECT * FROM audit WHERE seq < ? ORDER BY seq DESC LIMIT ?`, cmp.Or(before, math.MaxInt64), min(limit, maxLimit))
}
