package estimators

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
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

// A Report tells how a fit went.
type Report struct {
	Estimator string
	Rank      int    // of X, centred if there is an intercept; -1 where a quick fit skipped it
	Solver    string // "gram-eigh", "qr-svd", "qr", "gram-cholesky", or a classifier's or descent's own
	Targets   []Target
	Structure Structure // that the held-out residuals respect
	Folds     int       // how many the rows were left out in, where those are not the fit's usual ones; else 0
	Notices   []string  // what the user should know, a sentence each
}

// A Target is the part of a report on one column of y.
type Target struct {
	// Lambda and SNR are those used, and NaN for a rule that has none. SNR is
	// infinite where no shrinkage did best.
	Lambda, SNR float64
	// Gamma is the kernel's, and NaN without one.
	Gamma float64
	// BandLambdas takes the place of Lambda under bands: the λ of each, and then that of
	// any columns in none.
	BandLambdas []float64
	// Residuals are y less the prediction for each row when it, or its group, is
	// left out. They are nil where they were skipped or would mislead. One is NaN in a
	// gap, and where the other rows cannot tell the effect of the row's covariates.
	Residuals []float64
	// Weights says how much each residual counts. It is nil where they count alike.
	Weights []float64
	// Baseline is Residuals for the constant that is the mean of the other rows.
	Baseline []float64
	// Curve has the error at each candidate, if the value was chosen. A candidate that
	// shrinks less than the chosen one may have a smaller error, if it lies below the floor.
	Curve []Candidate
}

// A Candidate is a value of λ or δ, with its leave-one-out error.
type Candidate struct{ Value, RMSE float64 }

// RMSE returns the weighted root mean square of the residuals, or NaN if there are none.
func (t Target) RMSE() float64 {
	var squares, total float64
	for i, residual := range t.Residuals {
		weight := 1.0
		if t.Weights != nil {
			weight = t.Weights[i]
		}
		if !math.IsNaN(residual) {
			squares, total = squares+weight*residual*residual, total+weight
		}
	}
	return math.Sqrt(squares / total)
}

// NewModel returns the model of d × targets weights and an intercept for each
// target, with an empty report. It copies both.
func NewModel(weights mat.Matrix, intercepts []float64) *Model {
	if _, targets := weights.Dims(); targets != len(intercepts) {
		panic(mat.ErrShape)
	}
	return &Model{weights: mat.DenseCopyOf(weights), intercepts: slices.Clone(intercepts)}
}

// Dims returns the numbers of features and of targets.
func (m *Model) Dims() (d, targets int) {
	if m.expansion != nil {
		return m.expansion.columns(), len(m.intercepts)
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

// RawWeights is Weights without the copy, for reading only. It too is nil under a kernel.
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
		return m.finish(m.expansion.scoresOnHost(x))
	}
	predictions, row := mat.NewDense(n, len(m.intercepts), nil), make([]float64, d)
	for i := range n {
		out := mat.NewVecDense(len(m.intercepts), predictions.RawRowView(i))
		out.MulVec(m.weights.T(), mat.NewVecDense(d, mat.Row(row, i, x)))
	}
	return m.finish(predictions)
}

// PredictSource is Predict on a backend, for data that comes in panels.
func (m *Model) PredictSource(s *backend.Scope, x gram.Source) (*mat.Dense, error) {
	n, d := x.Dims()
	if err := m.check(n, d); err != nil {
		return nil, err
	}
	t := s.Temp()
	defer t.Release()
	var predictions *mat.Dense
	if m.expansion != nil {
		predictions = m.expansion.scoresOn(t, x)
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
