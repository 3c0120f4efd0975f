package gram_test

import (
	"math"
	"testing"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/test/check"
)

// counting counts the columns that are multiplied in float32.
type counting struct {
	backend.Stream
	columns int
}

func (c *counting) AddGramsMixed(a, b, weights backend.Matrix, grams []backend.Matrix) {
	c.columns += a.Cols
	c.Stream.AddGramsMixed(a, b, weights, grams)
}

// declared is a source that knows its values to be small integers.
type declared struct {
	gram.Source
	bound int
}

func (d *declared) IntegerBound() int { return d.bound }

func TestDeclaredIntegersStayExactAtTheirBound(t *testing.T) {
	const n, d = 256, 1200
	noise := check.Gaussian(1, n, d)
	for _, bound := range []int{128, 255} {
		x := check.Entries(n, d, func(i, j int) float64 { return float64(bound) - max(math.Copysign(1, noise.At(i, j)), 0) })
		stream := &counting{Stream: check.Scope(t).Stream}
		s := backend.NewScope(stream)
		source := gram.Cached(s, &declared{gram.Resident(s.FromGonum(x)), bound})
		k := gram.Accumulate(s, gram.TryIntegers(source), []gram.Weights{ones}, nil)[0]
		check.Near(t, "the Gram matrix", s.ToGonum(k), check.Mul(x, x.T()), 1e-15)
		if stream.columns != d || gram.IntegerBound(source) != bound {
			t.Errorf("%d columns took float32, under the bound %d", stream.columns, gram.IntegerBound(source))
		}
		s.Release()
	}
}

func ones(dst []float64, _ int) {
	for j := range dst {
		dst[j] = 1
	}
}

func TestSmallIntegersTakeFloat32AndLoseNothing(t *testing.T) {
	const n, d, width = 256, 1200, 600
	noise := check.Gaussian(1, n, d)
	for name, c := range map[string]struct {
		least, last float64 // entries are least or one more, but for the last
		inFloat32   int
	}{
		"int8":            {-128, 127, d},
		"uint8":           {254, 0, d},
		"a large integer": {1, 5001, width},
		"a fraction":      {1, 1 + 0x1p-30, width},
	} {
		x := check.Entries(n, d, func(i, j int) float64 { return c.least + max(math.Copysign(1, noise.At(i, j)), 0) })
		x.Set(n-1, d-1, c.last)
		stream := &counting{Stream: check.Scope(t).Stream}
		s := backend.NewScope(stream)
		k := gram.Accumulate(s, gram.TryIntegers(gram.Narrow(gram.Resident(s.FromGonum(x)), width)), []gram.Weights{ones}, nil)[0]
		check.Near(t, name, s.ToGonum(k), check.Mul(x, x.T()), 1e-15)
		if stream.columns != c.inFloat32 {
			t.Errorf("%s: %d columns took float32, want %d", name, stream.columns, c.inFloat32)
		}
		s.Release()
	}
}
