package estimators

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/finite"
)

// Fit fits the n × d matrix x to y, which has a column for each target. It
// changes neither. NaN in y is a gap: each target is fitted to the rows that have it.
func (e Estimator) Fit(ctx context.Context, b backend.Backend, x, y mat.Matrix) (model *Model, err error) {
	err = backend.Run(ctx, b, 0, func(s *backend.Scope) (err error) {
		model, err = e.FitSource(s, gram.Resident(s.FromGonum(x)), y)
		return err
	})
	if err != nil {
		return nil, err
	}
	return model, nil
}

// FitSource is Fit for data that comes in panels. It reads x a few times, and
// holds all of it only if it is tall, or for the graphical lasso.
func (e Estimator) FitSource(s *backend.Scope, x gram.Source, y mat.Matrix) (*Model, error) {
	t := s.Temp()
	defer t.Release()
	return NewData(t, x).Fit(e, y)
}

// A fit is one estimator at work on one view.
type fit struct {
	Estimator
	*view
	definition *rule.Definition
	n, d       int
	columns    *columns
	given      mat.Matrix // the targets, with their gaps
	y          *mat.Dense // the same, with each one's mean in its gaps
	parts      []part     // nil where all targets have all rows, with the same weights
	weights    []float64  // of the rows, where there are no parts; may be nil
	leaveOut   leaveOut
	solved     solved
	refines    bool // see refinementPays
	report     Report
}

func (data *Data) newFit(e Estimator, y mat.Matrix) (f *fit, err error) {
	f = &fit{Estimator: e}
	f.n, f.d = data.plain.x.Dims()
	if err := f.accept(y); err != nil {
		return nil, err
	}
	if e.Precision == Mixed && f.reduction() != nil { // nothing bounds what its error would do to them
		f.Precision = Double
		f.notice("a kernel, bands, weights and gaps take no mixed precision, so the fit used double")
	}
	f.refines = data.refinementPays(f)
	f.view, err = data.view(f.Estimator, f.needsPlainGram(), f.inFloat32())
	f.columns = data.columns
	return f, err
}

// Fit fits an estimator to the data.
func (data *Data) Fit(e Estimator, y mat.Matrix) (*Model, error) {
	f, err := data.newFit(e, y)
	if err != nil {
		return nil, err
	}
	t := f.s.Temp()
	defer t.Release()
	if mayDrawFolds := f.C != nil && !f.Quick; mayDrawFolds && f.ranks == nil {
		f.ranks = f.rankRows(t, data.plain.x)
	}
	if reduce := f.reduction(); reduce != nil {
		if err := data.settleStructure(t, f); err != nil {
			return nil, err
		}
		model, err := reduce(data, t, f)
		return model, cmp.Or(t.Err(), err)
	}
	run := f.regress
	if f.definition.Solver != nil {
		run = f.classify
	}
	weights, offsets, err := run(t)
	if err != nil && t.Err() == nil && f.needsRefinement() { // float64 has the last word
		t.Release()
		f.refines = false
		weights, offsets, err = run(t)
	}
	mixed, stands := f.judgePrecision()
	if !stands && t.Err() == nil {
		t.Release()
		return data.fitInDouble(e, y)
	}
	if e.Precision == Mixed && !mixed {
		f.notice(noticeOfDouble)
	}
	if err := cmp.Or(t.Err(), err); err != nil {
		return nil, err
	}
	return f.model(t, weights, offsets)
}

// accept checks the settings and the targets.
func (f *fit) accept(y mat.Matrix) error {
	if err := f.Validate(); err != nil {
		return err
	}
	rows, targets := y.Dims()
	switch {
	case f.n == 0 || f.d == 0 || targets == 0:
		return badinput.Errorf("there is nothing to fit: X is %d × %d, with %d targets", f.n, f.d, targets)
	case rows != f.n:
		return badinput.Errorf("X has %d rows, but y has %d", f.n, rows)
	case f.Groups != nil && len(f.Groups) != f.n:
		return badinput.Errorf("X has %d rows, but there are groups for %d", f.n, len(f.Groups))
	case f.Folds != nil && len(f.Folds) != f.n:
		return badinput.Errorf("X has %d rows, but there are folds for %d", f.n, len(f.Folds))
	case f.Ties != nil && len(f.Ties) != targets:
		return badinput.Errorf("y has %d targets, but there are ties for %d", targets, len(f.Ties))
	}
	f.definition, _ = f.Estimator.definition()
	f.given = y
	f.y, f.report = mat.DenseCopyOf(y), Report{Estimator: f.definition.Name, Rank: -1}
	for k := range targets {
		target := slices.DeleteFunc(mat.Col(nil, k, y), math.IsNaN)
		switch size := floats.Norm(target, math.Inf(1)); {
		case !finite.Is(size):
			return badinput.Errorf("target %d holds a value that is not finite", k+1)
		case !gram.InRange(size):
			return badinput.Errorf("target %d has entries near %.0e, too far from 1 to square: rescale it", k+1, size)
		case f.definition.Solver != nil && !slices.Equal(slices.Compact(slices.Sorted(slices.Values(target))), []float64{-1, 1}):
			return badinput.Errorf("%s needs two classes, coded -1 and 1, which target %d does not have", f.definition.Name, k+1)
		}
		f.report.Targets = append(f.report.Targets, Target{Lambda: math.NaN(), SNR: math.NaN(), Gamma: math.NaN()})
	}
	if f.Structure != nil {
		f.report.Structure = *f.Structure
	}
	if err := cmp.Or(f.checkBeside(), f.checkSampleWeights()); err != nil {
		return err
	}
	return cmp.Or(f.divide(), f.setHoldout(f.report.Structure))
}

