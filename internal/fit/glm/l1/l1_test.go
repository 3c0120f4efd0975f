package l1

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize/convex/lp"
	"pgregory.net/rapid"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/glm"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/internal/test/testbackend"
	"github.com/ridgeless/ridgeless/internal/util/dense"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

func TestMain(m *testing.M) { check.Main(m) }

// A study is a problem with its target and its columns on the host.
type study struct {
	Problem
	x *mat.Dense
	y [][]float64 // for each score
}

func (st study) target() *mat.Dense { return mat.DenseCopyOf(check.Rows(st.y...).T()) }

func (st study) prepare(s *backend.Scope) *Solver {
	st.X = gram.Narrow(gram.Resident(s.FromGonum(st.x)), 64)
	return st.Prepare(s)
}

func (st study) path(t testbackend.T) Path {
	s := check.Scope(t)
	p, err := st.prepare(s).Path(s, st.target())
	check.OK(t, err)
	return p
}

// newStudy has a target of numbers, or of so many classes, that depends on the first columns.
func newStudy(seed int, x *mat.Dense, classes int) study {
	n, d := x.Dims()
	st := study{Problem: Problem{Free: dense.Constant(n, 1), Loss: glm.Squared{}, Ratio: 1}, x: x}
	signal := check.Mul(x.Slice(0, n, 0, min(d, 3)), check.Gaussian(seed+1, min(d, 3), max(classes, 1)))
	scores := check.Add(check.Gaussian(seed+2, n, max(classes, 1)), 1, signal)
	if st.y = dense.Columns(scores); classes == 0 {
		return st
	}
	for i := range n {
		class := floats.MaxIdx(scores.RawRowView(i))
		if i < classes {
			class = i
		}
		for k := range st.y {
			st.y[k][i] = -1
		}
		st.y[class][i] = 1
	}
	if st.Loss = (glm.Multinomial{}); classes == 2 {
		st.Loss, st.y = glm.Logistic{}, st.y[:1]
	}
	return st
}

func drawStudy(t *rapid.T) study {
	seed, n := rapid.IntRange(0, 1e6).Draw(t, "seed"), rapid.IntRange(8, 30).Draw(t, "n")
	d := rapid.SampledFrom([]int{1, 2, 7, 25, 150}).Draw(t, "d")
	x, random := check.Gaussian(seed, n, d), rand.New(rand.NewPCG(uint64(seed), 0))
	switch rapid.SampledFrom([]string{"plain", "binary", "correlated", "unlike", "repeated"}).Draw(t, "columns") {
	case "binary":
		x.Apply(func(_, _ int, value float64) float64 { return math.Floor(min(max(value, 0), 1)) }, x)
	case "correlated":
		x = check.Mul(x, check.AR1(d, 0.99))
	case "unlike":
		x.Apply(func(_, j int, value float64) float64 { return value * math.Pow10(j%5-2) }, x)
	case "repeated":
		x.SetCol(random.IntN(d), slices.Repeat([]float64{3}, n))
		for range d / 2 {
			x.SetCol(random.IntN(d), mat.Col(nil, random.IntN(min(d, 3)), x))
		}
	}
	st := newStudy(seed, x, rapid.SampledFrom([]int{0, 0, 2, 3, 4}).Draw(t, "classes"))
	st.Ratio = rapid.SampledFrom([]float64{1, 1, 0.5, 0.01}).Draw(t, "ratio")
	switch rapid.SampledFrom([]string{"intercept", "none", "covariate"}).Draw(t, "free") {
	case "none":
		st.Free = nil
	case "covariate":
		st.Free = dense.SideBySide(st.Free, check.Gaussian(seed+3, n, 1))
	}
	if rapid.Bool().Draw(t, "weighted") {
		st.Weights = lists.Map(lists.Positions(n), func(int) float64 { return 0.1 + random.ExpFloat64() })
	}
	return st
}

func denseWeights(solutions []Solution, d int) *mat.Dense {
	w := mat.NewDense(d, len(solutions), nil)
	for k, solution := range solutions {
		for at, j := range solution.Columns {
			w.Set(j, k, solution.Weights[at])
		}
	}
	return w
}

