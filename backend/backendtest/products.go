package backendtest

import (
	"fmt"
	"math"

	"github.com/ridgeless/ridgeless/backend"
)

// productSizes returns the m, n and k of products.
func (s *session) productSizes() [][3]int {
	var sizes [][3]int
	for _, shape := range s.shapes() {
		if max(shape[0], shape[1]) < 1000 {
			sizes = append(sizes, [3]int{shape[0], shape[1], pick(s, s.orders()...)})
		}
	}
	if s.thorough {
		for range 4 { // in several orientations
			sizes = append(sizes, [][3]int{
				{1, 1, 20011}, {3, 2, 9001}, {150, 1, 3001}, {3001, 1, 150}, {1, 700, 333},
				{600, 3, 500}, {4, 600, 500}, {50, 41, 1100}, {300, 280, 1},
			}...)
		}
		sizes = append(sizes, [3]int{30, 4500, 9}, [3]int{4500, 30, 9})
	}
	return sizes
}

// factors returns alpha and beta, and what the output holds beforehand.
func (s *session) factors(rows, cols int) (alpha, beta float64, before, scaled table) {
	alpha, beta = pick(s, 1, -1, 0.7), pick(s, 0, 0, 1, -1.3)
	if beta == 0 {
		return alpha, beta, unset(rows, cols), filled(rows, cols, 0)
	}
	before = s.random(rows, cols)
	return alpha, beta, before, before.scaled(beta)
}

// productError bounds the rounding of a sum of k products of numbers below 1.
func productError(k int) float64 { return threshold * epsilon * float64(k+1) }

func checkGemm(s *session) {
	for _, size := range s.productSizes() {
		s.tryGemm(size[0], size[1], size[2], orientations{s.flip(), s.flip(), s.flip()})
	}
	// A library has other code for each way in which the operands lie, and for a single column.
	for way := range 8 {
		lying := orientations{way&1 > 0, way&2 > 0, way&4 > 0}
		s.tryGemm(35, 33, 34, lying)
		s.tryGemm(35, 1, 34, lying)
	}
}

// orientations say which operands of a product are transposes of column-major matrices.
type orientations struct{ a, b, c bool }

func (s *session) tryGemm(m, n, k int, lying orientations) {
	alpha, beta, before, scaled := s.factors(m, n)
	s.try(fmt.Sprintf("Gemm %d × %d × %d, alpha %v, beta %v", m, n, k, alpha, beta), func() {
		a, b := s.random(m, k), s.random(k, n)
		left, right := s.place(regular, lying.a, a, math.NaN(), false), s.place(regular, lying.b, b, math.NaN(), false)
		c := s.place(regular, lying.c, before, sentinel, true)
		s.Gemm(alpha, left.Matrix, right.Matrix, beta, c.Matrix)
		s.wantEntries(s.read(c), scaled.plus(alpha, a.times(b)), productError(k), 0)
	})
}

// gramSizes returns the orders and the numbers of columns of symmetric products.
func (s *session) gramSizes() [][2]int {
	var sizes [][2]int
	for _, n := range s.orders() {
		sizes = append(sizes, [2]int{n, pick(s, s.orders()...)}, [2]int{pick(s, s.orders()...), n})
	}
	if s.thorough {
		sizes = append(sizes, [2]int{1, 5000}, [2]int{3, 5000}, [2]int{100, 1100}, [2]int{530, 40})
	}
	return sizes
}

func checkSyrk(s *session) {
	for _, size := range s.gramSizes() {
		for _, distinct := range []bool{false, true} {
			n, k := size[0], size[1]
			alpha, beta, before, scaled := s.factors(n, n)
			s.try(fmt.Sprintf("Syrk %d × %d, alpha %v, beta %v, b distinct %v", n, k, alpha, beta, distinct), func() {
				a, c := s.random(n, k), s.output(regular, before.lower(math.NaN()))
				b, left := a, s.input(regular, a)
				right := left
				if distinct {
					b = scaleColumns(a, s.random(k, 1), 0)
					right = s.input(regular, b)
				}
				s.Syrk(alpha, left, right, beta, c.Matrix)
				s.wantEntries(s.read(c).lower(0), scaled.plus(alpha, a.times(b.t())).lower(0), productError(k), 0)
			})
		}
	}
}

// scaleColumns returns a·diag(column k of weights).
func scaleColumns(a, weights table, k int) table {
	return tabulate(a.Rows, a.Cols, func(i, j int) float64 { return a.at(i, j) * weights.at(j, k) })
}

func checkAddGrams(s *session) {
	for _, size := range s.gramSizes() {
		n, width, count := size[0], size[1], pick(s, 0, 1, 2, 3, 3, 5)
		s.try(fmt.Sprintf("AddGrams %d × %d, %d weights", n, width, count), func() {
			x, before := s.random(n, width), s.random(n, n).lower(math.NaN())
			weights := tabulate(width, count, func(_, k int) float64 {
				if k == 1 {
					return 1
				}
				return max(s.rng.Float64()-0.1, 0)
			})
			outputs, grams := make([]*operand, count), make([]backend.Matrix, count)
			for k := range grams {
				outputs[k] = s.output(regular, before)
				grams[k] = outputs[k].Matrix
			}
			s.AddGrams(s.input(regular, x), s.input(regular, weights), grams)
			for k, gram := range outputs {
				want := before.plus(1, scaleColumns(x, weights, k).times(x.t()))
				s.wantEntries(s.read(gram).lower(0), want.lower(0), productError(width), 0)
			}
		})
	}
}

func checkTriangular(s *session) {
	for _, shape := range s.shapes() {
		n, cols := shape[0], shape[1]
		if n > 1000 {
			continue
		}
		// Without the damping, the condition number grows exponentially with n.
		damping := pick(s, 1, 1/float64(n+1))
		l := s.random(n, n).scaled(damping)
		for i := range n {
			l.set(i, i, pick(s, -1.0, 1)*(1+s.rng.Float64()))
		}
		for _, triangle := range []backend.Triangle{backend.Lower, backend.Upper} {
			t, stored, name := l.lower(0), l.lower(math.NaN()), "lower"
			if triangle == backend.Upper {
				t, stored, name = t.t(), stored.t(), "upper"
			}
			b := s.random(n, cols)
			s.try(fmt.Sprintf("Trmm %s, %d × %d", name, n, cols), func() {
				out := s.output(regular, b)
				s.Trmm(triangle, s.input(regular, stored), out.Matrix)
				s.wantEntries(s.read(out), t.times(b), productError(n), 0)
			})
			s.try(fmt.Sprintf("Trsm %s, %d × %d", name, n, cols), func() {
				out := s.output(regular, b)
				s.Trsm(triangle, s.input(regular, stored), out.Matrix)
				x := s.read(out)
				s.wantResidual("T·X − B", t.times(x), b, t.norm()*x.norm())
			})
		}
	}
}
