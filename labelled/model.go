package labelled

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// A Model turns features into numbers or labels. It never changes, so it is safe
// for concurrent use.
type Model struct {
	linear   *estimators.Model
	means    []float64 // that fill missing features; nil if nothing does
	features Features
	outputs  []Output
	terms    []Term
	settings settings

	calibrations []calibration // one for each output
	ranges       ranges        // empty in an older file
	nullVectors  nullVectors
}

func (p problem) newModel(e estimators.Estimator, f fitted, report *Report) *Model {
	m := &Model{
		linear: f.model, means: f.means, features: p.names, outputs: outputsOf(p.targets), terms: p.terms,
		settings:    settingsOf(e, p.Options, report),
		ranges:      p.ranges(f.spreads, f.model.RawWeights(), e.Standardize),
		nullVectors: p.nullVectors(!e.NoIntercept),
	}
	m.features.Range = p.x.Range()
	m.calibrations = lists.Map(report.Targets, func(t TargetReport) calibration { return t.calibration })
	return m
}

// Features describes the columns that the model takes.
func (m *Model) Features() Features {
	f := m.features
	f.Names, f.Targets, f.Columns = slices.Clone(f.Names), slices.Clone(f.Targets), slices.Clone(f.Columns)
	f.Missing, f.Alleles = slices.Clone(f.Missing), slices.Clone(f.Alleles)
	f.Sources = slices.Clone(f.Sources)
	for k, source := range f.Sources {
		f.Sources[k].Levels = slices.Clone(source.Levels)
	}
	return f
}

// Outputs describes the targets, in the order of the weights' columns.
func (m *Model) Outputs() []Output { return cloneOutputs(m.outputs) }

func cloneOutputs(outputs []Output) []Output {
	return lists.Map(outputs, func(o Output) Output { return Output{o.Name, slices.Clone(o.Classes)} })
}

// Covariates describes those that the model needs, in the order of their weights.
func (m *Model) Covariates() []Term {
	return lists.Map(m.terms, func(t Term) Term { return Term{t.Name, slices.Clone(t.Levels)} })
}

// Weights returns a copy of the weights, with any scaling folded in. It has a row for each
// feature, and then those of any covariates. A kernel model has none, and gives nil.
func (m *Model) Weights() *mat.Dense { return m.linear.Weights() }

// RawWeights returns the weights without a copy, for reading only.
func (m *Model) RawWeights() *mat.Dense { return m.linear.RawWeights() }

// HasKernel reports whether the model predicts from its samples, and has no weights.
func (m *Model) HasKernel() bool { return m.linear.Expansion() != nil }

// Intercepts returns a copy of the intercept of each column of the weights.
func (m *Model) Intercepts() []float64 { return m.linear.Intercepts() }

// Predictions are what a model says of some samples.
type Predictions struct {
	Targets []Target   // each with a number or a label for each sample; NaN or empty where the fit does not determine it
	Scores  *mat.Dense // X·weights + intercepts
	Filled  int        // how many missing features were imputed
	Outside []int      // the samples that lie far outside the fitted ones, ascending
	Notices []string
}

// Predict applies the model to the rows of x, whose columns are the model's
// features in their order. NaN is refused, unless the model imputes. The model's
// covariates are found among those given by name.
func (m *Model) Predict(ctx context.Context, b backend.Backend, x mat.Matrix, covariates ...Covariate) (*Predictions, error) {
	n, d := x.Dims()
	if n == 0 || d != m.features.Count {
		return nil, badinput.Errorf("the model takes rows of %d features, and X is %d × %d", m.features.Count, n, d)
	}
	beside, err := covariateMatrix(m.terms, covariates, n)
	if err != nil {
		return nil, err
	}
	p, err := m.scoreAndCheck(ctx, b, table.Wrap(x), beside)
	if err != nil {
		return nil, err
	}
	m.nullVectors.erase(m.outputs, p.Scores, beside)
	for k, own := range columnsOf(m.outputs, p.Scores) {
		o := m.outputs[k]
		p.Targets = append(p.Targets, o.target(o.decisions(m.calibrations[k], own)))
	}
	var caveats Caveats
	caveats.Add(p, nil)
	p.Notices = caveats.Notices()
	return p, nil
}

