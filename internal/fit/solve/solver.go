package solve

import (
	"math"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// A Solver is a linear map from targets to weights. Each column of y is one
// target, on the working rows of a design. Results last until s is released.
type Solver interface {
	// Weights returns a row of weights for each target.
	Weights(s *backend.Scope, y backend.Matrix) gram.Source
	// Residual returns what those weights leave of y.
	Residual(s *backend.Scope, y backend.Matrix) backend.Matrix
}

type problem struct {
	metric covariance.Matrix
	mu     float64
}

// Solver returns the solver of one metric and one finite penalty, by the
// cheapest route that keeps the answer. For many penalties, use [Design.Spectrum].
func (d *Design) Solver(metric covariance.Matrix, mu float64) (Solver, error) {
	key := problem{metric, mu}
	if solver, known := d.solvers.Find(key); known {
		return solver, nil
	}
	solver, err := d.newSolver(key)
	if err == nil {
		d.solvers.Set(key, solver)
	}
	return solver, err
}

func (d *Design) newSolver(p problem) (Solver, error) {
	if p.mu == 0 && d.Determined(p.metric) {
		return d.tall, nil
	}
	if inverse := d.invert(p); inverse != nil {
		return inverse, nil
	}
	spectrum, err := d.Spectrum(p.metric)
	if err != nil {
		return nil, err
	}
	return spectrum.Penalized(p.mu), nil
}

// Inverse is the solver that holds B = (X·A·Xᵀ + μ·I)⁻¹.
type Inverse struct {
	B         backend.Matrix
	Condition float64 // a bound on that of B
	design    *Design
	problem
	square   backend.Matrix
	ofSquare float64 // tr B²
	typical  float64 // the root mean square of the eigenvalues of X·A·Xᵀ
}

// A candidate is an inverse whose condition has not been read yet.
type candidate struct {
	kept        *backend.Scope
	b           backend.Matrix
	ofGram, ofB func() float64 // the squared Frobenius norms; that of b is NaN if there is no inverse
}

// Expect starts on a problem that [Design.Solver] will be asked for. The
// conditions of all that were expected are then read in one wait.
func (d *Design) Expect(metric covariance.Matrix, mu float64) {
	p := problem{metric, mu}
	_, started := d.candidates.Find(p)
	_, solved := d.solvers.Find(p)
	if started || solved || mu == 0 && d.Determined(metric) {
		return
	}
	kept := d.s.Temp()
	d.s.Defer(kept.Release)
	if d.triangular && p == (problem{covariance.Identity, 0}) {
		d.candidates.Set(p, d.invertTriangle(kept))
		return
	}
	k := d.Gram(metric)
	b := kept.Clone(k)
	if mu != 0 {
		kept.AddConstant(b.Diagonal(), mu)
	}
	kept.CholeskyOrNaN(b)
	kept.CholeskyInverse(b)
	d.candidates.Set(p, &candidate{kept, b, d.readings.Dot(k, k), d.readings.Dot(b, b)})
}

// invert returns nil unless the matrix is well conditioned. A Cholesky
// factorisation that succeeds does not show that.
func (d *Design) invert(p problem) *Inverse {
	d.Expect(p.metric, p.mu)
	c, _ := d.candidates.Find(p)
	if c == nil {
		return nil
	}
	bound := (math.Sqrt(c.ofGram()) + p.mu) * math.Sqrt(c.ofB())
	if bound > safeCondition { // the spectral norms are costlier, and sharper
		readings := NewReadings(c.kept)
		ofGram, ofB := readings.norm(d.Gram(p.metric)), readings.norm(c.b)
		bound = (ofGram() + p.mu) * ofB()
	}
	if bound <= safeCondition {
		return &Inverse{B: c.b, Condition: bound, design: d, problem: p, ofSquare: c.ofB(), typical: math.Sqrt(c.ofGram() / float64(c.b.Rows))}
	}
	c.kept.Release()
	d.candidates.Set(p, nil)
	return nil
}

func norm(s *backend.Scope, a backend.Matrix) float64 {
	t := s.Temp()
	defer t.Release()
	return NewReadings(t).norm(a)()
}

func (r *Readings) norm(a backend.Matrix) func() float64 {
	return r.topEigenvalue(a.Rows, func(v, out backend.Matrix) { r.s.Gemm(1, a, v, 0, out) })
}

// TopEigenvalue estimates the largest eigenvalue of a positive semidefinite
// operator of order n by the power method: from below, and within a few percent.
func TopEigenvalue(s *backend.Scope, n int, apply func(v, out backend.Matrix)) float64 {
	t := s.Temp()
	defer t.Release()
	return NewReadings(t).topEigenvalue(n, apply)()
}

func (r *Readings) topEigenvalue(n int, apply func(v, out backend.Matrix)) func() float64 {
	const iterations = 24
	t := r.s.Temp()
	defer t.Release()
	v, image, size := t.New(n, 1), t.New(n, 1), t.New(1, 1)
	t.Draw(backend.Gaussian, 0, 0, 0, image)
	for range iterations {
		t.Reduce(backend.AbsMax, image, image, size)
		t.Map(backend.Quotient, 1, image, 0, size.Broadcast(n, 1), v)
		apply(v, image)
	}
	along, square := r.Dot(v, image), r.Dot(v, v)
	return func() float64 {
		if along() == 0 {
			return 0
		}
		return along() / square()
	}
}

// Square returns B², for reading only.
func (v *Inverse) Square() backend.Matrix {
	if v.square.Buffer == nil {
		v.square = v.design.s.Gram(v.B)
	}
	return v.square
}

// Weights implements [Solver].
func (v *Inverse) Weights(s *backend.Scope, y backend.Matrix) gram.Source {
	return v.metric.Times(s, v.design.Combine(s, s.Mul(v.B, y)))
}

// Residual implements [Solver].
func (v *Inverse) Residual(s *backend.Scope, y backend.Matrix) backend.Matrix {
	residual := s.New(y.Rows, y.Cols)
	s.Gemm(v.mu, v.B, y, 0, residual)
	return residual
}

// Then returns the solver that adds to the weights of first those that second
// fits to its residual.
func Then(first, second Solver) Solver { return stages{first, second} }

type stages struct{ first, second Solver }

func (st stages) Weights(s *backend.Scope, y backend.Matrix) gram.Source {
	return gram.Add(st.first.Weights(s, y), st.second.Weights(s, st.first.Residual(s, y)))
}

func (st stages) Residual(s *backend.Scope, y backend.Matrix) backend.Matrix {
	return st.second.Residual(s, st.first.Residual(s, y))
}
