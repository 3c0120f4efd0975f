package backendtest

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
)

// A Scale is the sizes of a job.
type Scale struct {
	Order     int // of its Gram matrices, and the rows of its panels
	Columns   int // of a panel
	EighOrder int // 0 if it decomposes nothing
}

// AtScale returns checks of the operations at sizes too large for references on the
// host. Each applies a result to a random vector, and compares that with what
// products of the inputs and vectors give. They hold up to six matrices of each size.
func AtScale(scale Scale) []Check {
	// cuSOLVER's QR and SVD are slow for their flops.
	const mostForQR, mostForSVD = 1024, 256
	n := scale.Order
	var checks []Check
	for _, c := range []struct {
		name       string
		rows, cols int
		body       func(s *session, x backend.Matrix)
	}{
		{"Draw", n, scale.Columns, probeDraw},
		{"Widen", n, scale.Columns, probeWiden},
		{"element-wise steps", n, scale.Columns, probeElementwise},
		{"products", n, scale.Columns, probeProducts},
		{"AddGramsMixed", n, scale.Columns, probeMixed},
		{"Cholesky", n, n, probeCholesky},
		{"Eigh", scale.EighOrder, scale.EighOrder, probeEigh},
		{"QR", 2 * min(n, mostForQR), min(n, mostForQR), probeQR},
		{"SVD", min(n, mostForSVD), min(n, mostForSVD), probeSVD},
	} {
		if c.rows == 0 || c.cols == 0 {
			continue
		}
		checks = append(checks, Check{Name: fmt.Sprintf("%s at %d × %d", c.name, c.rows, c.cols), body: func(s *session) {
			x := s.New(c.rows, c.cols)
			s.Draw(backend.Gaussian, probeKey, 0, 0, x)
			c.body(s, x)
		}})
	}
	return checks
}

const (
	probeKey = 1
	// probeTolerance is relative. The matrices are well conditioned, and leave it a margin of over a thousand.
	probeTolerance = 1e-10
)

// probe returns a random column.
func (s *session) probe(n int) backend.Matrix { return s.FromVector(s.random(n, 1).Data) }

// times returns the product of some matrices, from the right. The last is a column.
func (s *session) times(factors ...backend.Matrix) backend.Matrix {
	product := factors[len(factors)-1]
	for _, factor := range slices.Backward(factors[:len(factors)-1]) {
		product = s.Mul(factor, product)
	}
	return product
}

func (s *session) wantClose(operation string, got, want backend.Matrix) {
	s.wantCloseValues(operation, s.Values(got), s.Values(want))
}

func (s *session) wantCloseValues(operation string, got, want []float64) {
	s.title = operation
	if off := floats.Distance(got, want, 2) / floats.Norm(want, 2); !(off <= probeTolerance) {
		s.faultf("the relative error is %.1e", off)
	}
}

// wantEdges looks at the edges and the middle of x, since the host computes its entries slowly.
func (s *session) wantEdges(operation string, x backend.Matrix, entry func(i, j int) float64) {
	var got, want []float64
	for _, j := range []int{0, x.Cols / 2, x.Cols - 1} {
		got = append(got, s.Values(x.Col(j))...)
		want = append(want, tabulate(x.Rows, 1, func(i, _ int) float64 { return entry(i, j) }).Data...)
	}
	last := x.Rows - 1
	got = append(got, s.Values(x.Row(last))...)
	want = append(want, tabulate(1, x.Cols, func(_, j int) float64 { return entry(last, j) }).Data...)
	s.wantCloseValues(operation, got, want)
}

func probeDraw(s *session, x backend.Matrix) {
	s.wantEdges("Draw", x, func(i, j int) float64 { return backend.Sample(backend.Gaussian, probeKey, i, j) })
}

