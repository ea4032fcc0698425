package monitor

import (
	"bytes"
	"context"
	"errors"
	"time"

	"honeyfarm/internal/pull"
	"honeyfarm/internal/recording"
	"honeyfarm/internal/store"
)

const (
	// placesAtOnce is how many sessions one call asks about.
	placesAtOnce = 200
	// recordingsEvery is how often live sessions are asked about when no event comes.
	recordingsEvery = time.Second
)

// collectRecordings follows the recording of each session of which the node has reported an event, until it ends.
func (c *collector) collectRecordings(ctx context.Context) error {
	for ctx.Err() == nil {
		for after := (store.Pending{}); ; {
			for n := 0; n < 10 && c.behind.Load(); n++ {
				pause(ctx, recordingsEvery/5)
			}
			start := time.Now()
			pending, err := c.hub.Store.Pending(ctx, c.Name, after, placesAtOnce)
			if err != nil {
				return err
			} else if len(pending) == 0 {
				break
			} else if err := c.fetchNews(ctx, pending); err != nil {
				return err
			}
			after = pending[len(pending)-1]
			c.rest(ctx, start)
		}
		c.note("recordings", nil)
		pause(ctx, recordingsEvery/5)
		select {
		case <-c.arrived:
		case <-time.After(recordingsEvery):
		case <-ctx.Done():
		}
	}
	return nil
}

func (c *collector) fetchNews(ctx context.Context, pending []store.Pending) error {
	places := make([]pull.Place, len(pending))
	for i, p := range pending {
		places[i] = pull.Place{Session: p.Session, Offset: p.Offset}
	}
	var (
		news   []byte
		pieces []store.Piece
		size   int
	)
	if err := c.call(ctx, pull.News, places, &news, int64(len(places))); err != nil {
		return err
	}
	for i, flag := range news {
		if flag == 0 {
			continue
		}
		var excerpt recording.Excerpt
		if err := c.call(ctx, pull.Excerpt, places[i], &excerpt, 2*recording.MaxExcerptBytes); err != nil {
			return err
		}
		piece, err := parseExcerpt(excerpt, c.Kind)
		if piece.Pending = pending[i]; err != nil {
			return err
		} else if err := c.fetchFiles(ctx, pending[i], excerpt.Files); err != nil {
			return err
		}
		pieces = append(pieces, piece)
		if size += len(excerpt.Lines); size > recording.MaxExcerptBytes {
			if err := c.hub.Store.AddPieces(c.Name, c.Kind, pieces); err != nil {
				return err
			}
			pieces, size = nil, 0
		}
	}
	if len(pieces) == 0 {
		return nil
	}
	return c.hub.Store.AddPieces(c.Name, c.Kind, pieces)
}

// parseExcerpt keeps the traffic. A recording's events come with the log.
func parseExcerpt(excerpt recording.Excerpt, kind store.Kind) (store.Piece, error) {
	s := excerpt.Summary
	piece := store.Piece{Next: excerpt.Next, Done: excerpt.Done, Summary: recording.Summary{
		Deadline: s.Deadline, BytesIn: s.BytesIn, BytesOut: s.BytesOut, Truncated: s.Truncated, ID: s.ID, EndReason: s.EndReason,
	}}
	if len(excerpt.Files) > recording.MaxFiles || len(s.ID)+len(s.EndReason) > 128 || bytes.Count(excerpt.Lines, []byte("\n")) > recording.MaxExcerptLines {
		return piece, errors.New("the node sent more than it was asked for")
	}
	for line := range bytes.Lines(excerpt.Lines) {
		if kind != store.WebNode {
			break
		} else if entry, ok := recording.ParseEntry(line); ok && entry.Event == nil {
			piece.Traffic = append(piece.Traffic, entry)
		}
	}
	return piece, nil
}

func (c *collector) fetchFiles(ctx context.Context, p store.Pending, hashes []string) error {
	for _, hash := range hashes {
		if !recording.ValidHash(hash) {
			continue
		}
		start := time.Now()
		var data []byte
		if err := c.call(ctx, pull.File, pull.FileName{Session: p.Session, Hash: hash}, &data, recording.MaxFile); err != nil {
			return err
		}
		if err := c.hub.Store.AddPieces(c.Name, c.Kind, []store.Piece{{Pending: p, Next: p.Offset, Files: map[string][]byte{hash: data}}}); err != nil {
			return err
		}
		c.rest(ctx, start)
	}
	return nil
}
