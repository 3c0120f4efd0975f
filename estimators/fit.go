package estimators

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/problem"
	"github.com/ridgeless/ridgeless/internal/fit/reduce"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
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

// FitSource fits data that comes in panels. It reads x a few times, and
// holds all of it only if it is tall, or for the graphical lasso.
func (e Estimator) FitSource(s *backend.Scope, x gram.Source, y mat.Matrix) (*Model, error) {
	t := s.Temp()
	defer t.Release()
	return NewData(t, x).Fit(e, y)
}

// Data is a matrix with what has been computed from it, so that several fits
// share their Gram matrices and factorisations.
type Data struct{ shared *problem.Data }

// NewData returns the data of x, which keeps its results in s. Dense tall data is read at
// once, and is the one copy that a usual fit holds.
func NewData(s *backend.Scope, x gram.Source) *Data { return &Data{problem.NewData(s, x)} }

// Fit fits an estimator to the data.
func (data *Data) Fit(e Estimator, y mat.Matrix) (*Model, error) {
	p, err := data.problem(e, y)
	if err != nil {
		return nil, err
	}
	result, err := reduce.Fit(p)
	if err != nil {
		return nil, err
	}
	return &Model{result.Report, result.Weights, result.Expansion, result.Intercepts}, nil
}

// FindStructure returns what a fit of e would find in the rows, for a cross-validation
// of the caller's own.
func (data *Data) FindStructure(e Estimator, y mat.Matrix) (Structure, error) {
	p, err := data.problem(e, y)
	if err != nil {
		return Structure{}, err
	}
	return reduce.FindStructure(p)
}

// problem returns that of fitting e to y, checked.
func (data *Data) problem(e Estimator, y mat.Matrix) (problem.Problem, error) {
	if err := e.Validate(); err != nil {
		return problem.Problem{}, err
	}
	p := problem.Problem{
		Data: data.shared, Y: y, Rule: e.rule(),
		Intercept: !e.NoIntercept, Standardize: e.Standardize,
		Covariates: e.Covariates, SampleWeights: e.SampleWeights, Kernel: e.Kernel, Bands: e.Bands,
		Series: e.Series, Structure: e.Structure, Groups: e.Groups, Folds: e.Folds, Ties: e.Ties,
		Mixed: e.Precision == Mixed, Quick: e.Quick, NoRefits: e.NoRefits, Spelling: e.Spelling,
	}
	return p, p.Check()
}

// Spreads are the Means, the Deviations and the Reaches, or largest distances from the mean, of the columns of X.
type Spreads = problem.Spreads

// WantSpreads has the first fit measure the spreads while it reads X, which spares them a pass.
func (data *Data) WantSpreads() { data.shared.WantSpreads() }

// Spreads returns what a fit has measured after [Data.WantSpreads], for reading only.
func (data *Data) Spreads() Spreads { return data.shared.Spreads() }
