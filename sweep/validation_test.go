package sweep_test

import (
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/sweep"
	"github.com/ridgeless/ridgeless/sweep/settings"
)

// byRefits returns ridge's estimates at the penalty nλ = 3, from their definitions.
func byRefits(trial *sweep.Trial) (sweep.Answer, error) {
	n, d := trial.X.Dims()
	y := mat.NewVecDense(n, trial.Y)
	hat := func(without int) *mat.Dense {
		x := mat.DenseCopyOf(trial.X)
		if without >= 0 {
			x.SetRow(without, make([]float64, d))
		}
		var system, q, h mat.Dense
		system.Mul(x.T(), x)
		for j := range d {
			system.Set(j, j, system.At(j, j)+3)
		}
		_ = q.Solve(&system, x.T())
		h.Mul(trial.X, &q)
		return &h
	}
	var loo, squares float64
	all := hat(-1)
	for i, value := range trial.Y {
		heldOut, residual := value-mat.Dot(hat(i).RowView(i), y), value-mat.Dot(all.RowView(i), y)
		loo, squares = loo+heldOut*heldOut/float64(n), squares+residual*residual/float64(n)
	}
	left := 1 - all.Trace()/float64(n)
	return sweep.Answer{Weights: trial.W, Measures: map[string]float64{"true_loo": loo, "true_gcv": squares / left / left}}, nil
}

func TestTheEstimatesOfCrossValidationAreColumns(t *testing.T) {
	const text = "n = 12\nd = [5, 30]\nrepeats = 2\nestimators = ['ridge', 'zero']\nridge.lambda = [0.25, 'loo', 'gcv']\ncolumns = 'norm'"
	o := sweep.Options{Out: t.TempDir(), Estimators: []sweep.Estimator{{Name: "refits", FitTrial: byRefits, Version: "1"}}}
	run(t, o, text) // whose stored trials lack the estimates
	table := run(t, o, text, "columns=['loo', 'gcv']").Table
	const given, zero, refits, methods = 0, 3, 4, 5
	for first := 0; first < len(table.Rows); first += methods {
		cell := table.Rows[first:]
		for k, column := range []string{"loo", "gcv"} {
			got, want := cell[given].Mean(column).Value, cell[refits].Mean("true_"+column).Value
			if !near(got, want, 1e-10) {
				t.Errorf("%s is %v, want %v", column, got, want)
			}
			if least := cell[given+1+k].Mean(column).Value; !(least < 1.01*got) {
				t.Errorf("tuning by %s reaches %v, and a given penalty %v", column, least, got)
			}
			if text := settings.Format(cell[zero].Value(column)); text != "" {
				t.Errorf("zero has the %s %s", column, text)
			}
		}
	}
}
