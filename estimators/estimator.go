// Package estimators fits linear models to data with far more features than
// samples, on any backend, and gives their exact leave-one-out errors.
package estimators

import (
	"cmp"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/fit/kernel"
	"github.com/ridgeless/ridgeless/internal/fit/problem"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/option"
)

// An Estimator is a named rule and its settings. The zero value is ridge
// regression with an intercept, tuned for each target by leave-one-out.
type Estimator struct {
	Name string // one of [Kinds]

	// Lambda is the λ of ridge, which minimises ‖y − Xw‖²/n + λ‖w‖², and of the
	// rules that minimise the mean of another loss plus λ‖w‖²/2. SNR is the
	// signal-to-noise ratio δ of the rules that have a prior. Where nil, they are
	// chosen for each target.
	Lambda, SNR *float64

	// Covariance is Σ, and Prior is Φ, both of the columns after any scaling. The
	// kind of Covariance may also be an estimate: "diagonal", "ledoit-wolf", or
	// "glasso" with the parameter "alpha".
	Covariance, Prior covariance.Spec

	// C softens the margin of the SVM, which then minimises ‖w‖²/2 plus C times each
	// sample's shortfall from the margin.
	C *float64
	// Threshold is the size of a residual beyond which Huber's loss is linear. If nil, it is
	// chosen for each target to suit the held-out residuals.
	Threshold *float64
	// L1Ratio is the ρ of the penalty λ·[ρ‖w‖₁ + (1 − ρ)‖w‖²/2]. If nil, it is 1 for the lasso
	// and 0 for logistic regression.
	L1Ratio *float64
	// Kernel makes the model linear in the kernel's features in place of the columns.
	Kernel Kernel
	// Bands gives ridge a penalty for each set of columns, and one more for the columns
	// in none. The penalties of a target are tuned together.
	Bands []Band

	NoIntercept bool
	Standardize bool // divide each column by its standard deviation; a constant one gets weight 0

	// Precision is [Double] or [Mixed]. Empty means Double.
	Precision string

	// Covariates has a row for each sample. Its columns are fitted beside X without a
	// penalty, and their weights follow those of X in the model. It may be nil.
	Covariates *mat.Dense

	// SampleWeights has a row for each sample, and one column or one for each target.
	// The squared error becomes Σ s·r²/Σ s, as does any other mean loss, and a soft
	// margin's C is multiplied by s. It may be nil.
	SampleWeights *mat.Dense

	// Series says that the rows are in time order, so that stretches of them are left out,
	// with margins. Without it the order of the rows changes nothing.
	Series bool
	// Structure, if nil, is found in the data wherever rows are left out. One that is
	// given is taken whole, and its Reach takes the place of Series.
	Structure *Structure
	// Groups has a number for each row. Rows that share one are left out together.
	Groups []int
	// Folds has a number for each row too, and makes those the folds. Each is left out
	// with any rows that its groups or the structure tie to it.
	Folds []int
	// Ties has a number for each target. Targets that share one get the same λ or
	// δ, of least total error, as the columns of a one-against-the-rest coding should.
	// Logistic regression fits such a coding as one multinomial model.
	Ties []int
	// Quick skips what only the report needs: the leave-one-out residuals where
	// nothing is tuned, and the rank. The weights stay the same.
	Quick bool
	// NoRefits skips only the held-out residuals that take refits and tune nothing, for a caller with folds of its own.
	NoRefits bool
	// Budget is the flops after which the graphical lasso gives up; 0 means no limit.
	Budget float64
	// Spelling is how the notices name options. A Go program leaves it nil.
	Spelling option.Spelling
}

// The values of [Estimator.Precision].
const (
	// Double gives the answer of float64. It is the default.
	Double = "double"
	// Mixed sums the Gram matrices of wide data in float32, and goes back to float64
	// where that would move the answer by more than 1e-4.
	Mixed = "mixed"
)

// A Kernel replaces the inner product of two samples. Its Kind is "rbf" for
// exp(−γ·‖x − x′‖²), "laplace" for exp(−γ·‖x − x′‖), or "polynomial" for
// (γ·⟨x, x′⟩ + 1)^Degree. A Gamma of 0 is tuned for each target. The zero value is no kernel.
type Kernel = kernel.Kernel

// A Band is a set of Columns of X, numbered from 0, that share a penalty. It has a Name.
type Band = problem.Band

// A Structure is how the rows depend on each other, so that some would give away
// others that are held out. Its zero value says that they do not.
type Structure = holdout.Structure

// An InputError is a fault in the settings or the data, and not in the device or
// the library. Every package of ridgeless marks such faults with it, for errors.As.
type InputError = badinput.Error

// A ColumnError names a column of X that cannot be fitted. It counts as bad input.
type ColumnError = problem.ColumnError

// A TargetError is a failure to fit the rows that one column of y has.
type TargetError = problem.TargetError

func (e Estimator) definition() (*rule.Definition, bool) {
	return rule.Find(cmp.Or(e.Name, "ridge"), rule.Data)
}

// rule returns the rule under the settings. Its name must be known.
func (e Estimator) rule() rule.Rule {
	d, _ := e.definition()
	return d.With(rule.Settings{Lambda: e.Lambda, SNR: e.SNR, Covariance: e.Covariance, Prior: e.Prior, C: e.C, Threshold: e.Threshold, L1Ratio: e.L1Ratio, Budget: e.Budget})
}
