// Package payl scores a payload by how far its byte distribution lies from that of ordinary payloads of its length.
// The method is Wang and Stolfo's PayL.
package payl

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
)

// Kind names the nodes' models among the learned rules.
const Kind = "payl"

const (
	version = 1
	// smoothing keeps a byte that has never varied from counting without limit.
	smoothing = 0.001
	// minPayloads is how many a length needs before it scores or is stored. One alone would be an anagram of a request.
	minPayloads = 20
	// maxPayloads is the weight at which a length's past is halved, so that the model follows a site that changes.
	maxPayloads = 1 << 17
	// lengths has room for payloads of up to 128 KiB.
	lengths = 8 * 15
)

// moments are sums, so that two nodes' models merge by addition.
type moments struct {
	count        float64
	sum, squares [256]float64
}

// Model has one distribution for each group of lengths. Its zero value is empty.
type Model struct{ groups [lengths]*moments }

// groupOf puts together the lengths that have the same four highest bits.
func groupOf(length int) int {
	shift := max(bits.Len(uint(length))-4, 0)
	return min(shift*8+length>>shift, lengths-1)
}

func histogram(payload []byte) (counts [256]uint32) {
	for _, b := range payload {
		counts[b]++
	}
	return counts
}

func (m *Model) group(index int) *moments {
	if m.groups[index] == nil {
		m.groups[index] = &moments{}
	}
	return m.groups[index]
}

// Train takes in one ordinary payload.
func (m *Model) Train(payload []byte) {
	if len(payload) == 0 {
		return
	}
	g, counts, scale := m.group(groupOf(len(payload))), histogram(payload), 1/float64(len(payload))
	if g.count >= maxPayloads {
		g.add(g, -0.5)
	}
	g.count++
	for b := range counts {
		frequency := float64(counts[b]) * scale
		g.sum[b] += frequency
		g.squares[b] += frequency * frequency
	}
}

func (g *moments) add(other *moments, weight float64) {
	g.count += weight * other.count
	for b := range g.sum {
		g.sum[b] += weight * other.sum[b]
		g.squares[b] += weight * other.squares[b]
	}
}

// Merge takes in all that another model has seen.
func (m *Model) Merge(other *Model) {
	for i, g := range other.groups {
		if g != nil {
			m.group(i).add(g, 1)
		}
	}
}

// nearest returns the group for a length, or else the nearest that has seen enough.
func (m *Model) nearest(length int) *moments {
	for distance, own := 0, groupOf(length); distance < lengths; distance++ {
		for _, i := range []int{own - distance, own + distance} {
			if i >= 0 && i < lengths && m.groups[i] != nil && m.groups[i].count >= minPayloads {
				return m.groups[i]
			}
		}
	}
	return nil
}

// Score returns the simplified Mahalanobis distance: the sum over all bytes of |frequency - mean| / (deviation + smoothing).
// It is 0 while the model has seen too little.
func (m *Model) Score(payload []byte) (distance float64) {
	g := m.nearest(len(payload))
	if g == nil || len(payload) == 0 {
		return 0
	}
	for b, count := range histogram(payload) {
		mean := g.sum[b] / g.count
		deviation := math.Sqrt(max(g.squares[b]/g.count-mean*mean, 0))
		distance += math.Abs(float64(count)/float64(len(payload))-mean) / (deviation + smoothing)
	}
	return distance
}

type stored struct {
	Group        uint8
	Count        float32
	Sum, Squares [256]float32
}

// Encode returns a byte of version and then each group that has seen enough.
func (m *Model) Encode() []byte {
	data := []byte{version}
	for i, g := range m.groups {
		if g != nil && g.count >= minPayloads {
			s := stored{Group: uint8(i), Count: float32(g.count)}
			for b := range g.sum {
				s.Sum[b], s.Squares[b] = float32(g.sum[b]), float32(g.squares[b])
			}
			data, _ = binary.Append(data, binary.LittleEndian, &s)
		}
	}
	return data
}

// Decode reads and checks a model, which may be another node's.
func Decode(data []byte) (*Model, error) {
	if len(data) == 0 || data[0] != version {
		return nil, fmt.Errorf("the PayL model is not of version %d: upgrade honeyfarm on every node", version)
	}
	m := &Model{}
	for data = data[1:]; len(data) > 0; {
		var s stored
		size, err := binary.Decode(data, binary.LittleEndian, &s)
		if err != nil || s.Group >= lengths || m.groups[s.Group] != nil || !(s.Count >= 1 && s.Count <= maxPayloads+1) {
			return nil, fmt.Errorf("the PayL model is damaged at group %d", s.Group)
		}
		g := m.group(int(s.Group))
		for b := range g.sum {
			if !(s.Sum[b] >= 0 && s.Sum[b] <= s.Count && s.Squares[b] >= 0 && s.Squares[b] <= s.Count) {
				return nil, fmt.Errorf("the PayL model has an impossible frequency in group %d", s.Group)
			}
			g.sum[b], g.squares[b] = float64(s.Sum[b]), float64(s.Squares[b])
		}
		g.count, data = float64(s.Count), data[size:]
	}
	return m, nil
}
