package store

import (
	"context"
	"database/sql"
)

// maxRead bounds the bytes of events that are read at once.
const maxRead = 2 << 20

// Newest returns the sequence number of the event that was stored last.
func (s *Store) Newest(ctx context.Context) (seq int64, err error) {
	err = s.readers.QueryRowContext(ctx, `SELECT coalesce(max(seq), 0) FROM sequences WHERE name = 'events'`).Scan(&seq)
	return seq, err
}

// After returns up to limit of the events that were stored after seq, in that order, self-tests too.
// Only an empty result says that there are no more.
func (s *Store) After(ctx context.Context, seq int64, limit int) ([]Record, error) {
	room := maxRead
	return all(ctx, s.readers, within(&room), `SELECT `+recordColumns+` FROM events WHERE seq > ? ORDER BY seq LIMIT ?`, seq, limit)
}

// Follow hands each stored event to deliver, until ctx ends or deliver fails. It goes on where the last follower
// of that name stopped, and a new name starts from now. A crash may repeat the last delivery.
func (s *Store) Follow(ctx context.Context, name string, deliver func([]Record) error) error {
	seq, err := s.Newest(ctx)
	if err != nil {
		return err
	}
	err = s.writeQuietly(func(tx *sql.Tx) error {
		return tx.QueryRow(`INSERT INTO followers VALUES (?, ?) ON CONFLICT DO UPDATE SET seq = seq RETURNING seq`, name, seq).Scan(&seq)
	})
	for err == nil {
		changed := s.Changed()
		var records []Record
		if records, err = s.After(ctx, seq, maxLimit); err == nil && len(records) == 0 {
			select {
			case <-changed:
			case <-ctx.Done():
				err = ctx.Err()
			}
		} else if err == nil {
			if err = deliver(records); err == nil {
				seq = records[len(records)-1].Seq
				// With the disk full, delivery goes on from memory.
				s.writer.Exec(`UPDATE followers SET seq = ? WHERE name = ?`, seq, name)
			}
		}
	}
	return err
}