func probeElementwise(s *session, x backend.Matrix) {
	u, values := s.probe(x.Rows), s.random(x.Cols, 1).Data
	v, out := s.FromVector(values), s.New(x.Rows, x.Cols)

	s.Map(backend.Product, 1, x, 0, u.Broadcast(x.Rows, x.Cols), out)
	s.wantClose("Map", s.times(out, v), s.Hadamard(s.times(x, v), u))
	s.wantClose("Reduce", s.Columns(backend.Dot, x, u.Broadcast(x.Rows, x.Cols)).T(), s.times(x.T(), u))

	backwards, reversed := make([]int, x.Cols), make([]float64, x.Cols)
	for j := range backwards {
		backwards[j], reversed[j] = x.Cols-1-j, values[x.Cols-1-j]
	}
	s.Gather(x, backwards, out)
	s.wantClose("Gather", s.times(out, v), s.times(x, s.FromVector(reversed)))

	const rho = 0.9
	scanned := slices.Clone(values) // a scan of x's columns is one of v, from the other end
	for j := x.Cols - 2; j >= 0; j-- {
		scanned[j] += rho * scanned[j+1]
	}
	want := s.times(x, s.FromVector(scanned))
	s.Scan(rho, x)
	s.wantClose("Scan", s.times(x, v), want)
}

func probeProducts(s *session, x backend.Matrix) {
	u, gram := s.probe(x.Rows), s.Gram(x)
	s.wantClose("Syrk", s.times(gram, u), s.times(x, x.T(), u))

	roots := s.probe(x.Cols)
	weights := s.Hadamard(roots, roots)
	weighted := s.Hadamard(x, weights.T())
	want := s.times(weighted, x.T(), u)
	s.Syrk(1, x, weighted, 0, gram)
	s.Mirror(gram)
	s.wantClose("Syrk of two matrices", s.times(gram, u), want)

	s.Fill(gram, 0)
	s.AddGrams(x, weights, []backend.Matrix{gram})
	s.Mirror(gram)
	s.wantClose("AddGrams", s.times(gram, u), want)

	s.Gemm(1, weighted, x.T(), 0, gram)
	s.wantClose("Gemm", s.times(gram, u), want)
	s.Gemm(1, gram.T(), x, 0, weighted)
	s.wantClose("Gemm", s.times(weighted, roots), s.times(gram.T(), x, roots))
}

// makeDefinite turns a Gaussian square into a symmetric one with a condition number near 3.
func (s *session) makeDefinite(a backend.Matrix) {
	s.Mirror(a)
	s.AddConstant(a.Diagonal(), 4*math.Sqrt(float64(a.Rows))+4)
}

func probeCholesky(s *session, a backend.Matrix) {
	s.makeDefinite(a)
	v, l := s.probe(a.Rows), s.Clone(a)
	av := s.times(a, v)
	s.wantError("Cholesky", s.Cholesky(l), nil)
	s.ClearUpper(l)
	s.wantClose("Cholesky", s.times(l, l.T(), v), av)

	s.Trsm(backend.Lower, l, a)
	s.wantClose("Trsm", s.times(l, a, v), av)
	s.Trmm(backend.Lower, l, a)
	s.wantClose("Trmm", s.times(a, v), av)
	s.CholeskyInverse(l)
	s.wantClose("CholeskyInverse", s.times(l, av), v)
}

func probeEigh(s *session, a backend.Matrix) {
	s.makeDefinite(a)
	v, values := s.probe(a.Rows), s.New(a.Rows, 1)
	av := s.times(a, v)
	s.wantError("Eigh", s.Eigh(a, values), nil)
	s.wantClose("Eigh", s.times(a, s.Hadamard(values, s.times(a.T(), v))), av)
	s.wantClose("Eigh's vectors", s.times(a, a.T(), v), v)
}

func probeQR(s *session, a backend.Matrix) {
	v, r := s.probe(a.Cols), s.New(a.Cols, a.Cols)
	av := s.times(a, v)
	s.QR(a, r, true)
	s.wantClose("QR", s.times(a, r, v), av)
	s.wantClose("QR's Q", s.times(a.T(), a, v), v)
}

func probeSVD(s *session, a backend.Matrix) {
	v, values := s.probe(a.Rows), s.New(a.Rows, 1)
	want := s.times(a, a.T(), v)
	s.wantError("SVD", s.SVD(a, values), nil)
	s.wantClose("SVD", s.times(a, s.Hadamard(s.Hadamard(values, values), s.times(a.T(), v))), want)
	s.wantClose("SVD's vectors", s.times(a, a.T(), v), v)
}
