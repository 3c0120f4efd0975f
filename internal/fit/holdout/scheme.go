// Package holdout leaves rows out of a fit, to tune it and to tell its error.
//
// [Find] looks for what ties rows together, so that some would give away others that are
// held out: repeated rows, linear relations that were put there by regressing something
// out, and an order in time. A [Scheme] is the folds that respect those. It gives the held-out
// residuals over a grid of values, by [Scheme.ByFormula] for penalised least squares and
// by [Scheme.ByRefits] for any other rule.
package holdout

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ridgeless/ridgeless/internal/fit/glm"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/dense"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/option"
)

// FewFolds is how many are drawn where each takes a refit.
const FewFolds = glm.FewFolds

// Rows are what a fit knows of its rows before it has looked at them.
type Rows struct {
	N          int
	Groups     []int // a number for each row; may be nil
	Given      []int // the user's fold for each row; may be nil
	Intercept  bool
	Covariates *mat.Dense // may be nil

	// Ranks and Strata, unless nil, ask for at most [FewFolds] folds. See [Deal].
	Ranks, Strata []int
}

// A Scheme is the way in which a fit leaves rows out.
type Scheme struct {
	Rows
	Structure      // without the relations that give nothing away
	Unscored  int  // the rows that only their own fold could tell the covariates' effect on
	Dealt     bool // the usual folds were dealt into FewFolds

	folds      []Fold // nil leaves each row out alone
	impossible bool   // leaving rows out would leave none in, or none that can be predicted
}

// NewScheme returns the scheme that respects a structure, and the user's groups, folds and covariates.
func NewScheme(rows Rows, st Structure) (h Scheme, err error) {
	h = Scheme{Rows: rows, Structure: st}
	switch groups := Join(h.Groups, st.Repeats); {
	case h.Given != nil || st.Reach > 0:
		if h.folds, err = h.givenOrStretches(Stretches); err != nil {
			return h, err
		}
	case groups != nil && distinct(groups) < h.N:
		for _, members := range Members(groups) {
			h.folds = append(h.folds, Fold{Out: members, Scored: members})
		}
	}
	if h.Ranks != nil {
		h.DealIntoFew(h.Ranks, h.Strata)
	}
	h.impossible = len(h.folds) == 1
	if h.Covariates != nil && !h.impossible {
		h.keepPredictable()
	}
	if h.Relations != nil && !h.impossible {
		h.Relations = acrossFolds(h.Relations, solve.FreeBasis(h.N, h.Beside(), h.Intercept), h.Folds())
	}
	return h, nil
}

// CrossValidation returns a scheme of so many folds, unless the user gave some, for a caller that
// repeats a whole fit in each. The rows' Groups must hold their repeats. Where folds
// are dealt, it asks for the rows' [Ranks].
func CrossValidation(rows Rows, st Structure, count int, seed uint64, ranks func() []int) (h Scheme, err error) {
	h = Scheme{Rows: rows, Structure: st}
	if h.Given != nil || st.Reach > 0 {
		h.folds, err = h.givenOrStretches(count)
		return h, err
	}
	h.folds = Deal(Units(h.Groups, h.N), ranks(), h.Strata, count, seed)
	return h, nil
}

// givenOrStretches returns the user's folds, or else so many stretches of a series.
func (h Scheme) givenOrStretches(count int) ([]Fold, error) {
	if h.Given != nil {
		return Widened(h.Given, h.Groups, h.Structure)
	}
	return Widened(Consecutive(h.N, count), h.Groups, h.Structure)
}

// keepPredictable stops scoring the rows whose covariates the other folds know nothing of.
func (h *Scheme) keepPredictable() {
	free := solve.FreeBasis(h.N, h.Covariates, h.Intercept)
	if free == nil {
		return
	}
	if folds, unscored := predictable(h.Folds(), free); unscored > 0 {
		h.folds, h.Unscored, h.impossible = folds, unscored, folds == nil
	}
}

// DealIntoFew merges the folds into [FewFolds], unless they are the user's or as few already.
func (h *Scheme) DealIntoFew(ranks, strata []int) {
	if folds := h.Folds(); h.Given == nil && len(folds) > FewFolds {
		h.folds, h.Dealt = Merged(folds, ranks, strata, FewFolds), true
	}
}

// Folds returns the folds, also where they are single rows.
func (h Scheme) Folds() []Fold {
	if h.folds == nil {
		return Alone(h.N)
	}
	return h.folds
}

