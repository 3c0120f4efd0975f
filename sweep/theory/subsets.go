package theory

import (
	"math"

	"github.com/ridgeless/ridgeless/internal/operator/covariance"
)

// Subsets is the training on N of a data set's rows, with an intercept, and the test on the others.
type Subsets struct {
	N int
	// Kernel has the eigenvalues of the Gram matrix of all the centred rows, on the vectors that
	// sum to 0. Its signal is the targets' squared length along each, and it includes the zeros.
	Kernel covariance.Spectrum
}

// Ridge returns about the mean test error of ridge regression, for λ ≥ 0.
func (d Subsets) Ridge(lambda float64) float64 {
	n, rank := float64(d.N), d.Kernel.Sum(func(e float64) float64 { return over(e, e) })
	switch {
	case lambda < 0:
		return math.NaN()
	case math.IsInf(lambda, 1) || rank == 0:
		return n / (n - 1) * d.Kernel.Signal(one) / d.Kernel.Sum(one)
	case lambda == 0 && rank == n-1:
		return math.Inf(1)
	}
	lifted, _, kappa := d.solve(lambda)
	inverse := func(e float64) float64 { return 1 / (e + kappa) }
	residual := lifted.Signal(func(e float64) float64 { return square(inverse(e)) })
	return n * residual / (lifted.Sum(inverse) * lifted.Sum(func(e float64) float64 { return e * square(inverse(e)) }))
}

// EffectivePenalty returns the μ at which the fit to all rows, K·(K + μ)⁻¹·y, is the mean of
// the fits to N of them, for a finite λ ≥ 0.
func (d Subsets) EffectivePenalty(lambda float64) float64 {
	_, penalty, kappa := d.solve(lambda)
	return penalty + kappa
}

// solve returns the kernel with the penalty of a subset added, that penalty, and what the
// rows that a subset lacks add to it.
func (d Subsets) solve(lambda float64) (lifted covariance.Spectrum, penalty, kappa float64) {
	const negligible = 1e-12
	penalty = max(float64(d.N)*lambda, negligible*leastPositive(d.Kernel))
	for _, line := range d.Kernel {
		line.Value += penalty
		lifted = append(lifted, line)
	}
	return lifted, penalty, EffectivePenalty(lifted, d.N-1, 0) // the intercept takes a sample
}
