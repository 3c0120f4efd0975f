package format

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/data/npy"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/internal/test/testbackend"
)

// asGPU is a stream that says it is a GPU's, and counts the bytes that it widens.
type asGPU struct {
	backend.Stream
	widened int
}

func (*asGPU) Device() backend.Device { return backend.Device{GPU: true} }

func (s *asGPU) Widen(p backend.Packed, out backend.Matrix) {
	s.widened += len(p.Bytes)
	s.Stream.Widen(p, out)
}

// narrowArray parses a .npy file of an n × d array in C order, whose type is spelled descr.
func narrowArray[T int8 | float32](t testing.TB, descr string, values []T, n, d int) *File {
	var header bytes.Buffer
	npy.NewWriter(&header, npy.C, n, d)
	content, err := binary.Append(bytes.Replace(header.Bytes(), []byte("<f8"), []byte(descr), 1), binary.LittleEndian, values)
	check.OK(t, err)
	f, err := parseArray(inMemory(content), Options{})
	check.OK(t, err)
	return f
}

// narrowStore returns random n × d values in one of the narrow forms, and their bits.
func narrowStore(t *testing.T, rng *rand.Rand, n, d int) (from table.Store, bits int) {
	bytes, floats := make([]int8, n*d), make([]float32, n*d)
	for k := range bytes {
		bytes[k] = int8(rng.IntN(5) - 2)
		floats[k] = float32(bytes[k]) / 2
	}
	switch rng.IntN(5) {
	case 0:
		return table.InMemory(n, d, rng.IntN(2) == 0, bytes), 8
	case 1:
		return table.InMemory(n, d, rng.IntN(2) == 0, floats), 32
	case 2:
		return narrowArray(t, "|i1", bytes, n, d).Store, 8
	case 3:
		turned := narrowArray(t, "<f4", floats, d, n)
		turned.Transpose()
		return turned.Store, 32
	}
	g, _ := randomGenotypes(n, d)
	g.swapped = make([]bool, d)
	for j := range g.swapped {
		g.swapped[j] = rng.IntN(2) == 0
	}
	return g.array(d), 2
}

func TestNarrowValuesReachAGPUAsTheyReachTheCPU(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	some := func(limit int) []int {
		picks := make([]int, 1+rng.IntN(limit))
		for k := range picks {
			picks[k] = rng.IntN(limit)
		}
		return picks
	}
	gpu := &asGPU{Stream: testbackend.ScopeOn(t, testbackend.Get(t)).Stream}
	for round := range 400 {
		n, d := 1+rng.IntN(23), 1+rng.IntN(23)
		if round%40 == 0 { // so that a read skips most of a line, and the work is shared
			d = 20000
		}
		from, bits := narrowStore(t, rng, n, d)
		cells, codes := table.New(n, d, from), []string{""}
		if rng.IntN(2) == 0 {
			cells.KeepRows(slices.Sorted(slices.Values(some(n))))
		}
		if rng.IntN(2) == 0 {
			codes = append(codes, "-1", "0.5")
		}
		var columns []int
		if rng.IntN(2) == 0 {
			columns = some(min(d, 50))
		}
		m := table.NewMissingCodes(codes, '.').Matrix(cells, columns, nil)
		_, err := m.Check(t.Context())
		check.OK(t, err)
		if rng.IntN(2) == 0 {
			m = m.Rows(some(cells.Rows))
		}
		n, d = m.Dims()
		if rng.IntN(2) == 0 {
			fill := make([]float64, d)
			for j := range fill {
				fill[j] = float64(j) + 0.25
			}
			m = m.Filled(fill)
		}
		j0 := rng.IntN(d)
		j1 := j0 + 1 + rng.IntN(d-j0)

		whole, err := m.Dense()
		check.OK(t, err)
		s, before := backend.NewScope(gpu), gpu.widened
		got, want := s.Values(m.Columns(s, j0, j1)), s.Values(s.FromGonum(whole.Slice(0, n, j0, j1)))
		s.Release()
		name := fmt.Sprintf("round %d, columns [%d, %d) of %d × %d in %d bits", round, j0, j1, n, d, bits)
		if slices.Compare(got, want) != 0 || m.Err() != nil {
			t.Fatalf("%s: got %v and %v, want %v", name, got, m.Err(), want)
		}
		if sent, stored := gpu.widened-before, (n*bits+7)/8*(j1-j0); sent != stored {
			t.Fatalf("%s: sent %d bytes, want %d", name, sent, stored)
		}
	}
}
