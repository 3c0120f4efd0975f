package theory_test

import (
	"fmt"
	"testing"

	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

// The expected values are means over 120 data sets, fitted by scikit-learn and NumPy. Their standard
// errors are about 1%, and 2% for the classifiers' training errors.
func TestLimitsAreThoseOfAnotherToolsSimulations(t *testing.T) {
	sigma := covariance.Spectrum{{Value: 3, Count: 100, Signal: 0.25}, {Value: 0.4, Count: 300, Signal: 0.75}}
	compare := func(name string, got, want []float64, tolerance float64) {
		for k := range want {
			check.Number(t, fmt.Sprint(name, ", measure ", k), got[k], want[k], tolerance)
		}
	}
	teacher := theory.Teacher{N: 300, Sigma: sigma, Signal: 4, Logit: true, Flip: 0.1}.Classification()
	for name, c := range map[string]struct {
		theory.Classifier
		want       []float64
		trainError float64
	}{
		"logistic": {teacher.Fit(theory.Logistic, 0.2), []float64{0.3282, 0.3295, 1.0284}, 0.0446},
		"hinge":    {teacher.Fit(theory.Hinge, 0.5), []float64{0.3386, 0.2362, 0.8535}, 0.0652},
		"ridge":    {teacher.Fit(theory.Squared, 1), []float64{0.3295, 0.1265, 0.4091}, 0.0481},
		"average":  {teacher.Average(), []float64{0.3286, 0.5578, 1.3962}, 0.1757},
	} {
		compare(name, []float64{c.Risk, c.Overlap, c.Norm}, c.want, 0.03)
		check.Number(t, name+", training error", c.TrainError, c.trainError, 0.06)
	}
	huber := theory.Linear{N: 300, Scale: 1, Noise: 1, Sigma: sigma}.Huber(0.05, 0.5, 3)
	compare("Huber", []float64{huber.Excess, huber.Norm}, []float64{1.1302, 1.392}, 0.03)
	net := theory.Sparse{Linear: theory.Linear{N: 300, Scale: 1, Noise: 0.25, Sigma: sigma}, Fraction: 0.2}.Lasso(0.05, 0.6)
	compare("elastic net", []float64{net.Excess, net.Norm, net.TrainError, net.Nonzeros}, []float64{0.2436, 0.6416, 0.2219, 101.61}, 0.03)
}

// Ridge has its own closed form, which sums over the whole spectrum.
func TestALongSpectrumKeepsItsDigitsInTheSolvers(t *testing.T) {
	model := theory.Linear{N: 1000, Scale: 1, Noise: 0.25, Sigma: powerLaw(t, 1e9, 1.2)}
	for _, lambda := range []float64{1e-7, 1e-3} {
		wantEstimate(t, "Huber", model.Huber(lambda, 1e9, 0), model.RidgeEstimate(lambda), 1e-6)
		wantEstimate(t, "elastic net", theory.Sparse{Linear: model}.Lasso(lambda, 0).Estimate, model.RidgeEstimate(lambda), 1e-6)
	}
}

func TestWideProjectionsAndLightTailsEndInRidge(t *testing.T) {
	for _, n := range []int{150, 700} {
		model := theory.Linear{N: n, Scale: 1, Noise: 0.25, Sigma: powerLaw(t, 400, 1)}
		for _, lambda := range []float64{0, 1e-3, 1} {
			want := model.RidgeEstimate(lambda)
			wantEstimate(t, "projection", theory.Sketched{Linear: model, Features: 1e12}.RidgeEstimate(lambda), want, 1e-6)
			wantEstimate(t, "Student rows", theory.HeavyRows{Linear: model, Tails: 1e9}.RidgeEstimate(lambda), want, 1e-6)
		}
	}
}
