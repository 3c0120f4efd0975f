package risk

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

// A KernelDraw is n samples, with a kernel k and a random target function f. A fit predicts Σ α_i·k(x_i, x),
// so its excess risk is Power − 2·αᵀh + αᵀMα. Over a new x, h_i is the mean of k(x_i, x)·f(x), and M_ij
// that of k(x_i, x)·k(x_j, x).
type KernelDraw struct {
	Gram backend.Matrix // k(x_i, x_j)
	// M is Low·Lowᵀ + Second. The lowest degrees are by far its largest part, and would round the rest away.
	Low, Second backend.Matrix
	// Targets and Cross are the means over f of f(x_i)·f(x_j), and of h_i·f(x_j).
	Targets, Cross backend.Matrix
	// Several returns so many draws of f, as columns of noisy targets y and of their h.
	Several func(count int) (y, h backend.Matrix)

	Power, Noise float64 // the mean square of f, and σ²
	Omitted      float64 // the most that Second lacks, in each entry of its diagonal
	Dimension    float64 // of the space of all fits
	HoldsTarget  bool    // f is in that space
	Detailed     bool
}

// A KernelRegression scores ridge on one draw, in the eigenvectors of its Gram matrix.
type KernelRegression struct {
	KernelDraw
	s       *backend.Scope
	vectors backend.Matrix
	values  []float64 // ascending, without those that are rounding
	floor   float64   // below which they are so

	second, coupling *mat.Dense // M, and that times Targets entry by entry
	cross, observed  []float64  // the diagonals of Cross and of the second moments of y
	secondError      float64
}

// NewKernelRegression returns the regression on a draw, which keeps its results in s.
func NewKernelRegression(s *backend.Scope, draw KernelDraw) (*KernelRegression, error) {
	n, vectors := draw.Gram.Rows, s.Clone(draw.Gram)
	ascending := s.New(n, 1)
	if err := s.Eigh(vectors, ascending); err != nil {
		return nil, err
	}
	values := s.Values(ascending)
	if s.Err() != nil {
		return nil, s.Err()
	}
	r := &KernelRegression{KernelDraw: draw, s: s, floor: 4 * TermRounding * values[n-1]}
	first, _ := slices.BinarySearch(values, r.floor)
	first = max(first, n-int(min(draw.Dimension, float64(n))))
	r.vectors, r.values = vectors.ColRange(first, n), values[first:]

	t := s.Temp()
	defer t.Release()
	second, targets := t.Mul(r.vectors.T(), t.Mul(draw.Second, r.vectors)), t.Mul(r.vectors.T(), t.Mul(draw.Targets, r.vectors))
	r.secondError = epsilon*t.AbsMax(second) + draw.Omitted
	low := t.Mul(r.vectors.T(), draw.Low)
	t.Gemm(1, low, low.T(), 1, second)
	r.cross = t.Values(t.Columns(backend.Dot, r.vectors, t.Mul(draw.Cross, r.vectors)).T())
	r.second, r.coupling, r.observed = t.ToGonum(second), t.ToGonum(t.Hadamard(second, targets)), t.Values(targets.Diagonal())
	floats.AddConst(draw.Noise, r.observed)
	return r, s.Err()
}

// Ridge scores ridge regression, whose penalty may be searched for.
func (r *KernelRegression) Ridge(filter rule.Filter) Outcome {
	n := float64(r.Gram.Rows)
	switch {
	case filter.Validates():
		return r.validated(filter.Choice)
	case filter.By != rule.Oracle:
		return r.outcome(n * filter.Value)
	}
	risks := theory.Each(func(mu float64) float64 {
		if r.checkPenalty(mu) != nil {
			return math.Inf(1)
		}
		e := r.excess(mu)
		return e.Total() + e.error() // so that rounding cannot win
	})
	const margin = 1e4
	grid := theory.GridBetween(r.values[0]/margin, r.values[len(r.values)-1]*margin)
	best := theory.Minimize(append([]float64{0, math.Inf(1)}, grid...), risks)
	if filter.Negative {
		best = theory.OrBelowZero(best, -r.values[0], risks)
	}
	return r.outcome(best.Penalty).tunedTo(best.Penalty / n)
}

// inverses returns the eigenvalues of (K + μ)⁻¹.
func (r *KernelRegression) inverses(mu float64) []float64 {
	return lists.Map(r.values, func(value float64) float64 { return 1 / (value + mu) })
}

