package glasso

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
)

// FitCovariance is [Fit] for S itself. S may be singular, or a little indefinite,
// as rounded or pairwise correlations are. Where no positive definite matrix lies
// within α of it, there is no solution, and the error is [ErrNoConvergence].
func FitCovariance(s *backend.Scope, covariance mat.Symmetric, options Options) (*Precision, error) {
	if err := options.Validate(); err != nil {
		return nil, err
	}
	variance, err := checkedDiagonal(covariance)
	if err != nil {
		return nil, err
	}
	return solve(s, givenMoments{covariance}, variance, options)
}

// printedRounding is how far a correlation may pass 1 in a matrix that was printed.
const printedRounding = 1e-3

// checkedDiagonal returns the variances, and refuses entries that no covariance has.
func checkedDiagonal(covariance mat.Symmetric) ([]float64, error) {
	variance := make([]float64, covariance.SymmetricDim())
	for j := range variance {
		variance[j] = covariance.At(j, j)
		if !(1e-140 <= variance[j] && variance[j] <= 1e140) { // a product of two must not overflow
			return nil, &ColumnError{j, fmt.Sprintf("has the variance %g, and the graphical lasso needs one from 1e-140 to 1e140", variance[j])}
		}
		for i := range j {
			correlation := covariance.At(i, j) / math.Sqrt(variance[i]*variance[j])
			if !(math.Abs(correlation) <= 1+printedRounding) {
				return nil, &ColumnError{j, fmt.Sprintf("has the correlation %.4g in row %d, so the matrix is no covariance", correlation, i+1)}
			}
		}
	}
	return variance, nil
}

// givenMoments read S from the host.
type givenMoments struct{ mat.Symmetric }

func (m givenMoments) tile(s *backend.Scope, i0, j0 int, dst backend.Matrix) {
	fill(s, dst, func(i, j int) float64 { return m.At(i0+i, j0+j) })
}

func (m givenMoments) among(s *backend.Scope, members []int) backend.Matrix {
	covariance := s.New(len(members), len(members))
	fill(s, covariance, func(i, j int) float64 { return m.At(members[i], members[j]) })
	return covariance
}

func (m givenMoments) entries(_ *backend.Scope, rows, columns []int) []float64 {
	values := make([]float64, len(rows))
	for k := range values {
		values[k] = m.At(rows[k], columns[k])
	}
	return values
}

func fill(s *backend.Scope, dst backend.Matrix, at func(i, j int) float64) {
	values := make([]float64, 0, dst.Rows*dst.Cols)
	for j := range dst.Cols {
		for i := range dst.Rows {
			values = append(values, at(i, j))
		}
	}
	t := s.Temp()
	defer t.Release()
	t.Copy(dst, t.FromValues(dst.Rows, dst.Cols, values))
}
