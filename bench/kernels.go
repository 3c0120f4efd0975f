package bench

import (
	"math"

	"github.com/ridgeless/ridgeless/backend"
)

func gaussian(s *backend.Scope, key backend.Key, rows, cols int) backend.Matrix {
	m := s.New(rows, cols)
	s.Draw(backend.Gaussian, key, 0, 0, m)
	return m
}

// positiveDefinite returns a random symmetric matrix with a condition number near 3.
func positiveDefinite(s *backend.Scope, n int) backend.Matrix {
	a := gaussian(s, 1, n, n)
	s.Mirror(a)
	s.AddConstant(a.Diagonal(), 4*math.Sqrt(float64(n))+4)
	return a
}

// sketch returns the answer that is m times a random vector.
func sketch(s *backend.Scope, m backend.Matrix) func() []float64 {
	return func() []float64 { return s.Values(s.Mul(m, gaussian(s, 3, m.Cols, 1))) }
}

// sketchSymmetric returns the sketch of a matrix that is given by its lower triangle.
func sketchSymmetric(s *backend.Scope, m backend.Matrix) func() []float64 {
	return func() []float64 {
		s.Mirror(m)
		return sketch(s, m)()
	}
}

// kernel returns work on n × d matrices, with its flops as a multiple of n²d, and
// its memory in such matrices.
func kernel(op string, n, d int, flops, matrices float64, prepare func(*backend.Scope) runner) Work {
	entries := float64(n) * float64(d)
	w := Work{Op: op, N: n, D: d, flops: flops * float64(n) * entries}
	w.cost = backend.Cost{Flops: w.flops, Steps: 1, Memory: backend.Bytes(matrices*entries + 4*float64(n+d))}
	w.prepare = func(s *backend.Scope) (runner, error) { return prepare(s), nil }
	return w
}

func gemm(n, d int) Work {
	return kernel("gemm", n, d, 2, 3, func(s *backend.Scope) runner {
		a, b, c := gaussian(s, 1, n, d), gaussian(s, 2, d, n), s.New(n, n)
		return func(s *backend.Scope, _ func()) (func() []float64, error) {
			s.Gemm(1, a, b, 0, c)
			return sketch(s, c), nil
		}
	})
}

func syrk(n, d int) Work {
	return kernel("syrk", n, d, 1, 1+float64(n)/float64(d), func(s *backend.Scope) runner {
		a, c := gaussian(s, 1, n, d), s.New(n, n)
		return func(s *backend.Scope, _ func()) (func() []float64, error) {
			s.Syrk(1, a, a, 0, c)
			return sketchSymmetric(s, c), nil
		}
	})
}

// syrk32 times a Gram matrix in float32, with the narrowing of its float64 factor. That
// factor holds signs, so that all backends must agree as closely as in float64.
func syrk32(n, d int) Work {
	return kernel("syrk32", n, d, 1, 2+float64(n)/float64(d), func(s *backend.Scope) runner {
		a, ones, c := s.Signs(gaussian(s, 1, n, d)), s.Full(d, 1, 1), s.New(n, n)
		return func(s *backend.Scope, start func()) (func() []float64, error) {
			s.Fill(c, 0)
			start()
			s.AddGramsMixed(a, a, ones, []backend.Matrix{c})
			return sketchSymmetric(s, c), nil
		}
	})
}

// factorisation returns the work of overwriting a copy of a positive definite matrix.
func factorisation(op string, n int, flops, matrices float64, factor func(s *backend.Scope, a backend.Matrix) (func() []float64, error)) Work {
	return kernel(op, n, n, flops, matrices, func(s *backend.Scope) runner {
		original := positiveDefinite(s, n)
		return func(s *backend.Scope, start func()) (func() []float64, error) {
			a := s.Clone(original)
			start()
			return factor(s, a)
		}
	})
}

func cholesky(n, _ int) Work {
	return factorisation("cholesky", n, 1.0/3, 2, func(s *backend.Scope, a backend.Matrix) (func() []float64, error) {
		return func() []float64 {
			s.ClearUpper(a)
			return sketch(s, a)()
		}, s.Cholesky(a)
	})
}

func qr(n, _ int) Work {
	return factorisation("qr", n, 4.0/3, 3, func(s *backend.Scope, a backend.Matrix) (func() []float64, error) {
		r := s.New(n, n)
		s.QR(a, r, false)
		return func() []float64 { return s.Values(s.Mul(r.T(), s.Mul(r, gaussian(s, 3, n, 1)))) }, nil // free of R's signs
	})
}

// spectral returns a decomposition. Its answer is U·diag(values)·Uᵀ times a
// vector, which is the same whatever the signs of U.
func spectral(op string, n int, flops, matrices float64, decompose func(backend.Stream, backend.Matrix, backend.Matrix) error) Work {
	w := factorisation(op, n, flops, matrices, func(s *backend.Scope, u backend.Matrix) (func() []float64, error) {
		values := s.New(n, 1)
		return func() []float64 {
			return s.Values(s.Mul(u, s.Hadamard(values, s.Mul(u.T(), gaussian(s, 3, n, 1)))))
		}, decompose(s, u, values)
	})
	w.cost.Flops = 0
	w.cost = w.cost.Plus(backend.EighCost(n))
	return w
}

// The flops of these two are those of a reduction, divide and conquer without
// deflation, and the way back.
func eigh(n, _ int) Work { return spectral("eigh", n, 14.0/3, 5, backend.Stream.Eigh) }
func svd(n, _ int) Work  { return spectral("svd", n, 6, 6, backend.Stream.SVD) }

func draw(n, d int) Work {
	w := kernel("draw", n, d, 0, 1, func(s *backend.Scope) runner {
		out := s.New(n, d)
		return func(s *backend.Scope, _ func()) (func() []float64, error) {
			s.Draw(backend.Gaussian, 1, 0, 0, out)
			return sketch(s, out), nil
		}
	})
	w.cost.Draws = float64(n) * float64(d)
	w.bytes = 8 * w.cost.Draws
	return w
}

// flopsPerByte prices a pass over memory in a [backend.Cost].
const flopsPerByte = 4

// A driverCopier is a GPU's stream. Its driver's copy is a fairer yardstick than a kernel of ours.
type driverCopier interface{ CopyByDriver(dst, src backend.Matrix) }

func copying(n, d int) Work {
	w := kernel("copy", n, d, 0, 2, func(s *backend.Scope) runner {
		a, out := gaussian(s, 1, n, d), s.New(n, d)
		copyTo := s.Copy
		if card, ok := s.Stream.(driverCopier); ok {
			copyTo = card.CopyByDriver
		}
		return func(s *backend.Scope, _ func()) (func() []float64, error) {
			copyTo(out, a)
			return sketch(s, out), nil
		}
	})
	w.bytes = 16 * float64(n) * float64(d)
	w.cost.Flops = flopsPerByte * w.bytes
	return w
}
