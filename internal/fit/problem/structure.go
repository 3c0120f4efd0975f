package problem

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/dense"
	"github.com/ridgeless/ridgeless/internal/util/option"
)

// setHoldout chooses the folds that respect a structure.
func (f *Fit) setHoldout(st holdout.Structure) (err error) {
	rows := holdout.Rows{N: f.N, Groups: f.Groups, Given: f.Folds, Intercept: f.Intercept, Covariates: f.Covariates}
	if f.Rule.TunedByRefits() {
		rows.Ranks, rows.Strata = f.Ranks, f.strata()
	}
	f.Holdout, err = holdout.NewScheme(rows, st)
	f.Report.Structure = f.Holdout.Structure
	return err
}

// rankRows orders the rows by all that they hold. It must see the data as given, since
// the columns that a reduction makes depend on the order of the rows.
func (f *Fit) rankRows() []int {
	further := slices.Concat(dense.Columns(mat.DenseCopyOf(f.Y)), dense.Columns(f.Covariates), dense.Columns(f.SampleWeights))
	return holdout.Ranks(f.Data.s, f.Data.X(), further...)
}

// strata numbers each row's class, by the first target in which it is +1. Numbers have one class.
func (f *Fit) strata() []int {
	strata := make([]int, f.N)
	if f.Rule.Targets == rule.Labels {
		for row := range strata {
			strata[row] = slices.Index(f.Filled.RawRowView(row), 1) + 1
		}
	}
	return strata
}

// noticeUnscored tells of the rows that get no held-out residual.
func (f *Fit) noticeUnscored() {
	if f.Holdout.Unscored > 0 && !f.Quick {
		f.notice("%d of the %d rows have no held-out prediction, since %s", f.Holdout.Unscored, f.N, holdout.WhyUnscored)
	}
}

// respectStructure finds the structure unless it is given, and sets the holdout by it.
func (f *Fit) respectStructure(s *backend.Scope, metric covariance.Matrix) error {
	if f.Structure != nil {
		return nil
	}
	if metric.Singular() {
		metric = covariance.Identity
	}
	found, err := f.FindStructure(s, metric, nil)
	if err != nil {
		return err
	}
	return f.Respect(found)
}

// Respect sets the holdout by a structure that was found, and tells the user of it.
func (f *Fit) Respect(found holdout.Structure) error {
	err := f.setHoldout(found)
	f.Report.Notices = append(f.Report.Notices, f.Report.Structure.Notices(f.Spelling)...)
	return err
}

// FindStructure searches the rows, in a metric that is not singular. See [holdout.Data] for the twins.
func (f *Fit) FindStructure(s *backend.Scope, metric covariance.Matrix, twinsUnderKernel []int) (holdout.Structure, error) {
	if f.Series && holdout.LongestReach(f.N) == 0 {
		return holdout.Structure{}, badinput.Errorf("%d rows are too few for %v, which leaves out stretches of them with a margin", f.N, option.Series)
	}
	design := f.Design(f.Covariates)
	spectrum, err := f.spectrumToSearch(design, metric)
	if err != nil {
		return holdout.Structure{}, err
	}
	t := s.Temp()
	defer t.Release()
	rows := holdout.Data{
		X: f.X, Y: t.FromGonum(f.Filled), Design: design, Spectrum: spectrum, TwinsUnderKernel: twinsUnderKernel,
		Measured: f.measured(), Ties: f.Ties, Grouped: f.Groups != nil, Series: f.Series,
	}
	if f.Covariates != nil {
		rows.WithoutCovariates = func() *solve.Design { return f.Design(nil) }
	}
	found, err := holdout.Find(t, rows)
	if f.Groups != nil && slices.Equal(holdout.Join(f.Groups, found.Repeats), holdout.Numbered(f.Groups)) {
		found.Repeats = nil // the user's groups hold them already
	}
	return found, err
}
