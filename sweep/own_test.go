package sweep_test

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/sweep"
	"github.com/ridgeless/ridgeless/sweep/settings"
)

// ridgeMap returns Xᵀ(XXᵀ + nλI)⁻¹, and tells what it was shown.
func ridgeMap(trial *sweep.Trial) (sweep.Answer, error) {
	n := len(trial.Y)
	var k, q mat.Dense
	k.Mul(trial.X, trial.X.T())
	for i := range n {
		k.Set(i, i, k.At(i, i)+float64(n)*trial.Options.Number("lambda"))
	}
	if err := q.Solve(&k, trial.X); err != nil {
		return sweep.Answer{}, err
	}
	sigma, err := trial.Covariance()
	if err != nil {
		return sweep.Answer{}, err
	}
	w := mat.NewVecDense(len(trial.W), trial.W)
	measures := map[string]float64{"of_zero": trial.Noise + mat.Inner(w, sigma, w), "lot": trial.Rand().Float64()}
	return sweep.Answer{Map: q.T(), Measures: measures}, nil
}

func TestAFunctionsMapHasTheRiskOfTheSameBuiltInEstimator(t *testing.T) {
	const text = `
n = 12
d = [6, 20]
repeats = 2
risk = ["expected", "conditional"]
estimators = ["ridge", "zero"]
covariance = "ar1:rho=0.5"
ridge.lambda = [0.1, { of = "d", power = -1 }]
mine.lambda = [0.1, { of = "d", power = -1 }]
plot.formats = "svg"
`
	s, err := settings.Functions{"mine"}.Parse("test", text)
	if err != nil {
		t.Fatal(err)
	}
	theory := func(cell, options settings.Values) (sweep.Limit, error) {
		return sweep.Limit{Risk: cell.Number("d") * options.Number("lambda")}, nil
	}
	o := sweep.Options{Out: t.TempDir(), Estimators: []sweep.Estimator{{Name: "mine", FitTrial: ridgeMap, Theory: theory}}}
	result, err := sweep.Run(t.Context(), s, onTestBackend(o))
	if err != nil {
		t.Fatal(err)
	}
	const ridge, zero, mine, methods = 0, 2, 3, 5
	for first := 0; first < len(result.Table.Rows); first += methods {
		cell := result.Table.Rows[first:]
		for option, lambda := range []float64{0.1, 1 / float64(cell[0].Cell.D)} {
			own := &cell[mine+option]
			for _, column := range []string{"risk", "bias", "variance"} {
				if got, want := own.Mean(column).Value, cell[ridge+option].Mean(column).Value; !near(got, want, 1e-9) {
					t.Errorf("%s is %v, and ridge's is %v", column, got, want)
				}
			}
			if want := lambda * float64(own.Cell.D); !near(own.Limit.Risk, want, 1e-11) || !math.IsNaN(own.Limit.Bias) {
				t.Errorf("the limit is %v, want the risk %v alone", own.Limit, want)
			}
			ofZero := cell[zero].Mean("risk").Value
			if own.Value("risk.kind") == "conditional" && !near(own.Mean("of_zero").Value, ofZero, 1e-12) {
				t.Errorf("the truth gives zero the risk %v, want %v", own.Mean("of_zero"), ofZero)
			}
			if !(own.Mean("lot").SE > 0) {
				t.Error("two repeats have the same random numbers")
			}
		}
	}
	if !strings.Contains(read(t, o.Out, "risk.svg"), "mine, lambda = d^-1") {
		t.Error("the legend lacks the option's formula")
	}
}

func TestAFunctionMayHaveTheNameOfABuiltInEstimatorThatIsNotInUse(t *testing.T) {
	const text = "n = 4\nd = 6\nrepeats = 1\nestimators = ['zero']\nlasso.share = [0, 1]\nplot.formats = 'svg'"
	o := sweep.Options{Out: t.TempDir(), Estimators: []sweep.Estimator{{Name: "lasso", Version: "1", FitTrial: func(trial *sweep.Trial) (sweep.Answer, error) {
		return sweep.Answer{Weights: floats.ScaleTo(make([]float64, 6), trial.Options.Number("share"), trial.W)}, nil
	}}}}
	s, err := settings.Functions{"lasso"}.Parse("test", text)
	check.OK(t, err)
	_, err = sweep.Run(t.Context(), s, o)
	check.OK(t, err)
	report(t, o.Out)
	if truth := rows(t, o.Out, "summary.csv")[2]; truth["estimator"] != "lasso" || truth.number("risk") != 1 {
		t.Errorf("the true weights have the row %v", truth)
	}
	if _, err := (settings.Functions{"lasso"}).Parse("test", text, "estimators=lasso"); err == nil || !strings.Contains(err.Error(), "no other has") {
		t.Errorf("beside the built-in lasso, the error is %v", err)
	}
}

func TestAPlainFitMayKeepItsData(t *testing.T) {
	s, err := settings.Parse("test", "n = 3\nd = 5\nrepeats = 20\nrisk = \"realized\"\nplot.formats = \"svg\"")
	if err != nil {
		t.Fatal(err)
	}
	var kept, copied []*mat.Dense
	keep := func(x *mat.Dense, _ []float64) ([]float64, error) {
		kept, copied = append(kept, x), append(copied, mat.DenseCopyOf(x))
		return make([]float64, 5), nil
	}
	o := sweep.Options{Out: t.TempDir(), Estimators: []sweep.Estimator{{Name: "mine", Fit: keep}}}
	o.Compute.Name, o.Compute.Threads = "cpu", 1
	if _, err := sweep.Run(t.Context(), s, o); err != nil || len(kept) != 20 {
		t.Fatalf("%d calls, and the error %v", len(kept), err)
	}
	for k := range kept {
		check.Near(t, "the X that was kept", kept[k], copied[k], 0)
	}
}
