package code

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"time"
)

var validHash = regexp.MustCompile(`^[0-9a-f]{64}$`).MatchString

// inUse is how long after its last use a file is safe from eviction: a restore may be about to open it.
const inUse = 10 * time.Second

type cached struct {
	size int64
	used time.Time
}

// Cache holds web nodes' code on a decoy host. When it is full, what was used longest ago goes.
type Cache struct {
	dir string

	mu          sync.Mutex
	files       map[string]cached
	size, limit int64
}

// OpenCache takes over the files in dir.
func OpenCache(dir string, limit int64) (*Cache, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("open the code cache: %w", err)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("open the code cache: %w", err)
	}
	c := &Cache{dir: dir, files: map[string]cached{}, limit: limit}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && validHash(entry.Name()) {
			c.files[entry.Name()] = cached{info.Size(), info.ModTime()}
			c.size += info.Size()
		} else {
			os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
	return c, nil
}

// SetLimit changes the cache's size.
func (c *Cache) SetLimit(limit int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.limit = limit
}

// Has reports whether the folder holds a file of this name, and counts that as a use.
func (c *Cache) Has(hash string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	file, held := c.files[hash]
	if held {
		c.files[hash] = cached{file.size, time.Now()}
	}
	return held
}

// Add stores a file, if its content has the hash that names it.
func (c *Cache) Add(file File, content io.Reader) error {
	if !validHash(file.Hash) || file.Size < 0 || file.Size > MaxSize {
		return fmt.Errorf("%.64q of %d bytes is no code file", file.Hash, file.Size)
	}
	if err := c.reserve(file.Size); err != nil {
		return err
	}
	err := c.write(file, content)
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, held := c.files[file.Hash]; held || err != nil {
		c.size -= file.Size
		return err
	}
	c.files[file.Hash] = cached{file.Size, time.Now()}
	return nil
}

func (c *Cache) reserve(size int64) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.size+size > c.limit {
		oldest, used := "", time.Now().Add(-inUse)
		for hash, file := range c.files {
			if file.used.Before(used) {
				oldest, used = hash, file.used
			}
		}
		if oldest == "" {
			return errors.New("the code cache is full: raise limits.code_cache")
		}
		os.Remove(filepath.Join(c.dir, oldest))
		c.size -= c.files[oldest].size
		delete(c.files, oldest)
	}
	c.size += size
	return nil
}

func (c *Cache) write(file File, content io.Reader) error {
	staged, err := os.CreateTemp(c.dir, "staged")
	if err != nil {
		return err
	}
	defer os.Remove(staged.Name())
	hash := sha256.New()
	_, err = io.CopyN(io.MultiWriter(staged, hash), content, file.Size)
	if err == nil && hex.EncodeToString(hash.Sum(nil)) != file.Hash {
		err = errors.New("its content has another hash")
	}
	// The kernel takes only an executable file as a process's program.
	if err = errors.Join(err, staged.Chmod(0o555), staged.Sync(), staged.Close()); err != nil {
		return fmt.Errorf("store the code file %s: %w", file.Hash, err)
	}
	return os.Rename(staged.Name(), filepath.Join(c.dir, file.Hash))
}