func (st study) scores(solutions []Solution) *mat.Dense {
	scores := check.Mul(st.x, denseWeights(solutions, st.x.RawMatrix().Cols))
	if st.Free == nil {
		return scores
	}
	free := check.Rows(lists.Map(solutions, func(s Solution) []float64 { return s.Free })...)
	return check.Add(scores, 1, check.Mul(st.Free, free.T()))
}

// slopes returns the derivative of the mean loss in each score, from the textbook's formulas.
func (st study) slopes(scores *mat.Dense) *mat.Dense {
	n, count := scores.Dims()
	weights := st.Weights
	if weights == nil {
		weights = slices.Repeat([]float64{1}, n)
	}
	return check.Entries(n, count, func(i, k int) float64 {
		share, y, z := weights[i]/floats.Sum(weights), st.y[k][i], scores.At(i, k)
		switch st.Loss.(type) {
		case glm.Logistic:
			return -share * y / (1 + math.Exp(y*z))
		case glm.Multinomial:
			return share * (math.Exp(z-floats.LogSumExp(scores.RawRowView(i))) - (1+y)/2)
		}
		return share * (z - y)
	})
}

// breach returns the largest departure from the optimality conditions.
func (st study) breach(solutions []Solution, lambda float64) (largest float64) {
	slopes, d := st.slopes(st.scores(solutions)), st.x.RawMatrix().Cols
	if st.Free != nil {
		largest = mat.Norm(check.Mul(st.Free.T(), slopes), math.Inf(1))
	}
	w := denseWeights(solutions, d).RawMatrix().Data
	for k, gradient := range check.Mul(st.x.T(), slopes).RawMatrix().Data {
		if w[k] == 0 {
			largest = max(largest, math.Abs(gradient)-lambda*st.Ratio)
		} else {
			largest = max(largest, math.Abs(gradient+lambda*(math.Copysign(st.Ratio, w[k])+(1-st.Ratio)*w[k])))
		}
	}
	return largest
}

func TestSolutionsMeetTheOptimalityConditions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		st := drawStudy(t)
		p := st.path(t)
		top := max(p.Top(), 1e-2)
		lambdas := []float64{0.3 * top, 2 * top, top * rapid.SampledFrom([]float64{0.1, 1e-2, 1e-4}).Draw(t, "share")}
		found, err := p.At(lambdas)
		check.OK(t, err)
		for _, lambda := range lambdas {
			if breach := st.breach(found[lambda], lambda); !(breach < 1e-10) {
				t.Errorf("at λ = %g the breach is %g", lambda, breach)
			}
		}
	})
}

func TestTopIsWhereTheFirstWeightEnters(t *testing.T) {
	for _, classes := range []int{0, 2, 3} {
		p := newStudy(1, check.Gaussian(1, 30, 200), classes).path(t)
		for lambda, want := range map[float64]int{p.Top(): 0, 0.999 * p.Top(): 1} {
			found, err := p.At([]float64{lambda})
			check.OK(t, err)
			if got := len(slices.Concat(lists.Map(found[lambda], func(s Solution) []int { return s.Columns })...)); got != want {
				t.Errorf("%d classes have %d weights at %g of the top, want %d", classes, got, lambda/p.Top(), want)
			}
		}
	}
}

func TestTheFirstCopyOfAColumnTakesItsWeight(t *testing.T) {
	for _, classes := range []int{0, 2} {
		once := newStudy(2, check.Gaussian(2, 30, 100), classes)
		twice := once
		twice.x = dense.SideBySide(once.x, check.Scale(-1, once.x))
		want, err := once.path(t).At([]float64{0.01})
		check.OK(t, err)
		got, err := twice.path(t).At([]float64{0.01})
		check.OK(t, err)
		check.Near(t, "weights", denseWeights(got[0.01], 200), denseWeights(want[0.01], 200), 1e-8)
	}
}

