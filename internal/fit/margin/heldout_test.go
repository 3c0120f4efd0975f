package margin

import (
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

func TestATableauHasTheScoresOfRefits(t *testing.T) {
	s := check.Scope(t)
	rapid.Check(t, func(t *rapid.T) {
		n, bias := rapid.IntRange(12, 40).Draw(t, "n"), rapid.Bool().Draw(t, "bias")
		x, labels := check.Mixture(n, n, n+rapid.IntRange(5, 60).Draw(t, "more columns"), 2)
		out := rapid.SliceOfNDistinct(rapid.IntRange(0, n-1), 1, 3, rapid.ID).Draw(t, "out")
		u, k, kept := s.Temp(), check.Mul(x, x.T()), check.Others(n, out)
		defer u.Release()
		across := check.Pick(k, kept).T()
		refit, err := SVM(u, u.FromGonum(check.Pick(across, kept)), lists.Pick(labels, kept), bias)
		check.OK(t, err)
		want := check.Add(check.Mul(across, check.Column(refit.Coefficients...)), 1, check.Column(refit.Bias))
		check.Close(t, "the scores", NewTableau(u, u.FromGonum(k), labels, bias).ScoresWithout(out), mat.Col(nil, 0, want), 1e-9)
	})
}
