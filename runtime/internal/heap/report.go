package heap

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math/bits"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"honeyfarm/internal/config"
)

// Context identifies the calls that led to an allocation, in one build.
type Context uint64

func (c Context) String() string { return fmt.Sprintf("%016x", uint64(c)) }

func parseContext(id string) (Context, error) {
	number, err := strconv.ParseUint(id, 16, 64)
	return Context(number), err
}

// Frame is a return address.
type Frame struct {
	Path   string `json:"path"`
	Build  string `json:"build"`
	Offset uint32 `json:"offset"`
}

type site struct {
	context Context
	stack   []Frame
}

// report is what a guarded program says of one overflow.
type report struct {
	program                            string
	write, byCanary, survived, certain bool
	padding, connections               uint32
	fault                              []Frame
	sites                              []site
}

type rawFrame struct{ Object, Offset uint32 }

// rawReport is struct report of runtime/lib/heap/shared.h.
type rawReport struct {
	Version                                         uint32
	Write, ByCanary, Survived, Certain              bool
	Padding, Connections, ObjectCount, ContextCount uint32
	Program                                         [16]byte
	Objects                                         [24]struct {
		Build [20]byte
		Path  [236]byte
	}
	Fault    [12]rawFrame
	Contexts [128]struct {
		ID     uint64
		Frames [6]rawFrame
	}
}

var reportSize = binary.Size(rawReport{})

func isPadding(size uint32) bool {
	return size >= config.MinPadding && size <= config.MaxPadding && bits.OnesCount32(size) == 1
}

func cString(bytes []byte) string { return strings.ToValidUTF8(unix.ByteSliceToString(bytes), "?") }

func (raw *rawReport) stack(frames []rawFrame) (stack []Frame) {
	for _, frame := range frames {
		if frame.Object == 0 || frame.Object > raw.ObjectCount {
			break
		}
		object := &raw.Objects[frame.Object-1]
		stack = append(stack, Frame{cString(object.Path[:]), hex.EncodeToString(object.Build[:]), frame.Offset})
	}
	return stack
}

func parseReport(packet []byte) (*report, error) {
	var raw rawReport
	if _, err := binary.Decode(packet, binary.LittleEndian, &raw); err != nil || len(packet) != reportSize || raw.Version != formatVersion {
		return nil, errors.New("a report has another format: restart the guarded program after an upgrade")
	}
	if raw.ObjectCount > uint32(len(raw.Objects)) || raw.ContextCount > uint32(len(raw.Contexts)) ||
		raw.Certain && (raw.ContextCount > 1 || !isPadding(raw.Padding)) {
		return nil, errors.New("a report is damaged")
	}
	r := &report{
		program: cString(raw.Program[:]), write: raw.Write, byCanary: raw.ByCanary, survived: raw.Survived,
		certain: raw.Certain && raw.ContextCount == 1, connections: raw.Connections, fault: raw.stack(raw.Fault[:]),
	}
	if r.certain {
		r.padding = raw.Padding
	}
	for _, context := range raw.Contexts[:raw.ContextCount] {
		r.sites = append(r.sites, site{Context(context.ID), raw.stack(context.Frames[:])})
	}
	return r, nil
}

func (r *report) access() string {
	if r.write {
		return "write"
	}
	return "read"
}
