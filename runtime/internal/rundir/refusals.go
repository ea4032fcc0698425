package rundir

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"honeyfarm/internal/disk"
	"honeyfarm/internal/wire"
)

const (
	// replaceAt is well below the 4 MiB at which workers stop appending.
	replaceAt = 1 << 20
	// maxRefusals is the most that is read of one file: workers that race may pass their limit a little.
	maxRefusals = 5 << 20
	// maxRecord holds four texts of 2 KiB and the small fields.
	maxRecord = 16 << 10
)

// cursor says how far the refusals have been turned into events. It outlives the agent, as they do.
type cursor struct {
	Offsets  map[uint64]int64 `json:"offsets"` // by inode, which a rename keeps
	Overflow uint64           `json:"overflow"`
}

// Refusals reads the plain patches that workers and clones have given.
type Refusals struct {
	dir    Dir
	cursor cursor
}

// Refusals resumes where the last agent stopped.
func (d Dir) Refusals() *Refusals {
	r := &Refusals{dir: d}
	if data, err := os.ReadFile(d.file("cursor")); err == nil {
		json.Unmarshal(data, &r.cursor)
	}
	return r
}

// Drain hands the new refusals to store, with a count of those that were lost, and then notes that it has.
// If the agent dies between the two, the next one gets the same refusals again.
func (r *Refusals) Drain(store func(attacks []wire.Attack, lost uint64)) error {
	next := cursor{Offsets: map[uint64]int64{}, Overflow: r.dir.overflow()}
	var (
		attacks []wire.Attack
		lost    uint64
		size    int64
	)
	if next.Overflow > r.cursor.Overflow {
		lost = next.Overflow - r.cursor.Overflow
	}
	moved := next.Overflow != r.cursor.Overflow
	// A worker that opened the file just before it was replaced still appends to the old one.
	for _, name := range []string{"refusals.old", "refusals"} {
		info, err := os.Stat(r.dir.file(name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		inode := info.Sys().(*syscall.Stat_t).Ino
		if _, twice := next.Offsets[inode]; twice {
			continue // an agent died halfway through replace
		}
		size = min(info.Size(), maxRefusals)
		offset := r.cursor.Offsets[inode]
		if offset > size {
			offset = 0
		}
		if offset < size {
			data, err := readRange(r.dir.file(name), offset, size)
			if err != nil {
				return err
			}
			found, damaged, used := parseRefusals(data)
			attacks, lost, offset = append(attacks, found...), lost+damaged, offset+int64(used)
		}
		next.Offsets[inode] = offset
		moved = moved || offset != r.cursor.Offsets[inode]
	}
	r.cursor = next
	if moved {
		store(attacks, lost)
		if err := r.save(); err != nil {
			return err
		}
	}
	if size >= replaceAt {
		return r.replace()
	}
	return nil
}

func (r *Refusals) save() error {
	data, err := json.Marshal(r.cursor)
	if err != nil {
		return err
	}
	return disk.Replace(r.dir.file("cursor"), data, 0o600, -1)
}

// replace starts an empty file, with no moment at which workers find none.
func (r *Refusals) replace() error {
	current, old := r.dir.file("refusals"), r.dir.file("refusals.old")
	// The new file may be given the inode that this frees.
	if info, err := os.Stat(old); err == nil && info.Sys().(*syscall.Stat_t).Nlink == 1 {
		delete(r.cursor.Offsets, info.Sys().(*syscall.Stat_t).Ino)
	}
	os.Remove(old)
	if err := errors.Join(r.save(), os.Link(current, old)); err != nil {
		return fmt.Errorf("replace the refusals: %w", err)
	}
	return disk.Replace(current, nil, 0o660, r.dir.gid)
}

func readRange(path string, from, to int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.NewSectionReader(file, from, to-from))
}

// parseRefusals reads whole records, and returns how many bytes it is done with. It skips over damage,
// such as a write that a full disk cut short, so that the records after it are still found.
func parseRefusals(data []byte) (attacks []wire.Attack, damaged uint64, used int) {
	skipping := false
	for len(data)-used >= 6 {
		rest := data[used:]
		length := int(binary.LittleEndian.Uint32(rest))
		if length <= maxRecord && rest[4] == wire.Version && wire.Kind(rest[5]) == wire.Refusal {
			if 4+length > len(rest) {
				break // still being written
			}
			if attack, ok := parseRefusal(rest[4 : 4+length]); ok {
				attacks, used, skipping = append(attacks, attack), used+4+length, false
				continue
			}
		}
		if !skipping {
			damaged++
		}
		used, skipping = used+1, true
	}
	return attacks, damaged, used
}

func parseRefusal(record []byte) (wire.Attack, bool) {
	message, err := wire.Decode(record)
	if err != nil {
		return wire.Attack{}, false
	}
	attack, err := message.Attack()
	return attack, err == nil && attack.Reason != ""
}
