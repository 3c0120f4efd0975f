package holdout

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
)

// A Formula is a penalised least-squares fit, whose held-out residuals need no refits.
type Formula struct {
	First    *solve.Spectrum
	Second   *solve.Spectrum // interpolates what the first leaves; may be nil
	Y        *mat.Dense      // a column for each target
	Centered backend.Matrix  // Y less its means, if there is an intercept
	Explains bool            // find the share of each target's variance that the features explain
}

// ByFormula returns each target's outcome over some penalties, which ascend. Targets that
// share a number in ties, which may be nil, get the same one.
func (h Scheme) ByFormula(s *backend.Scope, f Formula, penalties []float64, ties []int) ([]Outcome, error) {
	t := s.Temp()
	defer t.Release()
	folds, counts := h.out()
	validation, err := f.First.Validate(t, f.Centered, folds, f.Second)
	if err != nil {
		return nil, err
	}
	validation.SetFloor(t, penalties, h.copies(f.Y))
	validation.Ties, validation.Counts = ties, counts
	errors, best, residuals := validation.Tune(t, penalties)

	outcomes := make([]Outcome, len(best))
	for k := range outcomes {
		o := &outcomes[k]
		o.Errors, o.Best = errors[k], best[k]
		o.Residuals = h.scored(f.Y.ColView(k), residuals[k])
		if h.Relations != nil && o.Residuals != nil && o.Errors[o.Best] > 0 { // the curve goes through the error reported
			floats.Scale(meanLoss(nil, nil, o.Residuals)/o.Errors[o.Best], o.Errors)
		}
	}
	if f.Explains && len(penalties) > 1 {
		for k, share := range validation.ExplainedShares(penalties) {
			outcomes[k].Explained = &share
		}
	}
	return outcomes, nil
}

// ByFactor returns the held-out residuals of each column of y at the one penalty of a factor,
// which it overwrites. alpha holds the coefficients of the fit.
func (h Scheme) ByFactor(s *backend.Scope, ridge *solve.Ridge, alpha backend.Matrix, y *mat.Dense) (outcomes []Outcome) {
	t := s.Temp()
	defer t.Release()
	folds, _ := h.out()
	all := ridge.HeldOut(t, alpha, folds)
	for residuals := range slices.Chunk(t.Values(all), all.Rows) {
		outcomes = append(outcomes, Outcome{Residuals: h.scored(y.ColView(len(outcomes)), residuals)})
	}
	return outcomes
}

// scored turns the residuals of y, which come fold by fold, into those of an [Outcome].
func (h Scheme) scored(y mat.Vector, residuals []float64) []float64 {
	if h.Relations != nil {
		h.restoreFolds(y, residuals)
	}
	if floats.HasNaN(residuals) {
		return nil
	}
	return h.byRow(residuals)
}

// out returns the rows that each fold leaves out, and for all of those in turn 1 if it
// is scored, and else 0.
func (h Scheme) out() (rows [][]int, counts []float64) {
	for _, fold := range h.folds {
		rows = append(rows, fold.Out)
		for _, row := range fold.Out {
			count := 0.0
			if _, scored := slices.BinarySearch(fold.Scored, row); scored {
				count = 1
			}
			counts = append(counts, count)
		}
	}
	return rows, counts
}

// byRow takes a value for each row that out lists, and returns the scored ones in the order of
// the rows, with NaN for a row that no fold scores.
func (h Scheme) byRow(values []float64) []float64 {
	if h.folds == nil {
		return values
	}
	ordered := slices.Repeat([]float64{math.NaN()}, h.N)
	for _, fold := range h.folds {
		for _, row := range fold.Scored {
			at, _ := slices.BinarySearch(fold.Out, row)
			ordered[row] = values[at]
		}
		values = values[len(fold.Out):]
	}
	return ordered
}

// copies counts the rows that repeat an earlier one, and have its targets too.
func (h Scheme) copies(y *mat.Dense) (count int) {
	first := map[int]int{}
	for row, set := range h.Repeats {
		if original, seen := first[set]; !seen {
			first[set] = row
		} else if slices.Equal(y.RawRowView(row), y.RawRowView(original)) {
			count++
		}
	}
	return count
}

// restoreFolds applies [Restore] to the residuals of y, which come fold by fold.
func (h Scheme) restoreFolds(y mat.Vector, residuals []float64) {
	for _, fold := range h.Folds() {
		Restore(h.Relations, h.Intercept, fold.Out, y, residuals[:len(fold.Out)])
		residuals = residuals[len(fold.Out):]
	}
}
