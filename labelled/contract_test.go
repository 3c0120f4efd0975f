package labelled

import (
	"fmt"
	"math"
	"path/filepath"
	"reflect"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/test/testbackend"
)

func TestEveryEstimatorKeepsTheContract(t *testing.T) {
	ar1 := covariance.Spec{Kind: "ar1", Parameters: map[string]float64{"rho": 0.5}}
	for _, kind := range estimators.Kinds {
		for _, shape := range [][2]int{{12, 30}, {24, 5}} {
			for _, e := range []estimators.Estimator{{Name: kind.Name}, {Name: kind.Name, Standardize: true, NoIntercept: true}} {
				if kind.Prior {
					e.Prior = ar1
				}
				if kind.Covariance && kind.Estimate == "" {
					e.Covariance = ar1
				}
				t.Run(fmt.Sprint(kind.Name, shape, e.Standardize), func(t *testing.T) {
					checkContract(t, e, func() Data {
						data := classification(shape[0], shape[1], 8, "u", "v")
						if !kind.Classifier {
							data.Targets = append(data.Targets, regression(shape[0], shape[1]).Targets...)
						}
						return data
					})
				})
			}
		}
	}
}

func checkContract(t *testing.T, e estimators.Estimator, newData func() Data) {
	data := newData()
	_, d := data.X.Dims()
	model, report := mustFit(t, data, e, Options{})
	x := gaussian(7, d, 9)
	batch := mustPredict(t, model, x)
	if !reflect.DeepEqual(data, newData()) || !mat.Equal(x, gaussian(7, d, 9)) {
		t.Error("an input changed")
	}

	again, reportAgain := mustFit(t, data, e, Options{})
	if !mat.Equal(again.Weights(), model.Weights()) || !reflect.DeepEqual(again.Intercepts(), model.Intercepts()) || !reflect.DeepEqual(reportAgain, report) {
		t.Error("a second fit differs")
	}

	for i := range x.RawMatrix().Rows {
		alone := mustPredict(t, model, x.Slice(i, i+1, 0, d))
		if !mat.EqualApprox(alone.Scores.RowView(0), batch.Scores.RowView(i), 1e-14) || alone.Targets[0].Labels[0] != batch.Targets[0].Labels[i] {
			t.Errorf("row %d scores %v alone, and %v in a batch", i, alone.Scores.RawRowView(0), batch.Scores.RawRowView(i))
		}
	}

	data.X.(*mat.Dense).Zero()
	model.Weights().Zero()
	clear(model.Intercepts())
	clear(model.Outputs()[0].Classes)
	if !reflect.DeepEqual(mustPredict(t, model, x), batch) {
		t.Error("the model shares memory with its caller")
	}

	path := filepath.Join(t.TempDir(), "model.npz")
	if err := model.Save(path); err != nil {
		t.Fatal(err)
	}
	loaded, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(mustPredict(t, loaded, x), batch) || !reflect.DeepEqual(loaded.settings, model.settings) {
		t.Error("the loaded model differs from the saved one")
	}

	b := testbackend.Get(t)
	for _, bad := range []float64{math.NaN(), math.Inf(-1)} {
		data = newData()
		data.X.(*mat.Dense).Set(2, 1, bad)
		_, _, err = Fit(t.Context(), b, data, e, Options{})
		wantRefusal(t, err, "row 3, column 2")
		_, err = model.Predict(t.Context(), b, data.X)
		wantRefusal(t, err, "row 3, column 2")

	}
	data = regression(data.X.Dims())
	data.Targets[0].Values[4] = math.Inf(-1)
	_, _, err = Fit(t.Context(), b, data, e, Options{})
	wantRefusal(t, err, "in row 5")
}
