package model_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/sim/model"
	"github.com/ridgeless/ridgeless/internal/sim/plan"
	"github.com/ridgeless/ridgeless/internal/sim/risk"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/sweep/settings"
)

// An experiment is the one cell of some settings, on a strict backend.
type experiment struct {
	model.Model
	t       *testing.T
	s       *backend.Scope
	methods []plan.Method
}

func open(t *testing.T, lines ...string) (experiment, error) {
	return openUnder(t, "", lines...)
}

// openUnder asks for a scheme of drawing, which a small cell would not choose.
func openUnder(t *testing.T, scheme string, lines ...string) (experiment, error) {
	sweep, err := settings.Parse("test", strings.Join(lines, "\n"))
	if err != nil {
		return experiment{}, err
	}
	sweep.Cells[0].Sampler = cmp.Or(scheme, sweep.Cells[0].Sampler)
	e := experiment{t: t, s: check.Scope(t), methods: sweep.Cells[0].ModelMethods()}
	e.Model, err = model.New(e.s, sweep.Cells[0].Cell, e.methods)
	return e, err
}

func setUp(t *testing.T, lines ...string) experiment {
	t.Helper()
	e, err := open(t, lines...)
	check.OK(t, err)
	return e
}

func setUpUnder(t *testing.T, scheme string, lines ...string) experiment {
	t.Helper()
	e, err := openUnder(t, scheme, lines...)
	check.OK(t, err)
	return e
}

func (e experiment) outcomes(repeat int) []risk.Outcome {
	outcomes, err := e.Trial(e.s, model.Draw{Repeat: repeat}, e.Plan(e.methods))
	check.OK(e.t, err)
	return outcomes
}

// outcome returns that of the first method, which must not fail.
func (e experiment) outcome(repeat int) risk.Outcome {
	e.t.Helper()
	o := e.outcomes(repeat)[0]
	check.OK(e.t, o.Err)
	return o
}

func (e experiment) limits() []model.Limit {
	theory, err := e.Theory(e.s, e.methods)
	check.OK(e.t, err)
	return theory.Limits
}

// data returns the arrays of repeat 0, with vectors as columns.
func (e experiment) data() map[string]*mat.Dense {
	arrays := map[string]*mat.Dense{}
	for _, array := range e.Data(e.s, model.Draw{}) {
		values := gram.Collect(e.s, array.Values)
		if array.Vector {
			values = values.T()
		}
		arrays[array.Name] = e.s.ToGonum(values)
	}
	return arrays
}

// saved writes a matrix as CSV under a header, and returns the path in quotes.
func saved(t *testing.T, header string, m mat.Matrix) string {
	text := header
	rows, _ := m.Dims()
	for i := range rows {
		text += strings.ReplaceAll(strings.Trim(fmt.Sprint(mat.Row(nil, i, m)), "[]"), " ", ",") + "\n"
	}
	path := filepath.Join(t.TempDir(), "numbers.csv")
	check.OK(t, os.WriteFile(path, []byte(text), 0o666))
	return fmt.Sprintf("%q", path)
}

// What follows is each definition written out, on dense matrices.

func eye(n int) *mat.Dense { return check.AR1(n, 0) }

func diagonal(d int, entry func(j int) float64) *mat.Dense {
	return check.Entries(d, d, func(i, j int) float64 {
		if i != j {
			return 0
		}
		return entry(j)
	})
}

func strongWeak(d int, strong, weak float64) *mat.Dense {
	return diagonal(d, func(j int) float64 { return []float64{strong, weak}[2*j/d] })
}

func powerLaw(d int, exponent float64) *mat.Dense {
	return diagonal(d, func(j int) float64 { return math.Pow(float64(j+1), -exponent) })
}

func equicorrelated(d int, rho float64) *mat.Dense {
	return check.Add(check.Entries(d, d, func(int, int) float64 { return rho }), 1-rho, eye(d))
}

func firstAxes(d, count int) *mat.Dense { return mat.DenseCopyOf(eye(d).Slice(0, d, 0, count)) }

func squares(m mat.Matrix) float64 { return math.Pow(mat.Norm(m, 2), 2) }

// lengthIn returns tr(vᵀ·Σ·v).
func lengthIn(sigma, v mat.Matrix) float64 { return check.Mul(v.T(), check.Mul(sigma, v)).Trace() }

// A fit gives a column of weights for each column of y.
type fit func(x, y *mat.Dense) *mat.Dense

func ridge(lambda float64) fit {
	return func(x, y *mat.Dense) *mat.Dense { return check.Ridge(x, y, nil, float64(x.RawMatrix().Rows)*lambda) }
}

func flow(time float64) fit {
	return func(x, y *mat.Dense) *mat.Dense {
		n, _ := x.Dims()
		var left mat.Dense
		left.Exp(check.Scale(-time/float64(n), check.Mul(x, x.T())))
		return ridge(0)(x, check.Add(y, -1, check.Mul(&left, y)))
	}
}

func gradientSteps(count int, step float64) fit {
	return func(x, y *mat.Dense) *mat.Dense {
		n, d := x.Dims()
		w := mat.NewDense(d, y.RawMatrix().Cols, nil)
		for range count {
			w = check.Add(w, step/float64(n), check.Mul(x.T(), check.Add(y, -1, check.Mul(x, w))))
		}
		return w
	}
}

func onePass(step float64, average bool) fit {
	return func(x, y *mat.Dense) *mat.Dense {
		n, d := x.Dims()
		w := mat.NewDense(d, y.RawMatrix().Cols, nil)
		mean := mat.DenseCopyOf(w)
		for i := range n {
			row, target := check.Pick(x, []int{i}), check.Pick(y, []int{i})
			w = check.Add(w, step, check.Mul(row.T(), check.Add(target, -1, check.Mul(row, w))))
			mean = check.Add(mean, 1/float64(n), w)
		}
		if average {
			return mean
		}
		return w
	}
}

// A dice draws with the standard library's generator.
type dice struct{ *rand.Rand }

func newDice() dice { return dice{rand.New(rand.NewPCG(1, 2))} }

func (r dice) gaussian(rows, cols int, deviation float64) *mat.Dense {
	return check.Entries(rows, cols, func(int, int) float64 { return deviation * r.NormFloat64() })
}

// rows have the covariance root·root, and student-t tails unless those are 0.
func (r dice) rows(n int, root *mat.Dense, tails float64) *mat.Dense {
	x := check.Mul(r.gaussian(n, root.RawMatrix().Rows, 1), root)
	if tails == 0 {
		return x
	}
	chiSquared := distuv.ChiSquared{K: tails, Src: r}
	return check.Mul(diagonal(n, func(int) float64 { return math.Sqrt((tails - 2) / chiSquared.Rand()) }), x)
}

// wantSameMean allows two samples four standard errors, which must be few enough to tell.
func wantSameMean(t *testing.T, what string, got, want []float64) {
	t.Helper()
	gotMean, gotVariance := stat.MeanVariance(got, nil)
	wantMean, wantVariance := stat.MeanVariance(want, nil)
	standardError := math.Sqrt(gotVariance/float64(len(got)) + wantVariance/float64(len(want)))
	t.Logf("%s: %.4g against %.4g ± %.2g", what, gotMean, wantMean, standardError)
	if !(math.Abs(gotMean-wantMean) <= 4*standardError && standardError < 0.06*math.Abs(wantMean)) {
		t.Errorf("%s has the mean %.4g, want %.4g ± %.2g", what, gotMean, wantMean, standardError)
	}
}
