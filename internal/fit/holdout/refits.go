package holdout

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/dense"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// Refits are a rule whose held-out residuals have no formula, with all the samples.
type Refits struct {
	Solver  *rule.Solver
	Targets rule.TargetKind
	X       gram.Source // centred, if there is an intercept
	Y       [][]float64 // for each target

	// Complete, unless nil, adds what else the solver needs to the samples of some rows.
	Complete func(s *backend.Scope, samples *rule.Samples, rows []int)
	// Shortcut, unless nil, returns the scores of a fold if it knows them without a refit, and else nil.
	Shortcut func(Fold) *mat.Dense
}

// A FoldError is the failure of a refit.
type FoldError struct {
	Row int // the first that was left out
	Err error
}

func (e *FoldError) Error() string { return fmt.Sprintf("without row %d %v", e.Row+1, e.Err) }
func (e *FoldError) Unwrap() error { return e.Err }

// ByRefits returns each target's outcome over some values of the solver's setting. Targets
// that share a number in ties, which may be nil, get the same one.
func (h Scheme) ByRefits(s *backend.Scope, r Refits, values []float64, ties []int) ([]Outcome, error) {
	var points []rule.Point // value by value, so that a path can start from its last fit
	for _, value := range values {
		points = append(points, rule.Points(slices.Repeat([]float64{value}, len(r.Y)))...)
	}
	residuals := make([][]float64, len(points))
	for k := range residuals {
		residuals[k] = slices.Repeat([]float64{math.NaN()}, h.N)
	}
	for _, fold := range h.Folds() {
		if err := h.refit(s, r, fold, points, residuals); err != nil {
			return nil, cmp.Or(s.Err(), error(&FoldError{fold.Out[0], err}))
		}
	}

	losses := make([][]float64, len(r.Y))
	for k, point := range points {
		y := r.Y[point.Target]
		if h.Relations != nil && r.Targets == rule.Numbers {
			h.RestoreRows(mat.NewVecDense(h.N, y), residuals[k])
		}
		losses[point.Target] = append(losses[point.Target], meanLoss(r.Solver.Loss, y, residuals[k]))
	}
	outcomes := make([]Outcome, len(r.Y))
	for target, best := range solve.Best(losses, ties) {
		outcomes[target] = Outcome{Errors: losses[target], Best: best, Residuals: residuals[best*len(r.Y)+target]}
	}
	return outcomes, nil
}

// pointsAtOnce bounds the rows of weights that a refit holds, unless there are more targets.
const pointsAtOnce = 512

// refit fits without a fold, and sets the residuals of its rows at each point.
func (h Scheme) refit(s *backend.Scope, r Refits, fold Fold, points []rule.Point, residuals [][]float64) error {
	record := func(y [][]float64, first int, scores *mat.Dense) {
		for at, row := range fold.Scored {
			for k, score := range scores.RawRowView(at) {
				residuals[first+k][row] = y[points[first+k].Target][row] - score
			}
		}
	}
	if r.Shortcut != nil {
		if scores := r.Shortcut(fold); scores != nil {
			record(r.Y, 0, scores)
			return nil
		}
	}
	t := s.Temp()
	defer t.Release()
	x, y, samples := h.training(t, r, Without(fold.Out, h.N))
	path, err := r.Solver.PathOn(t, samples)
	if err != nil {
		return err
	}
	u, batch := t.Temp(), len(y)*max(pointsAtOnce/len(y), 1)
	defer u.Release()
	for first := 0; first < len(points); first += batch {
		found, err := path.At(u, points[first:min(first+batch, len(points))])
		if err != nil {
			return err
		}
		record(y, first, u.ToGonum(found.Scores(u, gram.Rows(x, fold.Scored))))
		u.Release()
	}
	return t.Err()
}

// training returns the samples of some rows, and all of X and Y less what the free columns
// predict of them by a fit to those rows. Labels stay as they are, and their solver fits the intercept.
func (h Scheme) training(s *backend.Scope, r Refits, rows []int) (x gram.Source, y [][]float64, samples rule.Samples) {
	var covariates *mat.Dense // orthonormal on the rows
	if beside := h.Beside(); beside != nil {
		covariates = solve.NewCovariateBasis(dense.PickRows(beside, rows), h.Intercept).OnHost(beside)
	}
	free := covariates
	if r.Targets == rule.Numbers && h.Intercept {
		free = dense.SideBySide(dense.Constant(h.N, 1/math.Sqrt(float64(len(rows)))), covariates)
	}
	x, y = r.X, r.Y
	if free != nil {
		x = gram.Cached(s, lessFit(s, x, free, rows))
	}
	if free != nil && r.Targets == rule.Numbers {
		targets := gram.Resident(s.FromValues(h.N, len(y), slices.Concat(y...)))
		y = slices.Collect(slices.Chunk(s.Values(gram.Collect(s, lessFit(s, targets, free, rows))), h.N))
	}

	samples = rule.SamplesOf(s, gram.Cached(s, gram.Rows(x, rows)), nil)
	samples.Intercept = h.Intercept
	for _, target := range y {
		samples.Y = append(samples.Y, lists.Pick(target, rows))
	}
	if r.Targets == rule.Numbers {
		samples.SharedDesign = func() *solve.Design {
			beside := solve.Free{Intercept: h.Intercept}
			if covariates != nil {
				beside.Covariates = s.FromGonum(dense.PickRows(covariates, rows))
			}
			return solve.NewBeside(s, gram.Rows(r.X, rows), beside)
		}
	}
	if r.Complete != nil {
		r.Complete(s, &samples, rows)
	}
	return x, y, samples
}

// lessFit returns x less its least-squares fit, on some rows, by columns that are orthonormal on those.
func lessFit(s *backend.Scope, x gram.Source, columns *mat.Dense, rows []int) gram.Source {
	coefficients := gram.Left(s.FromGonum(dense.PickRows(columns, rows)).T(), gram.Rows(x, rows))
	return gram.Sub(x, gram.Left(s.FromGonum(columns), coefficients))
}

// InBasisOfRows returns the rows of a wide design in at most as many columns, which is all
// that the refits of a rule invariant under rotation need. If it cannot, it returns x.
func InBasisOfRows(s *backend.Scope, design *solve.Design, x gram.Source) gram.Source {
	spectrum, err := design.Spectrum(covariance.Identity)
	if err != nil || spectrum.Rank() == 0 {
		return x
	}
	return spectrum.Coordinates(s)
}