// excess returns the mean over f and the noise.
func (r *KernelRegression) excess(mu float64) (e boundedRisk) {
	inverses := r.inverses(mu)
	e.Variance = r.Noise * r.spread(mu)
	var coefficients float64 // E‖α‖²
	for k, inverse := range inverses {
		coefficients += inverse * inverse * r.observed[k]
	}
	if recovers := mu == 0 && r.HoldsTarget && float64(len(r.values)) == r.Dimension; recovers {
		e.rounding = r.secondError*r.Noise*floats.Dot(inverses, inverses) + r.floor*inverses[0]*e.Variance
		return e
	}
	vector := mat.NewVecDense(len(inverses), inverses)
	e.Bias = r.Power - 2*floats.Dot(inverses, r.cross) + mat.Inner(vector, r.coupling, vector)
	return r.bounded(e, mu, coefficients)
}

// spread returns the variance of a fit over σ².
func (r *KernelRegression) spread(mu float64) (sum float64) {
	for k, inverse := range r.inverses(mu) {
		sum += inverse * inverse * r.second.At(k, k)
	}
	return sum
}

// bounded adds the rounding errors of a risk, given E‖α‖². Rounding K acts as a noise of the length ε·‖K‖·‖α‖ in y.
func (r *KernelRegression) bounded(e boundedRisk, mu, coefficients float64) boundedRisk {
	e.cancellation = 4*TermRounding*r.Power + r.secondError*coefficients
	return e.withWeightError(epsilon * r.values[len(r.values)-1] * math.Sqrt(coefficients*r.spread(mu)))
}

// checkPenalty refuses a μ that has no fit, or that would fit directions which rounding has hidden.
func (r *KernelRegression) checkPenalty(mu float64) error {
	n := r.Gram.Rows
	if hidden := float64(len(r.values)) < min(float64(n), r.Dimension); hidden && mu < r.floor/Tolerance {
		return ErrLostRank
	}
	return checkPenalty(&solve.Spectrum{Values: r.values[:1]}, mu, n)
}

func (r *KernelRegression) outcome(mu float64) Outcome {
	if err := r.checkPenalty(mu); err != nil {
		return Failed(err)
	}
	e := r.excess(mu)
	o := r.accurateOutcome(e)
	if o.Err != nil {
		return o
	}
	if o.Variance = e.Variance; e.Bias >= 0 {
		o.Bias = e.Bias
	}
	if r.Detailed {
		var length, fitted float64
		for k, inverse := range r.inverses(mu) {
			share := r.values[k] * inverse
			length += share * inverse * r.observed[k]
			fitted += share * (2 - share) * r.observed[k]
		}
		o.Norm, o.TrainError = math.Sqrt(length), max(r.Power+r.Noise-fitted/float64(r.Gram.Rows), 0)
	}
	return o
}

func (r *KernelRegression) accurateOutcome(e boundedRisk) Outcome {
	if !e.accurate() {
		return Failed(ErrRounding)
	}
	o := Blank()
	o.Risk, o.Excess = r.Noise+e.Total(), e.Total()
	return o
}

// validated returns the mean over several y, each with a penalty that is tuned on it alone.
func (r *KernelRegression) validated(choice rule.Choice) Outcome {
	t := r.s.Temp()
	defer t.Release()
	design := solve.New(t, gram.Resident(t.Hadamard(r.vectors, t.Sqrt(t.FromVector(r.values)).T())), false)
	sp, err := design.Spectrum(covariance.Identity)
	if err != nil {
		return Failed(err)
	}
	y, h := r.Several(SeveralTargets)
	mus, err := tuning{choice: choice, design: design, first: sp}.on(t, y)
	if err == nil {
		err = r.checkPenalty(slices.Min(mus))
	}
	if err != nil {
		return Failed(err)
	}
	inverses := t.FromValues(len(r.values), len(mus), slices.Concat(lists.Map(mus, r.inverses)...))
	alpha, count := t.Mul(r.vectors, t.Hadamard(inverses, t.Mul(r.vectors.T(), y))), float64(len(mus))
	var e boundedRisk
	low := t.Mul(r.Low.T(), alpha)
	e.Bias = r.Power + (t.Dot(low, low)+t.Dot(alpha, t.Mul(r.Second, alpha))-2*t.Dot(alpha, h))/count
	o := r.accurateOutcome(r.bounded(e, slices.Min(mus), t.Dot(alpha, alpha)/count))
	if r.Detailed && o.Err == nil {
		fitted := t.Mul(r.Gram, alpha)
		left := t.Sub(y, fitted)
		o.Norm, o.TrainError = math.Sqrt(t.Dot(alpha, fitted)/count), t.Dot(left, left)/(count*float64(y.Rows))
	}
	return o.tunedTo(slices.Sorted(slices.Values(mus))[len(mus)/2] / float64(y.Rows))
}
