package check

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Entries returns the matrix of a function.
func Entries(rows, cols int, entry func(i, j int) float64) *mat.Dense {
	m := mat.NewDense(rows, cols, nil)
	m.Apply(func(i, j int, _ float64) float64 { return entry(i, j) }, m)
	return m
}

// Gaussian returns the matrix of standard normal entries that a seed names.
func Gaussian(seed, rows, cols int) *mat.Dense {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	return Entries(rows, cols, func(int, int) float64 { return random.NormFloat64() })
}

// Conditioned returns a random matrix whose singular values fall evenly on a log
// scale, from 1 to 1/condition.
func Conditioned(seed, rows, cols int, condition float64) *mat.Dense {
	u, values, v := svd(Gaussian(seed, rows, cols))
	for k := range values {
		values[k] = math.Pow(condition, -float64(k)/float64(max(len(values)-1, 1)))
	}
	return Mul(u, mat.NewDiagDense(len(values), values), v.T())
}

// Mixture returns rows ±shift·e₁ plus white noise, and their alternating labels.
func Mixture(seed, n, d int, shift float64) (*mat.Dense, []float64) {
	x, labels := Gaussian(seed, n, d), make([]float64, n)
	for i := range labels {
		labels[i] = float64(1 - 2*(i%2))
		x.Set(i, 0, x.At(i, 0)+shift*labels[i])
	}
	return x, labels
}

// Rows returns the matrix of the given rows.
func Rows(rows ...[]float64) *mat.Dense {
	return mat.NewDense(len(rows), len(rows[0]), slices.Concat(rows...))
}

// Column returns a matrix of one column.
func Column(values ...float64) *mat.Dense { return mat.NewDense(len(values), 1, slices.Clone(values)) }

// Pick returns the given rows of m.
func Pick(m mat.Matrix, rows []int) *mat.Dense {
	_, cols := m.Dims()
	return Entries(len(rows), cols, func(i, j int) float64 { return m.At(rows[i], j) })
}

// Others returns the rows below n that are not listed.
func Others(n int, rows []int) (others []int) {
	for row := range n {
		if !slices.Contains(rows, row) {
			others = append(others, row)
		}
	}
	return others
}

// AR1 returns the matrix of ρ^|i−j|. It is the identity for ρ = 0.
func AR1(d int, rho float64) *mat.Dense {
	return Entries(d, d, func(i, j int) float64 { return math.Pow(rho, math.Abs(float64(i-j))) })
}

// Mul returns the product of the factors, from the left.
func Mul(first mat.Matrix, factors ...mat.Matrix) *mat.Dense {
	product := mat.DenseCopyOf(first)
	for _, factor := range factors {
		var next mat.Dense
		next.Mul(product, factor)
		product = &next
	}
	return product
}

// Add returns a + beta·b. A single row of b is repeated.
func Add(a mat.Matrix, beta float64, b mat.Matrix) *mat.Dense {
	rows, cols := a.Dims()
	own, _ := b.Dims()
	return Entries(rows, cols, func(i, j int) float64 { return a.At(i, j) + beta*b.At(i%own, j) })
}

// Scale returns alpha·a.
func Scale(alpha float64, a mat.Matrix) *mat.Dense {
	var scaled mat.Dense
	scaled.Scale(alpha, a)
	return &scaled
}

// Means returns the row of the columns' means.
func Means(m mat.Matrix) *mat.Dense {
	n, _ := m.Dims()
	return Mul(Entries(1, n, func(int, int) float64 { return 1 / float64(n) }), m)
}

// Centered returns m less the means of its columns.
func Centered(m mat.Matrix) *mat.Dense { return Add(m, -1, Means(m)) }

func svd(a mat.Matrix) (u *mat.Dense, values []float64, v *mat.Dense) {
	var factors mat.SVD
	if !factors.Factorize(a, mat.SVDThin) {
		panic("check: the SVD failed")
	}
	u, v = new(mat.Dense), new(mat.Dense)
	factors.UTo(u)
	factors.VTo(v)
	return u, factors.Values(nil), v
}

// Eigenvalues returns those of a positive semidefinite matrix, largest first.
func Eigenvalues(a mat.Matrix) []float64 {
	_, values, _ := svd(a)
	return values
}

// filter returns V·f(S)·Uᵀ for a = U·S·Vᵀ, without the null space.
func filter(a mat.Matrix, f func(value float64) float64) *mat.Dense {
	u, values, v := svd(a)
	floor := 1e-13 * values[0]
	for k, value := range values {
		values[k] = 0
		if value > floor {
			values[k] = f(value)
		}
	}
	return Mul(v, mat.NewDiagDense(len(values), values), u.T())
}

// Power returns a power of a positive semidefinite matrix, which keeps its null space.
func Power(a mat.Matrix, p float64) *mat.Dense {
	return filter(a, func(value float64) float64 { return math.Pow(value, p) })
}

// Ridge returns A·Xᵀ·(X·A·Xᵀ + μ·I)⁺·y, by an SVD of X·√A. A nil A is the identity.
func Ridge(x, y, a mat.Matrix, mu float64) *mat.Dense {
	if a != nil {
		root := Power(a, 0.5)
		return Mul(root, Ridge(Mul(x, root), y, nil, mu))
	}
	return Mul(filter(x, func(value float64) float64 { return value / (value*value + mu) }), y)
}

// LedoitWolf returns that estimate of the covariance of the rows of x.
func LedoitWolf(x *mat.Dense) *mat.Dense {
	n, d := x.Dims()
	sample, noise := Scale(1/float64(n), Mul(x.T(), x)), 0.0
	target := Scale(mat.Trace(sample)/float64(d), AR1(d, 0))
	for i := range n {
		noise += math.Pow(mat.Norm(Add(Mul(x.RowView(i), x.RowView(i).T()), -1, sample), 2)/float64(n), 2)
	}
	shrinkage := min(1, noise/math.Pow(mat.Norm(Add(sample, -1, target), 2), 2))
	return Add(Scale(1-shrinkage, sample), shrinkage, target)
}
