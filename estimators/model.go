package estimators

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/kernel"
	"github.com/ridgeless/ridgeless/internal/fit/problem"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/finite"
)

// A Model predicts X·weights + intercepts, or under a kernel by its [Expansion]. Any
// covariates follow the columns of X. Nothing changes it, so it is safe for concurrent use.
type Model struct {
	Report
	weights    *mat.Dense // nil under a kernel
	expansion  *Expansion // nil without one
	intercepts []float64
}

// A Report tells how a fit went: the Rank of X, the Solver, the Structure of the rows, a
// [Target] for each column of y, and Notices for the user.
type Report = problem.Report

// A Target is the part of a report on one column of y: the settings chosen for it, its
// held-out Residuals with their RMSE, and the Curve of that error over the candidates.
type Target = problem.Target

// A Candidate is a Value of the tuned setting, with its held-out RMSE.
type Candidate = problem.Candidate

// An Expansion is what a kernel model has in place of weights. With z = (x − Center)∘Scales,
// the score of target k is its intercept plus Σ_i Coefficients[i, k]·kernel(z, Samples[i]),
// at γ = Gammas[k].
type Expansion = kernel.Expansion

// NewModel returns the model of d × targets weights and an intercept for each
// target, with an empty report. It copies both.
func NewModel(weights mat.Matrix, intercepts []float64) *Model {
	if _, targets := weights.Dims(); targets != len(intercepts) {
		panic(mat.ErrShape)
	}
	return &Model{weights: mat.DenseCopyOf(weights), intercepts: slices.Clone(intercepts)}
}

// NewKernelModel returns the model of an expansion, with an empty report. It keeps the
// expansion's arrays, which must not change.
func NewKernelModel(e Expansion, intercepts []float64) *Model {
	if _, targets := e.Coefficients.Dims(); targets != len(intercepts) || targets != len(e.Gammas) {
		panic(mat.ErrShape)
	}
	return &Model{expansion: &e, intercepts: slices.Clone(intercepts)}
}

// Expansion returns that of a kernel model, for reading only, and nil for any other model.
func (m *Model) Expansion() *Expansion { return m.expansion }

// Dims returns the numbers of features and of targets.
func (m *Model) Dims() (d, targets int) {
	if m.expansion != nil {
		n, d := m.expansion.Samples.Dims()
		covariates := m.expansion.Coefficients.RawMatrix().Rows - n
		return d + covariates, len(m.intercepts)
	}
	return m.weights.Dims()
}

// Weights returns a copy of the d × targets weights, with any scaling folded in. A
// kernel model has none, and gives nil.
func (m *Model) Weights() *mat.Dense {
	if m.expansion != nil {
		return nil
	}
	return mat.DenseCopyOf(m.weights)
}

// RawWeights returns the weights without a copy, for reading only. They are nil under a kernel.
func (m *Model) RawWeights() *mat.Dense { return m.weights }

// Intercepts returns a copy of the intercepts.
func (m *Model) Intercepts() []float64 { return slices.Clone(m.intercepts) }

// Predict returns a row for each row of x, and a column for each target. A row's
// prediction does not depend on the other rows, to the last bit.
func (m *Model) Predict(x mat.Matrix) (*mat.Dense, error) {
	n, d := x.Dims()
	if err := m.check(n, d); err != nil {
		return nil, err
	}
	if m.expansion != nil {
		return m.finish(kernel.ScoresOnHost(m.expansion, x))
	}
	predictions, row := mat.NewDense(n, len(m.intercepts), nil), make([]float64, d)
	for i := range n {
		out := mat.NewVecDense(len(m.intercepts), predictions.RawRowView(i))
		out.MulVec(m.weights.T(), mat.NewVecDense(d, mat.Row(row, i, x)))
	}
	return m.finish(predictions)
}

// PredictSource predicts on a backend, from data that comes in panels.
func (m *Model) PredictSource(s *backend.Scope, x gram.Source) (*mat.Dense, error) {
	n, d := x.Dims()
	if err := m.check(n, d); err != nil {
		return nil, err
	}
	t := s.Temp()
	defer t.Release()
	var predictions *mat.Dense
	if m.expansion != nil {
		predictions = kernel.Scores(t, m.expansion, x)
	} else {
		predictions = t.ToGonum(gram.Product(t, x, gram.Host(len(m.intercepts), d, m.weights.RawMatrix().Data)))
	}
	if err := t.Err(); err != nil {
		return nil, err
	}
	return m.finish(predictions)
}

func (m *Model) check(n, d int) error {
	if features, _ := m.Dims(); d != features || n == 0 {
		return badinput.Errorf("the model needs rows of %d features, but the data is %d × %d", features, n, d)
	}
	return nil
}

func (m *Model) finish(predictions *mat.Dense) (*mat.Dense, error) {
	for i := range predictions.RawMatrix().Rows {
		row := predictions.RawRowView(i)
		floats.Add(row, m.intercepts)
		if !finite.Is(floats.Norm(row, 1)) {
			return nil, badinput.Errorf("row %d holds a value that is not finite, or too large to predict from", i+1)
		}
	}
	return predictions, nil
}