// Possible reports whether leaving rows out leaves any in.
func (h Scheme) Possible() bool { return h.N > 1 && !h.impossible }

// Beside returns the columns that every fold fits without a penalty: the covariates, and
// then the relations. It is nil if there are none.
func (h Scheme) Beside() *mat.Dense { return dense.SideBySide(h.Covariates, h.Relations) }

// WhyUnscored explains rows that cannot be predicted when they are held out.
const WhyUnscored = "a covariate, or a level of one, occurs only in rows that are left out together"

// CannotTune explains why no rows can be left out to tune something.
func (h Scheme) CannotTune(what, remedy string) error {
	if h.Unscored > 0 {
		return badinput.Errorf("%s is tuned by leaving rows out, and none can be predicted, since %s%s", what, WhyUnscored, remedy)
	}
	if h.N > 1 && h.Repeats != nil {
		return badinput.Errorf("%s is tuned by leaving rows out, and rows that repeat each other tie all into one group (%v overrides this)%s", what, option.Independent, remedy)
	}
	return badinput.Errorf("%s is tuned by leaving rows out, which takes more than one sample or group%s", what, remedy)
}

// ConstantResiduals returns y less the mean of the rows that each one's fold leaves in.
// The rows' weights may be nil.
func (h Scheme) ConstantResiduals(y, weights []float64) []float64 {
	n := len(y)
	centred := slices.Clone(y)
	floats.AddConst(-stat.Mean(y, weights), centred)
	if h.folds == nil && weights == nil {
		floats.Scale(float64(n)/float64(n-1), centred)
		return centred
	}
	if weights == nil {
		weights = slices.Repeat([]float64{1}, n)
	}
	residuals, total := slices.Repeat([]float64{math.NaN()}, n), floats.Sum(weights)
	for _, fold := range h.Folds() {
		out, left := 0.0, total
		for _, row := range fold.Out {
			out, left = out+weights[row]*centred[row], left-weights[row]
		}
		for _, row := range fold.Scored {
			residuals[row] = centred[row] + out/left
		}
	}
	return residuals
}

// RestoreRows applies [Restore] to the residuals of y, which are in the order of the rows.
func (h Scheme) RestoreRows(y mat.Vector, residuals []float64) {
	for _, fold := range h.Folds() {
		own := lists.Pick(residuals, fold.Scored)
		Restore(h.Relations, h.Intercept, fold.Scored, y, own)
		for at, row := range fold.Scored {
			residuals[row] = own[at]
		}
	}
}

// RestoreLogOdds takes the effect of the relations out of a logistic model's held-out scores, which may
// hold NaN. It needs those of two fits without the features: one with the relations, and a plain one.
//
// The weights of the relations lean against each held-out label. So only what the features add to the
// first fit counts, less its part along the relations, and that is added to the plain fit.
func (h Scheme) RestoreLogOdds(scores, ofRelations, plain *mat.Dense) {
	scores.Sub(scores, ofRelations)
	for k, added := range dense.Columns(scores) {
		for _, relation := range dense.Columns(h.Relations) {
			along := 0.0
			for row, score := range added {
				if !math.IsNaN(score) {
					along += relation[row] * score
				}
			}
			floats.AddScaled(added, -along, relation)
		}
		scores.SetCol(k, added)
	}
	scores.Add(scores, plain)
}

// An Outcome is what leaving rows out tells of one target, over a grid of values.
type Outcome struct {
	Errors []float64 // the mean held-out loss at each value
	Best   int
	// Residuals are those at the best value, with NaN for a row that no fold scores. They
	// are nil where rounding has left no answer.
	Residuals []float64
	// Explained is the share of the variance that the features explain, if a [Formula] asks for it.
	Explained *float64
}

// BestValues returns the value of the grid that each outcome chose.
func BestValues(outcomes []Outcome, grid []float64) (values []float64) {
	for _, outcome := range outcomes {
		values = append(values, grid[outcome.Best])
	}
	return values
}

// meanLoss averages over the rows that have a residual. A nil loss is the squared error.
func meanLoss(loss func(y, score float64) float64, y, residuals []float64) float64 {
	var sum, count float64
	for row, residual := range residuals {
		switch {
		case math.IsNaN(residual):
			continue
		case loss == nil:
			sum += residual * residual
		default:
			sum += loss(y[row], y[row]-residual)
		}
		count++
	}
	return sum / count
}
