package evidence

import (
	"bytes"
	"compress/gzip"
	"context"
	"io"

	"honeyfarm/internal/store"
)

// A decoy host compresses the files, and may be hostile. These bound what one file, and all of a bundle's, unpack to.
const (
	maxFile  = 16 << 20
	maxFiles = 128 << 20
)

// Load reads a session from the monitor's store.
func Load(ctx context.Context, from *store.Store, id string, reveal bool) (*Story, error) {
	entries, err := from.Timeline(ctx, id)
	return Read(id, entries, reveal), err
}

// OriginIn returns the origin of a session in the monitor's store.
func OriginIn(ctx context.Context, from *store.Store, session store.Session, by string) Origin {
	room := maxFiles
	return Origin{Summary: session, By: by, File: func(sum string) ([]byte, error) {
		packed, err := from.File(ctx, session.ID, sum)
		if err != nil {
			return nil, err
		}
		unzipped, err := gzip.NewReader(bytes.NewReader(packed))
		if err != nil {
			return nil, err
		}
		data, err := io.ReadAll(io.LimitReader(unzipped, int64(min(room, maxFile))))
		room -= len(data)
		return data, err
	}}
}
