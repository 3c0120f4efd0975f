package problem

import (
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// The most that the error of a Gram matrix K may be, as a share of the least eigenvalue of K + μ·I.
const (
	errorForRank    = 1e-2 // at μ = 0, for the rank and the structure of the rows
	errorForCurve   = 1e-3 // at μ = 0, for held-out errors, which average it over the rows
	errorForWeights = 5e-5 // at the μ in use, in each of two stages
)

const noticeOfDouble = "mixed precision would not be accurate enough here, or no faster, so the fit used double"

// TriesMixed reports whether a fit in mixed precision to n × d data starts in float32.
func TriesMixed(r rule.Rule, n, d int) bool { return gram.Float32Pays(n, d) && r.AllowsFloat32() }

func (f *Fit) triesMixed() bool { return f.Mixed && TriesMixed(f.Rule, f.N, f.D) }

// refinementPays reports whether a solver should start in float32 and refine its answer
// to that of float64. Each round reads X again, which is less than is saved only on many
// rows, on the CPU, and where no other fit has a use for the Gram matrix.
func (f *Fit) refinementPays() bool {
	const leastRows, leastWidth = 1500, 4
	if f.Rule.Solver == nil || !f.Rule.Solver.Refines || f.Mixed || !f.isPlain() {
		return false
	}
	x := f.Data.X()
	isOnlyFit := f.Data.columns == nil && !f.Quick && len(f.Report.Targets) == 1
	isLarge := f.N >= leastRows && f.D >= leastWidth*f.N
	return isOnlyFit && isLarge && !f.Data.s.Device().GPU && !gram.IsSparse(x) && gram.IntegerBound(x) == 0
}

// needsRefinement reports whether that start has kept a Gram matrix with the digits of float32.
func (f *Fit) needsRefinement() bool {
	return f.refines && f.Design(f.Covariates).RoundedInFloat32(covariance.Identity)
}

// inFloat32 reports whether the fit's design starts in float32.
func (f *Fit) inFloat32() bool { return f.refines || f.triesMixed() }

// float32For returns what a design may sum in float32.
func float32For(mixed bool) solve.Float32 {
	if mixed {
		return solve.Float32{Integers: true, Tolerance: errorForRank}
	}
	return solve.Float32{Integers: true}
}

// solved is what a regression has asked of its Gram matrices.
type solved struct {
	design *solve.Design
	plan   plan
	mu     float64 // the least penalty of the first stage
}

// checkPrecision reports whether the fit has used float32, and whether its answer is accurate enough.
func (f *Fit) checkPrecision() (mixed, accurate bool) {
	if !f.triesMixed() {
		return false, true
	}
	asked := f.solved
	if asked.design == nil { // a solver, which has no penalty to count on
		asked = solved{design: f.Design(f.Covariates), plan: plan{metrics: []covariance.Matrix{covariance.Identity}}}
	}
	accurate = !asked.plan.filter.Validates() || asked.design.Resolves(asked.plan.metrics[0], 0, errorForCurve)
	mu := asked.mu
	for _, metric := range asked.plan.metrics {
		mixed = mixed || asked.design.Mixed(metric)
		accurate = accurate && asked.design.Resolves(metric, mu, errorForWeights)
		mu = 0 // a second stage interpolates
	}
	return mixed, accurate
}

// solveInDouble starts again, after mixed precision has failed.
func (f *Fit) solveInDouble() (*Result, error) {
	f.Mixed = false
	again, err := f.Problem.Prepare()
	if err != nil {
		return nil, err
	}
	result, err := again.Solve()
	if err == nil {
		result.Notices = append(result.Notices, noticeOfDouble)
	}
	return result, err
}
