package kernel

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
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

// Place centres and scales some rows of X, and returns them without the covariates.
func Place(e *Expansion, x *mat.Dense) *mat.Dense {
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
	scores := mat.NewDense(rows, len(e.Gammas), nil)
	byGamma := holdout.Members(holdout.Numbered(e.Gammas))
	for first := 0; first < rows; first += rowsAtOnce {
		block := x.Slice(first, min(first+rowsAtOnce, rows), 0, columns).(*mat.Dense)
		arguments := between(Place(e, block))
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
		setValues(terms, k, arguments)
		for _, target := range targets {
			scores[target] = mat.Dot(e.Coefficients.ColView(target), mat.NewVecDense(len(terms), terms))
		}
	}
}

// ScoresOnHost returns the scores of x without the intercepts, each row alone.
func ScoresOnHost(e *Expansion, x mat.Matrix) *mat.Dense {
	return e.scores(mat.DenseCopyOf(x), func(z *mat.Dense) *mat.Dense {
		arguments := mat.NewDense(z.RawMatrix().Rows, e.Samples.RawMatrix().Rows, nil)
		arguments.Apply(func(i, j int, _ float64) float64 {
			return Argument(e.Kernel.Kind, z.RawRowView(i), e.Samples.RawRowView(j))
		}, arguments)
		return arguments
	})
}

// Scores returns the scores of x without the intercepts.
func Scores(s *backend.Scope, e *Expansion, x gram.Source) *mat.Dense {
	return e.scores(s.ToGonum(gram.Whole(s, x)), func(z *mat.Dense) *mat.Dense { return Arguments(s, e.Kernel.Kind, z, e.Samples) })
}
