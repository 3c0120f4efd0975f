package problem

import (
	"cmp"
	"errors"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/dense"
)

// refitBudget is the flops that the report may spend on refits: some seconds of a laptop.
const refitBudget = 1e12

// chooseValues returns each target's value of the solver's setting: the user's, or the best
// on held-out folds, whose residuals it then reports.
func (f *Fit) chooseValues(s *backend.Scope, all rule.Samples, path rule.Path) ([]float64, error) {
	values := slices.Repeat([]float64{*cmp.Or(f.Rule.Lambda, new(0.0))}, len(all.Y))
	if f.Rule.TunedByRefits() {
		if f.Holdout.Possible() {
			if err := f.respectStructure(s, covariance.Identity); err != nil {
				return nil, err
			}
		}
		if !f.Holdout.Possible() {
			return nil, f.Holdout.CannotTune(f.Rule.Name, "")
		}
		f.noticeUnscored()
		grid := path.Grid()
		outcomes, err := f.Holdout.ByRefits(s, f.refits(s, all, nil), grid, f.Ties)
		if err != nil {
			return nil, err
		}
		f.reportOutcomes(outcomes, grid)
		values = holdout.BestValues(outcomes, grid)
	}
	for k, value := range values {
		switch target := &f.Report.Targets[k]; {
		case f.Rule.Takes.Lambda:
			target.Lambda = value
		case f.Rule.Solver.Tunes != "":
			target.Tuned = value
		}
	}
	return values, nil
}

// validateByRefits reports the held-out residuals of a solution that nothing was tuned for,
// as far as the budget allows.
func (f *Fit) validateByRefits(s *backend.Scope, all rule.Samples, found rule.Solution, value float64) error {
	margins := f.ownMargins(s, all.X, found)
	if proceed, err := f.settleFolds(s, margins); !proceed {
		return err
	}
	outcomes, err := f.Holdout.ByRefits(s, f.refits(s, all, margins), []float64{value}, nil)
	if errors.Is(err, badinput.Err) && s.Err() == nil {
		f.notice("there is no leave-one-out error, since %v", err)
		return nil
	}
	f.reportOutcomes(outcomes, nil)
	return err
}

// settleFolds sets the holdout, and reports whether its refits are possible and within the budget.
func (f *Fit) settleFolds(s *backend.Scope, margins *mat.Dense) (bool, error) {
	refits := func() (count int) {
		for _, fold := range f.Holdout.Folds() {
			if f.changesFit(fold, margins) {
				count++
			}
		}
		return count
	}
	each := holdout.RefitCost(f.Rule.Traits, f.Rule.Solver, f.N, f.D, len(f.Report.Targets)).Plus(f.Rule.EstimateCost(f.N, f.D))
	affordable := func() bool { return float64(refits())*each.HostFlops() <= refitBudget }
	needsScores := f.Rule.C != nil // for the probabilities of a soft margin
	if f.Holdout.Possible() && (affordable() || needsScores) {
		if err := f.respectStructure(s, covariance.Identity); err != nil {
			return false, err
		}
	}
	f.noticeUnscored()
	switch {
	case !f.Holdout.Possible():
		return false, nil
	case affordable():
	case !needsScores:
		f.notice("the leave-one-out error of %s would take %d refits, and was skipped: use cross-validation", f.Rule.Name, refits())
		return false, nil
	case f.Folds == nil && refits() > holdout.FewFolds:
		f.notice("the leave-one-out error of %s would take %d refits, so the rows are left out in %d folds", f.Rule.Name, refits(), holdout.FewFolds)
		f.Holdout.DealIntoFew(f.Ranks, f.strata())
	}
	return true, nil
}

// refits returns what each fold fits again. The margins are those of [Fit.ownMargins], and may be nil.
func (f *Fit) refits(s *backend.Scope, all rule.Samples, margins *mat.Dense) holdout.Refits {
	r := holdout.Refits{Solver: f.Rule.Solver, Targets: f.Rule.Targets, X: all.X, Y: dense.Columns(f.Filled)}
	switch {
	case !f.Rule.RotationInvariant || f.D <= f.N:
	case gram.IsSparse(all.X) || f.Rule.TunedByRefits(): // a factorisation would make X dense, or read it again
		r.X = holdout.InBasisOfRows(s, all.Design(s), all.X)
	default:
		r.X = gram.Resident(gram.Triangle(s, all.X))
	}
	costs := f.refitCosts(margins)
	r.Complete = func(t *backend.Scope, samples *rule.Samples, rows []int) {
		samples.Covariance, samples.Costs = f.covariance(t), costs(rows)
	}
	r.Shortcut = func(fold holdout.Fold) *mat.Dense {
		if f.changesFit(fold, margins) {
			return nil
		}
		scores := dense.PickRows(margins, fold.Scored)
		scores.MulElem(scores, dense.PickRows(f.Filled, fold.Scored))
		return scores
	}
	if byPivots := f.scoresByPivots(s, all); byPivots != nil {
		r.Shortcut = byPivots
	}
	return r
}