// scoreAndCheck returns the scores of x and the samples that lie far outside. Unless it must
// fill gaps, it reads x once: the meter of the ranges then also shows whether a value is bad.
func (m *Model) scoreAndCheck(ctx context.Context, b backend.Backend, x *table.Matrix, covariates *mat.Dense) (*Predictions, error) {
	p := new(Predictions)
	if m.ranges.screen.Clears(x, farOutside*farOutside) { // never with covariates, which add to the screen's columns
		return p, m.score(ctx, b, p, x, covariates)
	}
	check := func() (err error) {
		p.Filled, err = checkFeatures(ctx, x, m.means != nil)
		return err
	}
	if m.means != nil || m.ranges.Dense == nil {
		if err := check(); err != nil {
			return nil, err
		}
	}
	if m.ranges.Dense == nil {
		return p, m.score(ctx, b, p, x.Filled(m.means), covariates)
	}
	meter := m.ranges.meter(x.Filled(m.means), 0)
	if err := m.score(ctx, b, p, meter.X, covariates); err != nil {
		return nil, cmp.Or(check(), err)
	}
	squares, allFinite, err := meter.Finish(ctx)
	switch {
	case err != nil:
	case allFinite:
		err = cmp.Or(x.CheckCodes(ctx), x.Err())
	default:
		err = check()
	}
	if err != nil {
		return nil, err
	}
	p.Outside, err = m.ranges.outside(ctx, squares, covariates)
	return p, err
}

// score sets the scores of some predictions.
func (m *Model) score(ctx context.Context, b backend.Backend, p *Predictions, x *table.Matrix, covariates *mat.Dense) error {
	return backend.Run(ctx, b, 0, func(s *backend.Scope) (err error) {
		n, _ := x.Dims()
		p.Scores, err = m.linear.PredictSource(s, gram.Narrow(withCovariates(s, x, covariates), panelWidth(n)))
		return cmp.Or(x.Err(), err)
	})
}

// withCovariates returns the columns that a model predicts from. The covariates may be nil.
func withCovariates(s *backend.Scope, x gram.Source, covariates *mat.Dense) gram.Source {
	if covariates == nil {
		return x
	}
	return gram.Beside(x, gram.Resident(s.FromGonum(covariates)))
}

// target returns the numbers or the labels of some decisions. NaN stands for NaN, or the empty label.
func (o Output) target(decided []float64) Target {
	if o.Classes == nil {
		return Target{Name: o.Name, Values: decided}
	}
	labels := make([]string, len(decided))
	for i, class := range decided {
		if !math.IsNaN(class) {
			labels[i] = o.Classes[int(class)]
		}
	}
	return Target{Name: o.Name, Labels: labels}
}

// panelWidth keeps a panel of many samples near 64 MiB.
func panelWidth(n int) int { return min(gram.Width(n), max(1<<23/n, 8)) }

// PredictCost returns the work of [Model.Predict] on n samples.
func (m *Model) PredictCost(n int) backend.Cost {
	d, columns := m.linear.Dims()
	rows, features, k := float64(n), float64(d), float64(columns)
	if e := m.linear.Expansion(); e != nil {
		samples := float64(e.Samples.RawMatrix().Rows)
		return backend.Cost{
			Flops:    2 * rows * samples * (features + k),
			Transfer: 8 * (3*rows + samples) * features,
			Memory:   backend.Bytes((3*rows+2*samples)*features + 3*min(rows, 512)*samples + 3*rows*k),
		}
	}
	return backend.Cost{
		Flops:    2 * rows * features * k,
		Transfer: 8 * (rows + k) * features,
		Memory:   backend.Bytes(2*rows*float64(min(panelWidth(n), d)) + 5*rows*k + features*(k+rowsOfRanges) + 2*rows*float64(countRows(m.terms))),
	}
}