func TestHeldOutScoresAreThoseOfRealRefits(t *testing.T) {
	const n = 30
	var folds []glm.Fold
	for k := range 3 {
		folds = append(folds, glm.Fold{Out: lists.Range(10*k, 10*k+10), Scored: lists.Range(10*k+1, 10*k+10)})
	}
	for _, classes := range []int{0, 2, 3} {
		st := newStudy(3, check.Gaussian(3, n, 300), classes)
		st.Weights = lists.Map(lists.Positions(n), func(i int) float64 { return 0.5 + float64(i%2) })
		st.Folds = folds
		s, lambdas, visits := check.Scope(t), []float64{0.3, 0.2, 0.1}, 0
		check.OK(t, st.prepare(s).HeldOut(s, []*mat.Dense{st.target()}, lambdas, func(got *mat.Dense) ([]float64, bool) {
			lambda := lambdas[visits]
			visits++
			for _, fold := range folds {
				rows, refit := check.Others(n, fold.Out), st
				refit.x, refit.Free, refit.Weights = check.Pick(st.x, rows), check.Pick(st.Free, rows), lists.Pick(st.Weights, rows)
				refit.y = lists.Map(st.y, func(y []float64) []float64 { return lists.Pick(y, rows) })
				found, err := refit.path(t).At([]float64{lambda})
				check.OK(t, err)
				centered := func(m *mat.Dense) mat.Matrix { // a softmax ignores a shift of all classes
					if m = check.Pick(m, fold.Scored); classes < 3 {
						return m
					}
					return check.Centered(m.T())
				}
				check.Near(t, "scores", centered(got), centered(st.scores(found[lambda])), 1e-3)
				if !math.IsNaN(got.At(fold.Out[0], 0)) {
					t.Errorf("row %d has a score, though its fold does not score it", fold.Out[0])
				}
			}
			return []float64{lambda, lambda}, true
		}))
		if visits != len(lambdas) {
			t.Errorf("%d penalties were visited, want %d", visits, len(lambdas))
		}
	}
}

func TestZeroPenaltyGivesTheLinearProgramsInterpolator(t *testing.T) {
	for seed := range 8 {
		n, d := 10+seed, 20+15*seed
		st := newStudy(seed, check.Gaussian(seed, n, d), 0)
		st.Free = nil
		_, parts, err := lp.Simplex(slices.Repeat([]float64{1}, 2*d), dense.SideBySide(st.x, check.Scale(-1, st.x)), st.y[0], 1e-12, nil)
		check.OK(t, err)
		found, err := st.path(t).At([]float64{0})
		check.OK(t, err)
		check.Close(t, "weights", mat.Col(nil, 0, denseWeights(found[0], d)), floats.SubTo(make([]float64, d), parts[:d], parts[d:]), 1e-10)
	}
}

func TestZeroPenaltyRecoversSparseWeightsExactly(t *testing.T) {
	st, truth := newStudy(4, check.Gaussian(4, 60, 120), 0), mat.NewDense(120, 1, nil)
	for k := range 15 {
		truth.Set(7*k, 0, math.Pow(-0.6, float64(k)))
	}
	st.y = dense.Columns(check.Mul(st.x, truth))
	found, err := st.path(t).At([]float64{0})
	check.OK(t, err)
	check.Near(t, "weights", denseWeights(found[0], 120), truth, 1e-12)
	if got := len(found[0][0].Columns); got != 15 {
		t.Errorf("%d weights are not 0, want 15", got)
	}
}

func TestZeroPenaltyOnTallDataIsLeastSquares(t *testing.T) {
	st := newStudy(5, check.Conditioned(5, 200, 100, 1e3), 0)
	st.Free = nil
	var want mat.Dense
	check.OK(t, want.Solve(st.x, check.Column(st.y[0]...)))
	found, err := st.path(t).At([]float64{0})
	check.OK(t, err)
	check.Near(t, "weights", denseWeights(found[0], 100), &want, 1e-8)
}

// wrongSlope has no minimum where its derivatives say that it has.
type wrongSlope struct{ glm.Squared }

func (w wrongSlope) Derivatives(y, z, weights, slopes, curvatures []float64) {
	w.Squared.Derivatives(z, y, weights, slopes, curvatures)
}

func TestASolverThatFailsSaysSo(t *testing.T) {
	st := newStudy(6, check.Gaussian(6, 10, 5), 0)
	st.Loss, st.Free = wrongSlope{}, nil
	_, err := st.path(t).At([]float64{0.01})
	check.Refused(t, err, "did not meet the optimality conditions")
}
