package solve_test

import (
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/test/check"
)

func TestATriangleGivesTheInverseOfTheGramMatrix(t *testing.T) {
	for _, n := range []int{1, 7, 70} {
		x := check.Gaussian(n, n, n+1)
		for i := range n {
			x.Set(i, i+1, 10+float64(i))
			clear(x.RawRowView(i)[i+2:])
		}
		s := check.Scope(t)
		design := solve.New(s, gram.Resident(s.FromGonum(x)), false)
		design.UseTriangle()
		solver, err := design.Solver(covariance.Identity, 0)
		check.OK(t, err)
		var want mat.Dense
		check.OK(t, want.Inverse(check.Mul(x, x.T())))
		check.Near(t, "the inverse", s.ToGonum(solver.(*solve.Inverse).B), &want, 1e-12)
	}
}
