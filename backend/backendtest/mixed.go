package backendtest

import (
	"fmt"
	"math"

	"github.com/ridgeless/ridgeless/backend"
)

// epsilon32 is the largest relative error of a rounding to float32.
const epsilon32 = 0x1p-24

func checkAddGramsMixed(s *session) {
	sizes := append(s.gramSizes(), [2]int{10, 2*backend.MixedRun + 3})
	if s.thorough {
		sizes = append(sizes, [2]int{50, backend.MixedRun}, [2]int{50, backend.MixedRun + 1}, [2]int{5, 40 * backend.MixedRun})
	}
	for _, size := range sizes {
		n, width := size[0], size[1]
		s.try(fmt.Sprintf("AddGramsMixed %d × %d, of integers", n, width), func() { s.mixedIntegers(n, width) })
		for _, distinct := range []bool{false, true} {
			s.try(fmt.Sprintf("AddGramsMixed %d × %d, b distinct %v", n, width, distinct), func() { s.mixedReals(n, width, distinct) })
		}
	}
	s.try("AddGramsMixed at the limits of its range", s.mixedLimits)
}

// checkGemmMixed takes small integers, whose products float32 does not round.
func checkGemmMixed(s *session) {
	integers := func(int, int) float64 { return float64(s.rng.IntN(64) - 32) }
	for _, size := range [][3]int{{0, 2, 3}, {2, 3, 0}, {1, 1, 1}, {7, 50, 9}, {53, 18, 2*backend.MixedRun + 3}, {200, 210, 40}} {
		m, n, k := size[0], size[1], size[2]
		s.try(fmt.Sprintf("GemmMixed %d × %d × %d", m, n, k), func() {
			a, b, c := tabulate(m, k, integers), tabulate(k, n, integers), s.output(regular, filled(m, n, math.NaN()))
			s.GemmMixed(4, s.input(regular, a), s.input(regular, b), c.Matrix)
			s.wantEqual(s.read(c), filled(m, n, 0).plus(4, a.times(b)))
		})
	}
}

// addMixed returns the lower triangles that AddGramsMixed makes of before.
func (s *session) addMixed(a, b backend.Matrix, weights, before table) (sums []table) {
	outputs, grams := make([]*operand, weights.Cols), make([]backend.Matrix, weights.Cols)
	for k := range grams {
		outputs[k] = s.output(regular, before.lower(math.NaN()))
		grams[k] = outputs[k].Matrix
	}
	s.AddGramsMixed(a, b, s.input(regular, weights), grams)
	for _, output := range outputs {
		sums = append(sums, s.read(output).lower(0))
	}
	return sums
}

// mixedIntegers takes odd entries at the limit, whose sum a longer run would round.
func (s *session) mixedIntegers(n, width int) {
	x := tabulate(n, width, func(i, _ int) float64 {
		if i%2 == 0 {
			return backend.MixedExact
		}
		return float64(s.rng.IntN(256) - 128)
	})
	weights := tabulate(width, 2, func(_, k int) float64 { return max(float64(1-k), pick(s, 0.0, 1)) })
	before, a := tabulate(n, n, func(i, j int) float64 { return float64(i+j) + 0x1p-10 }), s.input(regular, x)
	for k, got := range s.addMixed(a, a, weights, before) {
		s.wantEqual(got, before.plus(1, scaleColumns(x, weights, k).times(x.t())).lower(0))
	}
}

// mixedReals takes columns far outside float32's range, which their weights bring back.
func (s *session) mixedReals(n, width int, distinct bool) {
	units := tabulate(width, 1, func(int, int) float64 { return pick(s, 1, 1e-70, 1e70) })
	weights := tabulate(width, pick(s, 0, 1, 2, 3), func(j, _ int) float64 {
		return max(s.rng.Float64()-0.1, 0) / (units.Data[j] * units.Data[j])
	})
	a, before := scaleColumns(s.random(n, width), units, 0), s.random(n, n)
	b, left := a, s.input(regular, a)
	right := left
	if distinct {
		b = scaleColumns(a, s.random(width, 1), 0)
		right = s.input(regular, b)
	}
	// The sum of a run is at most its length, and its roundings add up as a random
	// walk, as do the errors of the runs. The 10 bits of TF32 miss this bound at small widths.
	tolerance := 4 * epsilon32 * math.Sqrt(float64(width)) * float64(min(width, backend.MixedRun))
	for k, got := range s.addMixed(left, right, weights, before) {
		s.wantEntries(got, before.plus(1, scaleColumns(a, weights, k).times(b.t())).lower(0), tolerance, 0)
	}
}

// mixedLimits requires the largest and the smallest rows that are allowed, no silent
// overflow, and a NaN that keeps to its own row and column.
func (s *session) mixedLimits() {
	const width, small = 2 * backend.MixedRun, 0x1p-30
	rows := []float64{backend.MixedLargest, small, 0x1p100, math.NaN()}
	x := s.input(regular, tabulate(len(rows), width, func(i, _ int) float64 { return rows[i] }))
	got := s.addMixed(x, x, filled(width, 1, 1), filled(len(rows), len(rows), 0))[0]
	want := tabulate(len(rows), len(rows), func(i, j int) float64 { return width * rows[i] * rows[j] })
	for _, j := range []int{0, 2} { // beyond float32, but right on a backend that stays in float64
		if math.IsInf(got.at(2, j), 1) {
			want.set(2, j, math.Inf(1))
		}
	}
	s.wantEqual(got, want.lower(0))
}

// probeMixed takes signs, on which float32 is exact.
func probeMixed(s *session, x backend.Matrix) {
	s.Copy(x, s.Signs(x))
	u, ones := s.probe(x.Rows), s.Full(x.Cols, 1, 1)
	for _, b := range []backend.Matrix{x, s.Hadamard(x, s.Signs(s.probe(x.Cols)).T())} {
		gram := s.Zeros(x.Rows, x.Rows)
		s.AddGramsMixed(x, b, ones, []backend.Matrix{gram})
		s.Mirror(gram)
		s.wantClose("AddGramsMixed", s.times(gram, u), s.times(x, b.T(), u))
	}
}
