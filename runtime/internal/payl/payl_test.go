package payl

import (
	"bytes"
	"fmt"
	"math"
	"testing"
)

func page(number int) []byte {
	return fmt.Appendf(nil, "GET /articles/%d/index.html Mozilla/5.0 (X11; Linux)", 100000+number*7919)
}

func trained(first, last int) *Model {
	m := &Model{}
	for number := first; number < last; number++ {
		m.Train(page(number))
	}
	return m
}

func TestScoreIsTheSimplifiedMahalanobisDistance(t *testing.T) {
	m := &Model{}
	for range minPayloads {
		m.Train([]byte("aaab"))
		m.Train([]byte("abbb"))
	}
	// a and b have a mean of 0.5 and a deviation of 0.25, and c has never been seen.
	if got, want := m.Score([]byte("aaac")), (0.25+0.5)/(0.25+smoothing)+0.25/smoothing; math.Abs(got-want) > 1e-6 {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestEachLengthHasItsOwnModel(t *testing.T) {
	m := trained(0, 100)
	for range minPayloads {
		m.Train(bytes.Repeat([]byte("A"), 1000))
	}
	if usual, odd := m.Score(bytes.Repeat([]byte("A"), 1000)), m.Score(bytes.Repeat([]byte("A"), len(page(0)))); usual > 1 || odd < 10*m.Score(page(101)) {
		t.Errorf("got %v and %v", usual, odd)
	}
}

func TestMergingStoredModelsEqualsTrainingOnBoth(t *testing.T) {
	other, err := Decode(trained(50, 100).Encode())
	if err != nil {
		t.Fatal(err)
	}
	merged := trained(0, 50)
	merged.Merge(other)
	if got, want := merged.Score(page(105)), trained(0, 100).Score(page(105)); math.Abs(got-want) > want/100 {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAFewPayloadsAreNotStored(t *testing.T) {
	if m := trained(0, minPayloads-1); len(m.Encode()) != 1 || m.Score(page(0)) != 0 {
		t.Error("the model gives away a few requests")
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(trained(0, 30).Encode())
	f.Add([]byte{version, 200})
	f.Fuzz(func(t *testing.T, data []byte) {
		if m, err := Decode(data); err == nil && !(m.Score(page(0)) >= 0) {
			t.Error("the score is no distance")
		}
	})
}
