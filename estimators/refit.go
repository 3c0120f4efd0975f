package estimators

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// refitBudget is the flops that the report may spend on refits: some seconds of a laptop.
const refitBudget = 1e12

// fewFolds is how many a soft margin falls back on, since its probabilities need held-out scores.
const fewFolds = 10

// refit reports a classifier's held-out residuals. Its weights are not linear in
// the labels, or depend on them through the covariance, so they take real refits.
// The margins are those of [fit.ownMargins], and may be nil.
func (f *fit) refit(s *backend.Scope, x gram.Source, labels [][]float64, margins *mat.Dense) error {
	folds, err := f.foldsToRefit(s, margins)
	if folds == nil {
		return err
	}
	if !f.definition.Takes.Covariance && f.d > f.n { // a rotation changes nothing, and n columns can hold the rows
		x = f.rotated(s, x)
	}
	residuals, costs := make([][]float64, len(labels)), f.refitCosts(margins)
	for k := range labels {
		residuals[k] = slices.Repeat([]float64{math.NaN()}, f.n)
	}
	for _, fold := range folds {
		score := func(at, k int) float64 { return labels[k][fold.Scored[at]] * margins.At(fold.Scored[at], k) }
		if f.changesFit(fold, margins) {
			scores, err := f.heldOutScores(s, x, labels, costs, fold)
			if errors.Is(err, badinput.Err) && s.Err() == nil {
				f.notice("there is no leave-one-out error, since without row %d %v", fold.Out[0]+1, err)
				return nil
			}
			if err != nil {
				return err
			}
			score = scores.At
		}
		for k := range labels {
			for at, row := range fold.Scored {
				residuals[k][row] = labels[k][row] - score(at, k)
			}
		}
	}
	for k := range labels {
		f.reportResiduals(k, residuals[k])
	}
	return nil
}

// foldsToRefit settles the holdout, and returns its folds. They are nil where there can be
// none, or where their refits are over the budget.
func (f *fit) foldsToRefit(s *backend.Scope, margins *mat.Dense) ([]holdout.Fold, error) {
	refits := func() int {
		return len(slices.DeleteFunc(slices.Clone(f.leaveOut.each(f.n)), func(fold holdout.Fold) bool { return !f.changesFit(fold, margins) }))
	}
	affordable := func() bool { return float64(refits())*f.refitFlops() <= refitBudget }
	if f.canValidate() && (affordable() || f.C != nil) {
		if err := f.respectStructure(s, covariance.Identity); err != nil {
			return nil, err
		}
	}
	f.noticeUnscored()
	switch {
	case !f.canValidate():
		return nil, nil
	case affordable():
	case f.C == nil:
		f.notice("the leave-one-out error of %s would take %d refits, and was skipped: use cross-validation", f.definition.Name, refits())
		return nil, nil
	case f.Folds == nil && refits() > fewFolds:
		f.notice("the leave-one-out error of %s would take %d refits, so the rows are left out in %d folds", f.definition.Name, refits(), fewFolds)
		f.leaveOut.folds, f.report.Folds = holdout.Merged(f.leaveOut.each(f.n), f.ranks, f.strata(), fewFolds), fewFolds
	}
	return f.leaveOut.each(f.n), nil
}

// rotated returns the centred rows x of wide data in at most n columns.
func (f *fit) rotated(s *backend.Scope, x gram.Source) gram.Source {
	if gram.IsSparse(x) { // which a factorisation of x would make dense
		design := f.design(f.Covariates)
		spectrum, err := design.Spectrum(covariance.Identity)
		if err == nil && spectrum.Rank() > 0 {
			return gram.Resident(design.Lift(s, s.Hadamard(spectrum.U, s.Sqrt(s.FromVector(spectrum.Values)).T())))
		}
	}
	return gram.Resident(gram.Triangle(s, x))
}

// refitFlops returns the work of one refit.
func (f *fit) refitFlops() float64 {
	classifier, columns := f.definition.Solver, f.d
	if !f.definition.Takes.Covariance {
		columns = min(f.n, f.d)
	}
	cost := classifier.Cost(f.n, columns, len(f.report.Targets)).Plus(f.estimateCost(f.n, columns))
	if classifier.UsesInnerProducts {
		cost.Flops += float64(f.n) * float64(f.n) * float64(columns)
	}
	return cost.HostFlops()
}

// heldOutScores fits without the rows of a fold, and scores them, with a column for each target.
func (f *fit) heldOutScores(s *backend.Scope, x gram.Source, labels [][]float64, costs func(rows []int) [][]float64, fold holdout.Fold) (*mat.Dense, error) {
	t := s.Temp()
	defer t.Release()
	var others []int
	kept := make([][]float64, len(labels))
	for row := range f.n {
		if _, out := slices.BinarySearch(fold.Out, row); !out {
			others = append(others, row)
			for k, eta := range labels {
				kept[k] = append(kept[k], eta[row])
			}
		}
	}
	if covariates := sideBySide(f.Covariates, f.leaveOut.relations); covariates != nil {
		x = gram.Cached(t, lessCovariates(t, x, covariates, others, !f.NoIntercept))
	}
	samples := f.samples(t, gram.Cached(t, gram.Rows(x, others)), kept)
	samples.Costs = costs(others)
	found, err := f.definition.Solver.Fit(t, samples)
	if err != nil {
		return nil, err
	}
	return t.ToGonum(scoresOf(t, gram.Rows(x, fold.Scored), found)), t.Err()
}
