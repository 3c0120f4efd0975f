package estimators

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// The values of [Estimator.Precision].
const (
	// Double gives the answer of float64. It is the default.
	Double = "double"
	// Mixed sums the Gram matrices of wide data in float32, and goes back to float64
	// where that would move the answer by more than 1e-4.
	Mixed = "mixed"
)

// The most that the error of a Gram matrix K may be, as a share of the least eigenvalue of K + μ·I.
const (
	blurOfRank    = 1e-2 // at μ = 0, for the rank and the structure of the rows
	blurOfCurve   = 1e-3 // at μ = 0, for held-out errors, which average it over the rows
	blurOfWeights = 5e-5 // at the μ in use, in each of two stages
)

const noticeOfDouble = "mixed precision would not be accurate enough here, or no faster, so the fit used double"

// triesMixed reports whether a fit to n × d data starts in float32. Its error must be one
// that the condition bounds.
func (e Estimator) triesMixed(n, d int) bool {
	definition, known := e.definition()
	if e.Precision != Mixed || !known || !gram.Float32Pays(n, d) {
		return false
	}
	if definition.Solver != nil {
		return definition.Solver.UsesInnerProducts
	}
	return definition.Stages != nil && !slices.ContainsFunc(e.stages(definition), func(st rule.Stage) bool {
		return !st.Filter.IsPenalty() || st.Filter.ByDescent
	})
}

// refinementPays reports whether a classifier should start in float32 and refine its answer
// to that of float64. Each round reads X again, which is less than is saved only on many
// rows, on the CPU, and where no other fit has a use for the Gram matrix.
func (data *Data) refinementPays(f *fit) bool {
	const leastRows, leastWidth = 1500, 4
	x, classifier := data.plain.x, f.definition.Solver
	switch {
	case classifier == nil || !classifier.Refines || f.C != nil || f.Precision == Mixed || f.reduction() != nil:
		return false
	case data.columns != nil || f.Quick || len(f.report.Targets) > 1:
		return false
	}
	return f.n >= leastRows && f.d >= leastWidth*f.n && !data.plain.s.Device().GPU && !gram.IsSparse(x) && gram.IntegerBound(x) == 0
}

// needsRefinement reports whether that start has kept a Gram matrix with the digits of float32.
func (f *fit) needsRefinement() bool {
	return f.refines && f.design(f.Covariates).Blurred(covariance.Identity)
}

// inFloat32 reports whether the fit's design starts in float32.
func (f *fit) inFloat32() bool { return f.refines || f.triesMixed(f.n, f.d) }

// float32For returns what a design may sum in float32.
func float32For(mixed bool) solve.Float32 {
	if mixed {
		return solve.Float32{Integers: true, Tolerance: blurOfRank}
	}
	return solve.Float32{Integers: true}
}

// solved is what a regression has asked of its Gram matrices.
type solved struct {
	design *solve.Design
	plan   plan
	mu     float64 // the least penalty of the first stage
}

// judgePrecision reports whether the fit has used float32, and whether its answer stands.
func (f *fit) judgePrecision() (mixed, stands bool) {
	if !f.triesMixed(f.n, f.d) {
		return false, true
	}
	asked := f.solved
	if asked.design == nil { // a classifier, which has no penalty to count on
		asked = solved{design: f.design(f.Covariates), plan: plan{metrics: []covariance.Matrix{covariance.Identity}}}
	}
	stands = !asked.plan.filter.Validates() || asked.design.Resolves(asked.plan.metrics[0], 0, blurOfCurve)
	mu := asked.mu
	for _, metric := range asked.plan.metrics {
		mixed = mixed || asked.design.Mixed(metric)
		stands = stands && asked.design.Resolves(metric, mu, blurOfWeights)
		mu = 0 // a second stage interpolates
	}
	return mixed, stands
}

// fitInDouble is Fit for an estimator that mixed precision has failed.
func (data *Data) fitInDouble(e Estimator, y mat.Matrix) (*Model, error) {
	e.Precision = Double
	model, err := data.Fit(e, y)
	if err == nil {
		model.Notices = append(model.Notices, noticeOfDouble)
	}
	return model, err
}
