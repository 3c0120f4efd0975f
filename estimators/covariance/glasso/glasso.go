// Package glasso estimates a sparse precision matrix by the graphical lasso:
//
//	minimise −log det Θ + tr(SΘ) + α Σ_{i≠j} |Θ_ij|,  S = XᵀX/n.
//
// With W = Θ⁻¹, the optimum has W_ii = S_ii, W_ij − S_ij = α sign Θ_ij where
// Θ_ij ≠ 0, and |W_ij − S_ij| ≤ α elsewhere. The breach of a result is its
// largest departure from these conditions, divided by α.
package glasso

import (
	"cmp"
	"math"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// DefaultTol is the breach allowed unless [Options] names another.
const DefaultTol = 1e-3

// Options are the settings of [Fit].
type Options struct {
	Alpha  float64 // the penalty, in the units of S; positive
	Tol    float64 // the largest breach allowed; 0 means DefaultTol
	Memory int64   // bytes that the work may take beside x; 0 means no limit
	// Budget is the flops after which it gives up with [ErrOverBudget]; 0 means no limit.
	// Work on the host counts as the flops of a product that takes as long.
	Budget float64
	// SkipAlphaMax spares the entries of S that only [Precision.AlphaMax] needs, such as those
	// of columns too small to have an edge. That is then a lower bound.
	SkipAlphaMax bool
	// Float32 lets the pass over S run at the rate of float32, where that rounds S by a small part
	// of the tolerance. [Precision.Breach] is then an upper bound.
	Float32 bool
	// Progress, if set, is told each further share of the work done. The shares
	// are rough, and add up to 1.
	Progress func(share float64)
}

// Validate reports a setting that is out of range.
func (o Options) Validate() error {
	if !(o.Alpha > 0) || math.IsInf(o.Alpha, 0) {
		return badinput.Errorf("the graphical lasso's alpha must be a positive number, not %g", o.Alpha)
	}
	if !(o.Tol >= 0 && o.Tol < 1) {
		return badinput.Errorf("the graphical lasso's tol must be between 0 and 1, not %g", o.Tol)
	}
	return nil
}

// Fit solves the graphical lasso for the n × d matrix x as it is: the caller
// centres it. The result is positive definite and its breach is under the
// tolerance; otherwise there is an error, such as [ErrNoConvergence].
func Fit(s *backend.Scope, x backend.Matrix, options Options) (*Precision, error) {
	if err := options.Validate(); err != nil {
		return nil, err
	}
	variance, err := variances(s, x)
	if err != nil {
		return nil, err
	}
	return solve(s, sampleMoments{x}, variance, options)
}

// solve takes the diagonal of S, and the rest as it needs it.
func solve(s *backend.Scope, source moments, variance []float64, options Options) (*Precision, error) {
	options.Tol = cmp.Or(options.Tol, DefaultTol)
	if options.Progress == nil {
		options.Progress = func(float64) {}
	}
	screened, err := screen(s, source, variance, options)
	if err != nil {
		return nil, err
	}
	components := screened.components(s, source, variance)
	columns, breach := make([]sparse, len(variance)), 0.0
	work, spent := 0.0, 0.0
	for _, c := range components {
		work += c.work()
	}
	for i, c := range components {
		c.share = (1 - screeningShare) * c.work() / work
		c.spent = spent
		part, err := c.solve()
		spent = c.spent
		if err := cmp.Or(s.Err(), err); err != nil {
			return nil, err
		}
		for j, column := range part.columns {
			for k, row := range column.index {
				column.index[k] = int32(c.members[row])
			}
			columns[c.members[j]] = column
		}
		breach = max(breach, part.breach)
		c.advance(1)
		components[i] = nil
	}
	theta := newPrecision(columns, breach+screened.rounding)
	theta.AlphaMax = screened.largest
	return theta, nil
}

// Cost estimates the work of [Fit] on n × d data. The true work follows the
// density of the solution, which the sizes do not tell: this allows for one
// sparse component of all the columns, or a dense one of up to 4096.
func Cost(n, d int) backend.Cost {
	const denseOrder, denseSteps, operationsPerStep = 4096, 20, 16
	all, dense := float64(d), float64(min(d, denseOrder))
	tiles := math.Ceil(all / tileOrder)
	iterations := denseSteps * dense * dense * dense
	held := max(1.25*sparseMatrices*all*all, (64+float64(n)+8*dense)*dense)
	return backend.Cost{
		Flops:    float64(n)*all*all + iterations,
		Serial:   iterations, // as coordinate descent is
		Transfer: 4*all*all + 16*dense*dense,
		Steps:    tiles*tiles + denseSteps*operationsPerStep,
		Memory:   backend.Bytes(held),
		Margin:   backend.Bytes(max(dualMatrices*all*all-held, 0)),
		Order:    min(d, denseOrder),
	}
}
