package gram_test

import (
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/test/check"
)

func TestRunsGiveTheGramMatricesOfTheirColumns(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, d := rapid.IntRange(1, 70).Draw(t, "n"), 0
		var runs []gram.Run
		for range rapid.IntRange(1, 4).Draw(t, "runs") {
			first := d + rapid.IntRange(0, 3).Draw(t, "gap")
			d = first + rapid.IntRange(1, n+1).Draw(t, "length")
			runs = append(runs, gram.Run{First: first, End: d, Triangular: rapid.Bool().Draw(t, "triangular")})
		}
		d += rapid.IntRange(0, 3).Draw(t, "tail")
		x, entries := check.Gaussian(1, n, d), check.Entries(2, d, func(i, j int) float64 { return float64((i + j) % 5) })
		for _, r := range runs {
			for j := r.First; j < r.End; j++ {
				entries.SetCol(j, mat.Col(nil, r.First, entries))
				for i := 0; r.Triangular && i < j-r.First-1; i++ {
					x.Set(i, j, 0)
				}
			}
		}
		weightsOf := func(k int) gram.Weights {
			return func(dst []float64, first int) { copy(dst, entries.RawRowView(k)[first:]) }
		}
		s := check.Scope(t)
		source := gram.InRuns(gram.Narrow(gram.Resident(s.FromGonum(x)), rapid.IntRange(1, 100).Draw(t, "width")), runs)
		grams := gram.AccumulateRuns(s, source, []gram.Weights{weightsOf(0), weightsOf(1)})
		for k, got := range grams {
			check.Near(t, "the Gram matrix", s.ToGonum(got), check.Mul(x, mat.NewDiagDense(d, entries.RawRowView(k)), x.T()), 1e-13)
		}
		alone := gram.AccumulateRuns(s, source, []gram.Weights{weightsOf(1)})
		check.Near(t, "the second one alone", s.ToGonum(alone[0]), s.ToGonum(grams[1]), 0)
	})
}
