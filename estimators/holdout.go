package estimators

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/estimate"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// A Structure is how the rows depend on each other, so that some would give away
// others that are held out. Its zero value says that they do not.
type Structure = holdout.Structure

// A holdout is the way in which a fit leaves rows out.
type leaveOut struct {
	folds      []holdout.Fold // nil leaves each row out alone
	relations  *mat.Dense
	impossible bool // leaving rows out would leave none in, or none that can be predicted
	unscored   int  // the rows that only their own fold could tell the covariates' effect on
}

// setHoldout respects a structure, and the user's groups, folds and covariates.
func (f *fit) setHoldout(st Structure) (err error) {
	var h leaveOut
	switch groups := holdout.Join(f.Groups, st.Repeats); {
	case f.Folds != nil:
		h.folds, err = holdout.Widened(f.Folds, f.Groups, st)
	case st.Reach > 0:
		h.folds, err = holdout.Widened(holdout.Consecutive(f.n, holdout.Stretches), f.Groups, st)
	case groups != nil && slices.Max(groups) < f.n-1:
		for _, rows := range holdout.Members(groups) {
			h.folds = append(h.folds, holdout.Fold{Out: rows, Scored: rows})
		}
	}
	if err != nil {
		return err
	}
	h.impossible = len(h.folds) == 1
	if free := f.freeBasis(f.Covariates); f.Covariates != nil && free != nil && !h.impossible {
		var predictable []holdout.Fold
		predictable, h.unscored = holdout.Predictable(h.each(f.n), free)
		if h.unscored > 0 {
			h.folds, h.impossible = predictable, predictable == nil
		}
	}
	if st.Relations != nil && !h.impossible {
		st.Relations = holdout.AcrossFolds(st.Relations, f.freeBasis(sideBySide(f.Covariates, st.Relations)), h.each(f.n))
	}
	h.relations = st.Relations
	f.leaveOut, f.report.Structure = h, st
	return nil
}

// rankRows orders the rows by all that they hold. x must be the data as given, since
// the columns that a reduction makes depend on the order of the rows.
func (f *fit) rankRows(s *backend.Scope, x gram.Source) []int {
	var further [][]float64
	for _, m := range []*mat.Dense{mat.DenseCopyOf(f.given), f.Covariates, f.SampleWeights} {
		for j := 0; m != nil && j < m.RawMatrix().Cols; j++ {
			further = append(further, mat.Col(nil, j, m))
		}
	}
	return holdout.Ranks(s, x, further...)
}

// strata numbers each row's class, by the first target in which it is +1.
func (f *fit) strata() []int {
	strata := make([]int, f.n)
	for row := range strata {
		strata[row] = slices.Index(f.y.RawRowView(row), 1) + 1
	}
	return strata
}

// blindCovariates explains rows that cannot be predicted when they are held out.
const blindCovariates = "a covariate, or a level of one, occurs only in rows that are left out together"

// noticeUnscored tells of the rows that get no held-out residual.
func (f *fit) noticeUnscored() {
	if f.leaveOut.unscored > 0 && !f.Quick {
		f.notice("%d of the %d rows have no held-out prediction, since %s", f.leaveOut.unscored, f.n, blindCovariates)
	}
}

// cannotTune explains why no rows can be left out.
func (f *fit) cannotTune(what, remedy string) error {
	if f.leaveOut.unscored > 0 {
		return badinput.Errorf("%s is tuned by leaving rows out, and none can be predicted, since %s%s", what, blindCovariates, remedy)
	}
	return badinput.Errorf("%s is tuned by leaving rows out, which takes at least two samples, or two groups%s", what, remedy)
}

// each returns the folds, also where they are single rows.
func (h leaveOut) each(n int) []holdout.Fold {
	if h.folds == nil {
		return holdout.Alone(n)
	}
	return h.folds
}

