package estimators

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/fit/kernel"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// An Expansion is what a kernel model has in place of weights. With z = (x − Center)∘Scales,
// the score of target k is its intercept plus Σ_i Coefficients[i, k]·kernel(z, Samples[i]),
// at γ = Gammas[k].
type Expansion struct {
	Kernel         Kernel // its Gamma is 0
	Gammas         []float64
	Center, Scales []float64
	Samples        *mat.Dense
	// Coefficients has a row for each sample, and then the weights of any covariates.
	Coefficients *mat.Dense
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

// columns returns how many the model takes: those of X, and the covariates.
func (e *Expansion) columns() int {
	n, d := e.Samples.Dims()
	return d + e.Coefficients.RawMatrix().Rows - n
}

// place centres and scales some rows of X, and returns them without the covariates.
func (e *Expansion) place(x *mat.Dense) *mat.Dense {
	rows, _ := x.Dims()
	z := x.Slice(0, rows, 0, len(e.Center)).(*mat.Dense)
	for i := range rows {
		floats.Sub(z.RawRowView(i), e.Center)
		floats.Mul(z.RawRowView(i), e.Scales)
	}
	return z
}

// scores returns those of x, which it overwrites, without the intercepts. between gives
// the kernel's arguments between some rows and the samples.
func (e *Expansion) scores(x *mat.Dense, between func(z *mat.Dense) *mat.Dense) *mat.Dense {
	const rowsAtOnce = 512
	rows, columns := x.Dims()
	scores, byGamma := mat.NewDense(rows, len(e.Gammas), nil), holdout.Members(holdout.Numbered(e.Gammas))
	for first := 0; first < rows; first += rowsAtOnce {
		block := x.Slice(first, min(first+rowsAtOnce, rows), 0, columns).(*mat.Dense)
		arguments := between(e.place(block))
		for i := range block.RawMatrix().Rows {
			e.score(scores.RawRowView(first+i), arguments.RawRowView(i), block.RawRowView(i)[len(e.Center):], byGamma)
		}
	}
	return scores
}

// score sets the scores of one row.
func (e *Expansion) score(scores, arguments, covariates []float64, byGamma [][]int) {
	terms := slices.Concat(arguments, covariates)
	for _, targets := range byGamma {
		k := e.Kernel
		k.Gamma = e.Gammas[targets[0]]
		for i, argument := range arguments {
			terms[i] = kernel.Value(k, argument)
		}
		for _, target := range targets {
			scores[target] = mat.Dot(e.Coefficients.ColView(target), mat.NewVecDense(len(terms), terms))
		}
	}
}

func (e *Expansion) scoresOnHost(x mat.Matrix) *mat.Dense {
	return e.scores(mat.DenseCopyOf(x), func(z *mat.Dense) *mat.Dense {
		arguments := mat.NewDense(z.RawMatrix().Rows, e.Samples.RawMatrix().Rows, nil)
		arguments.Apply(func(i, j int, _ float64) float64 {
			return kernel.Argument(e.Kernel.Kind, z.RawRowView(i), e.Samples.RawRowView(j))
		}, arguments)
		return arguments
	})
}

func (e *Expansion) scoresOn(s *backend.Scope, x gram.Source) *mat.Dense {
	return e.scores(s.ToGonum(gram.Whole(s, x)), func(z *mat.Dense) *mat.Dense { return kernel.Arguments(s, e.Kernel.Kind, z, e.Samples) })
}
