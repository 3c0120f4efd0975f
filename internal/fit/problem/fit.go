package problem

import (
	"cmp"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// A Fit is a problem at work.
type Fit struct {
	Problem
	N, D    int
	X       gram.Source // after any scaling
	Scales  []float64   // of the columns; nil without scaling
	Means   []float64   // of the columns, before it
	Filled  *mat.Dense  // Y, with each target's mean in its gaps
	Parts   []Part      // nil where all targets have all rows, with the same weights
	Weights []float64   // of the rows, where there are no parts; may be nil
	Holdout holdout.Scheme
	Report  Report

	view    *view
	solved  solved
	refines bool // see refinementPays
	// ofCovariates has each target's weights of the covariates' basis, where its solver has fitted those.
	ofCovariates [][]float64
}

// Prepare starts the fit of a checked problem. It reads X, unless an earlier fit to the data has.
func (p Problem) Prepare() (f *Fit, err error) {
	f = &Fit{Problem: p, Filled: mat.DenseCopyOf(p.Y)}
	f.N, f.D = p.Data.X().Dims()
	f.Report = newReport(p.Rule.Name, f.Filled.RawMatrix().Cols)
	if err := f.divide(); err != nil {
		return nil, err
	}
	given := *cmp.Or(p.Structure, &holdout.Structure{})
	if err := f.setHoldout(given); err != nil {
		return nil, err
	}
	if f.Mixed && !f.isPlain() { // nothing bounds what its error would do to a reduction
		f.Mixed = false
		f.notice("a kernel, bands, weights and gaps take no mixed precision, so the fit used double")
	}
	f.refines = f.refinementPays()
	if f.view, err = f.readColumns(); err != nil {
		return nil, err
	}
	f.X, f.Scales, f.Means = f.view.x, f.view.scales, f.Data.columns.Means

	mayDrawFolds := f.Rule.TunedByRefits() || f.Rule.C != nil && !f.Quick
	if mayDrawFolds && f.Ranks == nil {
		f.Ranks = f.rankRows()
		if f.Rule.TunedByRefits() { // whose folds are drawn by those
			err = f.setHoldout(given)
		}
	}
	return f, err
}

// NeedsWeighting reports whether the rows must be scaled by their weights. A solver of
// labels takes those as costs, and a convex one as they are.
func (f *Fit) NeedsWeighting() bool {
	return f.Weights != nil && f.Rule.Targets == rule.Numbers && !f.Rule.Convex()
}

// isPlain reports whether the fit needs no reduction.
func (f *Fit) isPlain() bool {
	return f.Kernel.Kind == "" && f.Parts == nil && !f.NeedsWeighting() && f.Bands == nil
}

// Solve fits a plain problem.
func (f *Fit) Solve() (*Result, error) {
	t := f.Data.Temp()
	defer t.Release()
	run := f.byStages
	switch {
	case f.Rule.Convex():
		run = f.byConvexLoss
	case f.Rule.Solver != nil:
		run = f.bySolver
	}
	weights, offsets, err := run(t)
	if err != nil && t.Err() == nil && f.needsRefinement() { // only float64 can say that there is no answer
		t.Release()
		f.refines = false
		weights, offsets, err = run(t)
	}
	usedFloat32, accurate := f.checkPrecision()
	if !accurate && t.Err() == nil {
		t.Release()
		return f.solveInDouble()
	}
	if f.Mixed && !usedFloat32 {
		f.notice(noticeOfDouble)
	}
	if err := cmp.Or(t.Err(), err); err != nil {
		return nil, err
	}
	w := f.onHost(t, weights)
	var ofCovariates backend.Matrix
	if f.Covariates != nil {
		ofCovariates = f.covariateWeights(t, w, offsets)
	}
	return f.InOwnUnits(t, w, ofCovariates, offsets)
}

// Design returns that of X, beside the intercept and some covariates.
func (f *Fit) Design(covariates *mat.Dense) *solve.Design {
	return f.view.designBeside(freeColumns{f.Intercept, covariates, f.inFloat32()})
}

// Centered returns the columns as the rules see them.
func (f *Fit) Centered() gram.Source {
	if !f.Intercept {
		return inSmallPanels(f.X)
	}
	return gram.Centered(inSmallPanels(f.X))
}

// CenteredTargets returns y less its means, which are 0 without an intercept.
func (f *Fit) CenteredTargets(s *backend.Scope) (y backend.Matrix, means []float64) {
	y = s.FromGonum(f.Filled)
	if !f.Intercept {
		return y, make([]float64, y.Cols)
	}
	deviations := gram.Collect(s, gram.Centered(gram.Resident(y)))
	row := s.Sub(y.Row(0), deviations.Row(0))
	return s.Sub(y, row), s.Values(row)
}

// adjusted returns the centred columns, less what the user's covariates predict of them.
func (f *Fit) adjusted(s *backend.Scope) gram.Source {
	if f.Covariates == nil {
		return f.Centered()
	}
	q := f.view.basis(f.Covariates, f.Intercept).Of(s, f.Covariates)
	x := gram.Cached(s, f.Centered())
	project := func(t *backend.Scope, m backend.Matrix) backend.Matrix { return t.Sub(m, t.Mul(q, t.Mul(q.T(), m))) }
	return gram.MapRows(x, gram.RowMap{Rows: f.N, Apply: project, Transposed: project})
}

// Tied returns the sets of targets that share their tuning.
func (f *Fit) Tied() [][]int { return holdout.Units(f.Ties, len(f.Report.Targets)) }