// out returns the rows that each fold leaves out, and for all of those in turn 1 if it
// is scored, and else 0.
func (h leaveOut) out() (rows [][]int, counts []float64) {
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
func (h leaveOut) byRow(n int, values []float64) []float64 {
	if h.folds == nil {
		return values
	}
	ordered := slices.Repeat([]float64{math.NaN()}, n)
	for _, fold := range h.folds {
		for _, row := range fold.Scored {
			at, _ := slices.BinarySearch(fold.Out, row)
			ordered[row] = values[at]
		}
		values = values[len(fold.Out):]
	}
	return ordered
}

// constantResiduals returns y less the mean of the rows that each one's fold leaves in.
// The rows' weights may be nil.
func (h leaveOut) constantResiduals(y, weights []float64) []float64 {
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
	for _, fold := range h.each(n) {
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

// respectStructure finds the structure unless it is given, and sets the holdout by it.
func (f *fit) respectStructure(s *backend.Scope, metric covariance.Matrix) error {
	if f.Structure != nil {
		return nil
	}
	if metric.Singular() {
		metric = covariance.Identity
	}
	found, err := f.findStructure(s, metric)
	if err != nil {
		return err
	}
	return f.respect(found)
}

func (f *fit) respect(found Structure) error {
	err := f.setHoldout(found)
	f.report.Notices = append(f.report.Notices, f.report.Structure.Notices()...)
	return err
}

// settleStructure is respectStructure for a fit that hands its work to others. It looks at
// the data as given, whatever columns and rows those will see.
func (data *Data) settleStructure(s *backend.Scope, f *fit) error {
	if f.Structure != nil || !f.canValidate() {
		return nil
	}
	found, err := f.findStructure(s, covariance.Identity)
	if err == nil && f.Kernel.Kind != "" && f.n > f.d && found.Repeats == nil {
		if found.Repeats, err = data.repeatsUnderKernel(s, f); found.Repeats != nil {
			found.LooksLikeSeries = false
		}
	}
	if err != nil {
		return err
	}
	return f.respect(found)
}

func (f *fit) findStructure(s *backend.Scope, metric covariance.Matrix) (Structure, error) {
	if f.Series && holdout.LongestReach(f.n) == 0 {
		return Structure{}, badinput.Errorf("%d rows are too few for Estimator.Series, which leaves out stretches of them with a margin", f.n)
	}
	design := f.design(f.Covariates)
	spectrum, err := design.Spectrum(metric)
	if err != nil {
		return Structure{}, err
	}
	t := s.Temp()
	defer t.Release()
	rows := holdout.Data{
		X: f.x, Y: t.FromGonum(f.y), Design: design, Spectrum: spectrum,
		Measured: f.measured(), Ties: f.Ties, Grouped: f.Groups != nil, Series: f.Series,
	}
	if f.Covariates != nil {
		rows.WithoutCovariates = func() *solve.Design { return f.design(nil) }
	}
	found, err := holdout.Find(t, rows)
	if f.Groups != nil && slices.Equal(holdout.Join(f.Groups, found.Repeats), holdout.Numbered(f.Groups)) {
		found.Repeats = nil // the user's groups hold them already
	}
	return found, err
}

// FindStructure returns what a fit of e would find in the rows, for a cross-validation
// of the caller's own.
func (data *Data) FindStructure(e Estimator, y mat.Matrix) (Structure, error) {
	f, err := data.newFit(e, y)
	if err != nil {
		return Structure{}, err
	}
	f.Structure = nil
	err = data.settleStructure(f.s, f)
	return f.report.Structure, err
}

// CheckMatrices reports a given Σ or Φ that does not suit d columns. That would spoil
// every fold of a cross-validation.
func (e Estimator) CheckMatrices(s *backend.Scope, d int) (err error) {
	t := s.Temp()
	defer t.Release()
	sigma := covariance.Identity
	if _, estimated := estimate.Named(e.sigma()); !estimated {
		if sigma, err = e.Covariance.Covariance(t, d); err != nil {
			return err
		}
	}
	_, err = e.Prior.Prior(t, d, sigma)
	return err
}
