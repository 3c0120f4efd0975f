package l1

import (
	"math"

	"github.com/ridgeless/ridgeless/backend"
)

// A hessian is that of a fit's objective on its support, at some earlier point. It serves
// for as long as its steps make good progress: under the lasso, along the whole path.
type hessian struct {
	factor     cholesky  // of the first coefficients of the support; the others are entering
	curvatures []float64 // of the weighted losses; empty when they must be taken anew
	ridge      float64   // λ·(1 − ρ)
	// Some more on the diagonal lets dependent columns enter, and shortens steps that have failed.
	damping  float64 // for a column of size 1
	failures int
}

// discard has the next step take a new Hessian, with less damping.
func (h *hessian) discard() { h.curvatures, h.failures = h.curvatures[:0], max(h.failures-1, 0) }

// distrust has the next step take a new Hessian, with more damping.
func (h *hessian) distrust() { h.curvatures, h.failures = h.curvatures[:0], h.failures+3 }

// renewHessian takes the present curvatures, and empties the factor.
func (f *fit) renewHessian() {
	const leastDamping = 1e-13
	h := &f.hessian
	h.curvatures, h.ridge, h.factor.order = append(h.curvatures[:0], f.curvatures...), f.at.lambda*(1-f.Ratio), 0
	h.damping = leastDamping * math.Pow10(h.failures) * max(f.meanCurvature(), leastDamping)
}

// diagonal returns what the penalty and the damping add to the Hessian of the loss.
func (f *fit) diagonal(coefficients []coefficient) []float64 {
	added := make([]float64, len(coefficients))
	for k, c := range coefficients {
		added[k] = f.hessian.damping*f.sizes[c.column]*f.sizes[c.column] + c.sign*c.sign*f.hessian.ridge
	}
	return added
}

// queueStep queues the work of a step on the backend, and returns the function that completes it.
func (f *fit) queueStep(s *backend.Scope, p *path) func() {
	if f.Ratio < 1 && len(f.support) > (f.n+f.free.Cols)*f.k {
		return func() { f.wideStep(s, p) }
	}
	if len(f.hessian.curvatures) == 0 {
		f.renewHessian()
	}
	factor := &f.hessian.factor
	if factor.order == len(f.support) {
		return func() { f.step(p) }
	}
	rows := s.New(len(f.support), len(f.support)-factor.order).T()
	f.setHessianRows(s, p, rows)
	factor.queueRows(s, rows)
	return func() {
		factor.appendRows(s.Values(rows.T()), rows.Rows)
		f.step(p)
	}
}

// supportColumns returns the column of X that each coefficient of the support has, and lists their scores.
func (f *fit) supportColumns(s *backend.Scope, p *path) (x backend.Matrix, scores []int) {
	places, scores := make([]int, len(f.support)), make([]int, len(f.support))
	for k, c := range f.support {
		places[k], scores[k] = p.places[c.column], c.score
	}
	return s.PickColumns(p.x, places), scores
}

// setHessianRows sets the last rows of the Hessian.
func (f *fit) setHessianRows(s *backend.Scope, p *path, rows backend.Matrix) {
	t := s.Temp()
	defer t.Release()
	x, scores := f.supportColumns(t, p)
	first, end := rows.Cols-rows.Rows, rows.Cols
	weighted := t.PickColumns(f.byScores(t, f.hessian.curvatures), scores[first:])
	t.MultiplyBy(weighted, x.ColRange(first, end))
	t.Gemm(1, weighted.T(), x, 0, rows)
	if f.k > 1 { // each sample has diag(p) − p·pᵀ
		classes := t.PickColumns(t.Identity(f.k), scores)
		t.MultiplyBy(rows, t.PickColumns(classes.T(), scores[first:]).T())
		t.MultiplyBy(x, t.PickColumns(f.chances(t), scores))
		t.Gemm(-1, weighted.T(), x, 1, rows)
	}
	t.AddScaled(rows.ColRange(first, end).Diagonal(), 1, t.FromVector(f.diagonal(f.support[first:])))
}

// byScores returns one of the fit's lists of samples, with a column for each score.
func (f *fit) byScores(s *backend.Scope, list []float64) backend.Matrix {
	return s.FromValues(f.k, f.n, list).T()
}

// chances returns the p of [glm.Multinomial], as the Hessian has them.
func (f *fit) chances(s *backend.Scope) backend.Matrix {
	return s.Hadamard(f.byScores(s, f.hessian.curvatures), f.byScores(s, f.overShares))
}

// wideStep is the step of an elastic net whose support outnumbers the samples. With the Hessian
// as BᵀB + D, it solves with I + B·D⁻¹·Bᵀ. It sends all coefficients that would change
// their sign to 0 at once, and solves again for the others.
func (f *fit) wideStep(s *backend.Scope, p *path) {
	t := s.Temp()
	defer t.Release()
	f.renewHessian()
	f.hessian.damping *= 1e3 // so that D⁻¹ leaves the identity some digits
	scales, pull := f.diagonal(f.support), make([]float64, len(f.support))
	for k, c := range f.support {
		scales[k] = 1 / math.Sqrt(scales[k])
		pull[k] = -scales[k] * f.slope(p, c)
	}
	b := f.rootOfHessian(t, p)
	t.MultiplyBy(b, t.FromVector(scales).T())
	system := t.Identity(b.Rows)
	t.Syrk(1, b, b, 1, system)

	stopped := make([]bool, len(pull)) // whose pull is then their whole move, to 0
	for t.Err() == nil {
		u := t.Temp()
		factor, image := u.Clone(system), u.Mul(b, u.FromVector(pull))
		u.CholeskyOrNaN(factor)
		u.CholeskySolve(factor, image)
		resistance := u.Values(u.Mul(b.T(), image))
		u.Release()

		var crossing []int
		for k := range f.support {
			c := &f.support[k]
			if value := c.value + scales[k]*(pull[k]-resistance[k]); !stopped[k] && c.sign*value < 0 {
				crossing, stopped[k], pull[k] = append(crossing, k), true, -c.value/scales[k]
			}
		}
		if crossing == nil {
			var kept []coefficient
			for k, c := range f.support {
				if c.value += scales[k] * (pull[k] - resistance[k]); !stopped[k] {
					kept = append(kept, c)
				}
			}
			f.support = kept
			break
		}
		leaving := u.PickColumns(b, crossing)
		u.Syrk(-1, leaving, leaving, 1, system)
		u.Release()
	}
	f.evaluated, f.hessian.curvatures = false, f.hessian.curvatures[:0]
}

// rootOfHessian returns a B with a row for each sample and score, such that BᵀB is the loss's Hessian on the support.
func (f *fit) rootOfHessian(s *backend.Scope, p *path) backend.Matrix {
	x, scores := f.supportColumns(s, p)
	roots := s.Sqrt(f.byScores(s, f.hessian.curvatures))
	if f.k == 1 {
		s.MultiplyBy(x, roots)
		return x
	}
	b := s.New(f.n*f.k, x.Cols)
	classes, chances := s.PickColumns(s.Identity(f.k), scores), s.PickColumns(f.chances(s), scores)
	for class := range f.k { // diag(p) − p·pᵀ = RᵀR, for R = diag(√p)·(I − 1·pᵀ)
		block := b.RowRange(class*f.n, (class+1)*f.n)
		s.Map(backend.Linear, -1, chances, 1, classes.Row(class).Broadcast(f.n, x.Cols), block)
		s.MultiplyBy(block, x)
		s.MultiplyBy(block, roots.Col(class))
	}
	return b
}
