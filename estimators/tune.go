package estimators

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/util/finite"
)

// validates reports whether the fit leaves rows out.
func (f *fit) validates(p plan) bool { return f.canValidate() && (!f.Quick || p.filter.Validates()) }

// choose returns the penalty of each target, and reports its held-out residuals.
func (f *fit) choose(s *backend.Scope, p plan, first, second *solve.Spectrum, y backend.Matrix) ([]float64, error) {
	mus, tuned := slices.Repeat([]float64{p.mu}, y.Cols), p.filter.Validates()
	if tuned && !f.canValidate() {
		return nil, f.cannotTune(f.definition.Name, ": give its value")
	}
	f.noticeUnscored()
	if !f.validates(p) {
		return mus, nil
	}
	t := s.Temp()
	defer t.Release()
	folds, counts := f.leaveOut.out()
	validation, err := first.Validate(t, y, folds, second)
	if err != nil {
		return nil, err
	}
	grid := []float64{p.mu}
	if tuned {
		grid = f.candidates(first)
		validation.SetFloor(t, grid, f.copies())
	}
	validation.Ties, validation.Counts = f.Ties, counts
	errors, best, residuals := validation.Tune(t, grid)
	for k := range mus {
		mus[k] = grid[best[k]]
		f.restore(k, residuals[k])
		if floats.HasNaN(residuals[k]) {
			continue
		}
		f.reportResiduals(k, f.leaveOut.byRow(f.n, residuals[k]))
		if f.leaveOut.relations != nil && errors[k][best[k]] > 0 { // the curve goes through the error reported
			floats.Scale(math.Pow(f.report.Targets[k].RMSE(), 2)/errors[k][best[k]], errors[k])
		}
		if tuned {
			f.report.Targets[k].Curve = f.curve(p, grid, errors[k])
		}
	}
	return mus, nil
}

// candidates returns the penalties to try, in ascending order.
func (f *fit) candidates(spectrum *solve.Spectrum) []float64 {
	grid := spectrum.Grid()
	if f.leastPenalty == 0 {
		return grid
	}
	return append([]float64{f.leastPenalty}, slices.DeleteFunc(grid, func(mu float64) bool { return mu <= f.leastPenalty })...)
}

// copies counts the rows that repeat an earlier one, and have its targets too.
func (f *fit) copies() (count int) {
	first := map[int]int{}
	for row, set := range f.report.Structure.Repeats {
		if original, seen := first[set]; !seen {
			first[set] = row
		} else if slices.Equal(f.y.RawRowView(row), f.y.RawRowView(original)) {
			count++
		}
	}
	return count
}

// restore takes the effect of the relations out of a target's residuals, which come fold by fold.
func (f *fit) restore(target int, residuals []float64) {
	if f.leaveOut.relations == nil {
		return
	}
	for _, fold := range f.leaveOut.each(f.n) {
		holdout.Restore(f.leaveOut.relations, !f.NoIntercept, fold.Out, f.y.ColView(target), residuals[:len(fold.Out)])
		residuals = residuals[len(fold.Out):]
	}
}

func (f *fit) reportResiduals(target int, residuals []float64) {
	f.report.Targets[target].Residuals, f.report.Targets[target].Weights = residuals, f.weights
	f.report.Targets[target].Baseline = f.leaveOut.constantResiduals(mat.Col(nil, target, f.y), f.weights)
}

// curve returns the candidates that have a mean squared error.
func (f *fit) curve(p plan, grid, errors []float64) []Candidate {
	curve := make([]Candidate, 0, len(grid))
	for k, mu := range grid {
		if finite.Is(errors[k]) {
			curve = append(curve, Candidate{f.setting(p, mu), math.Sqrt(errors[k])})
		}
	}
	return curve
}

// setting returns the λ or the δ of a penalty.
func (f *fit) setting(p plan, mu float64) float64 {
	if p.filter.By == rule.Given {
		return p.filter.Value
	}
	return p.filter.Setting(mu, f.n, float64(f.d))
}

func (f *fit) reportPenalties(p plan, mus []float64) {
	for k, mu := range mus {
		switch target := &f.report.Targets[k]; p.filter.Kind {
		case rule.Ridge:
			target.Lambda = f.setting(p, mu)
		case rule.Bayes:
			target.SNR = f.setting(p, mu)
		}
	}
}
