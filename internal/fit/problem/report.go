package problem

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/util/finite"
)

// A Report tells how a fit went.
type Report struct {
	Estimator string
	Rank      int    // of X, centred if there is an intercept; -1 where the fit had no need of it
	Solver    string // "cholesky", "gram-eigh", "qr-svd", "qr", "gram-cholesky", or the rule's own
	Targets   []Target
	Structure holdout.Structure // that the held-out residuals respect
	Folds     int               // how many the rows were left out in, where those are not the fit's usual ones; else 0
	Notices   []string          // what the user should know, a sentence each
}

// A Target is the part of a report on one column of y.
type Target struct {
	// Lambda and SNR are those used, and NaN for a rule that has none. SNR is
	// infinite where no shrinkage did best.
	Lambda, SNR float64
	// Gamma is the kernel's, and NaN without one.
	Gamma float64
	// Threshold is that of Huber's loss, and NaN under any other.
	Threshold float64
	// Tuned is the value of any other setting that the rule tunes, such as a number of
	// components, and NaN for a rule that has none.
	Tuned float64
	// Explained is the share of the variance that the features explain, by REML. It is NaN
	// unless the λ of ridge was tuned.
	Explained float64
	// BandLambdas takes the place of Lambda under bands: the λ of each, and then that of
	// any columns in none.
	BandLambdas []float64
	// Residuals are y less the prediction for each row when it, or its group, is
	// left out. They are nil where they were skipped or would mislead. One is NaN in a
	// gap, and where the other rows cannot tell the effect of the row's covariates.
	Residuals []float64
	// Weights says how much each residual counts. It is nil where they count alike.
	Weights []float64
	// Baseline has the residuals of predicting the mean of the other rows.
	Baseline []float64
	// Curve has the error at each candidate, if the value was chosen. A candidate that
	// shrinks less than the chosen one may have a smaller error, if it lies below the floor.
	Curve []Candidate
}

// A Candidate is a value of the tuned setting, with its held-out error.
type Candidate struct {
	Value, RMSE float64
	Loss        float64 // the mean, for a rule that is tuned by a loss of its own
}

// RMSE returns the weighted root mean square of the residuals, or NaN if there are none.
func (t Target) RMSE() float64 {
	var squares, total float64
	for i, residual := range t.Residuals {
		weight := 1.0
		if t.Weights != nil {
			weight = t.Weights[i]
		}
		if !math.IsNaN(residual) {
			squares, total = squares+weight*residual*residual, total+weight
		}
	}
	return math.Sqrt(squares / total)
}

func newReport(name string, targets int) Report {
	blank := Target{Lambda: math.NaN(), SNR: math.NaN(), Gamma: math.NaN(), Threshold: math.NaN(), Tuned: math.NaN(), Explained: math.NaN()}
	return Report{Estimator: name, Rank: -1, Targets: slices.Repeat([]Target{blank}, targets)}
}

func (f *Fit) notice(format string, args ...any) {
	f.Report.Notices = append(f.Report.Notices, f.Spelling.Sprintf(format, args...))
}

// ReportResiduals sets a target's held-out residuals, and those of the constant.
func (f *Fit) ReportResiduals(k int, residuals []float64) {
	target := &f.Report.Targets[k]
	target.Residuals, target.Weights = residuals, f.Weights
	target.Baseline = f.Holdout.ConstantResiduals(mat.Col(nil, k, f.Filled), f.Weights)
}

// reportOutcomes sets each target's held-out residuals, and its curve over the values of
// the tuned setting. Those are nil if nothing was tuned.
func (f *Fit) reportOutcomes(outcomes []holdout.Outcome, values []float64) {
	if f.Holdout.Dealt {
		f.Report.Folds = holdout.FewFolds
	}
	for k, outcome := range outcomes {
		if outcome.Explained != nil {
			f.Report.Targets[k].Explained = *outcome.Explained
		}
		if outcome.Residuals == nil {
			continue
		}
		f.ReportResiduals(k, outcome.Residuals)
		curve := slices.Grow([]Candidate(nil), len(values))
		for at, value := range values {
			if finite.Is(outcome.Errors[at]) {
				curve = append(curve, Candidate{Value: value, RMSE: math.Sqrt(outcome.Errors[at])})
			}
		}
		f.Report.Targets[k].Curve = curve
	}
}
