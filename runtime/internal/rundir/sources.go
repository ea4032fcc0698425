package rundir

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"honeyfarm/internal/policy"
)

const (
	// The second half of the budget file is struct hf_budget's in_session.
	sourceSlots = budgetSize / 2
	newcomersAt = 16
	// emptyCost is how much of the newcomers' ration goes with each that finds no decoy.
	emptyCost = 200 * time.Millisecond
)

// Sources tells workers which sources have a session, so that they ration the others by the supply of new decoys.
type Sources struct {
	file     *os.File
	sessions [sourceSlots]uint16
}

// Sources starts with none.
func (d Dir) Sources() (*Sources, error) {
	file, err := os.OpenFile(d.file("budget"), os.O_RDWR, 0)
	if err == nil {
		_, err = file.WriteAt(make([]byte, sourceSlots), sourceSlots)
	}
	if err != nil {
		return nil, fmt.Errorf("reset the budget's sources: %w", err)
	}
	return &Sources{file: file}, nil
}

// slotOf hashes as lib/src/budget.c does.
func slotOf(source netip.Prefix) int64 {
	address := source.Addr().As16()
	key := binary.BigEndian.Uint64(address[:])
	if source.Addr().Is4() {
		key = binary.BigEndian.Uint64(address[8:])
	}
	return int64((key ^ key>>32) * 0x9e3779b97f4a7c15 >> 32 % sourceSlots)
}

// Note says that a session has started or ended. Calls must come one at a time.
func (s *Sources) Note(source netip.Prefix, live bool) error {
	slot := slotOf(source)
	if live {
		s.sessions[slot]++
	} else {
		s.sessions[slot]--
	}
	_, err := s.file.WriteAt([]byte{byte(min(s.sessions[slot], 1))}, sourceSlots+slot)
	return err
}

// FoundNone slows newcomers down to what the pool really supplies, which on a busy node is far less than its rate.
// A token that a worker takes meanwhile is not counted.
func (s *Sources) FoundNone(p policy.Policy) error {
	var (
		bucket [8]byte
		now    unix.Timespec
	)
	if _, err := s.file.ReadAt(bucket[:], newcomersAt); err != nil {
		return err
	}
	unix.ClockGettime(unix.CLOCK_MONOTONIC, &now)
	// A burst that finds none must not shut out those who come after it.
	spent := uint64(now.Nano()) + p.NewBurst*uint64(time.Second)/p.NewRate
	binary.NativeEndian.PutUint64(bucket[:], min(binary.NativeEndian.Uint64(bucket[:]), spent)+uint64(emptyCost))
	_, err := s.file.WriteAt(bucket[:], newcomersAt)
	return err
}

// Close leaves the marks as they are.
func (s *Sources) Close() error { return s.file.Close() }