// checkBeside checks what else has a row for each sample.
func (f *fit) checkBeside() error {
	given := f.report.Structure
	for name, m := range map[string]*mat.Dense{"Covariates": f.Covariates, "Structure.Relations": given.Relations} {
		if m != nil && (m.RawMatrix().Rows != f.n || !finite.Is(mat.Norm(m, 1))) {
			return badinput.Errorf("%s needs %d rows of finite numbers", name, f.n)
		}
	}
	if given.Repeats != nil && len(given.Repeats) != f.n || given.Reach < 0 || given.Reach > 0 && f.n < 4*given.Reach+holdout.Stretches {
		return badinput.Errorf("Structure does not suit %d rows", f.n)
	}
	return nil
}

// design returns that of the view, beside the intercept and some covariates.
func (f *fit) design(covariates *mat.Dense) *solve.Design {
	return f.designBeside(freeColumns{!f.NoIntercept, covariates, f.inFloat32()})
}

// needsPlainGram reports whether X·Xᵀ is all that the fit asks of wide data.
func (f *fit) needsPlainGram() bool {
	if f.reduction() != nil {
		return f.Structure == nil && !f.Standardize
	}
	if classifier := f.definition.Solver; classifier != nil {
		return classifier.UsesInnerProducts
	}
	return !f.definition.Takes.Covariance && f.Prior.Kind == ""
}

// canValidate reports whether leaving rows out leaves any in.
func (f *fit) canValidate() bool { return f.n > 1 && !f.leaveOut.impossible }

func (f *fit) notice(format string, args ...any) {
	f.report.Notices = append(f.report.Notices, fmt.Sprintf(format, args...))
}

// centered returns the columns as the rules see them.
func (f *fit) centered() gram.Source {
	if f.NoIntercept {
		return inSmallPanels(f.x)
	}
	return gram.Centered(inSmallPanels(f.x))
}

// model folds the scaling and the centring into the weights of the centred
// columns, and into each target's prediction at their mean.
func (f *fit) model(s *backend.Scope, weights gram.Source, offsets []float64) (*Model, error) {
	w := f.onHost(s, weights)
	var ofCovariates backend.Matrix
	if f.Covariates != nil {
		ofCovariates = f.covariateWeights(s, w, offsets)
	}
	return f.inOwnUnits(s, w, ofCovariates, offsets)
}

// onHost returns the d × targets weights. Those of many targets outweigh X, so the backend
// holds only a panel of them at a time.
func (f *fit) onHost(s *backend.Scope, weights gram.Source) *mat.Dense {
	t := s.Temp()
	defer t.Release()
	targets, _ := weights.Dims()
	if targets <= f.n {
		return t.ToGonum(gram.Collect(t, weights).T())
	}
	w := mat.NewDense(f.d, targets, nil)
	_ = gram.Walk(t, gram.Narrow(weights, max(1<<20/targets, 8)), func(u *backend.Scope, first int, panel backend.Matrix) { // a failure sticks
		copy(w.RawMatrix().Data[first*targets:], u.Values(panel))
	})
	return w
}

// inOwnUnits is model, once the weights of any covariates are known. The model takes w over.
func (f *fit) inOwnUnits(s *backend.Scope, w *mat.Dense, ofCovariates backend.Matrix, offsets []float64) (*Model, error) {
	if f.Standardize {
		scaleRows(w, f.scales)
		if constant := floats.Count(func(scale float64) bool { return scale == 0 }, f.scales); constant > 0 {
			f.notice("%d of the %d columns are constant, and get weight 0", constant, f.d)
		}
	}
	if !f.NoIntercept {
		floats.Sub(offsets, s.Values(s.Mul(s.FromGonum(w).T(), s.FromVector(f.columns.means))))
	}
	m := &Model{Report: f.report, weights: w, intercepts: offsets}
	if f.Covariates != nil {
		var all mat.Dense
		all.Stack(m.weights, s.ToGonum(ofCovariates))
		m.weights = &all
	}
	if err := s.Err(); err != nil {
		return nil, err
	}
	if !finite.Is(mat.Norm(m.weights, 1) + floats.Norm(offsets, 1)) {
		return nil, badinput.Errorf("the weights overflow: rescale X or y")
	}
	return m, nil
}
