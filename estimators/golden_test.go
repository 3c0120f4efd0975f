package estimators_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/fit/margin"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/test/check"
)

func readGolden(t *testing.T, name string, cases any) {
	text, err := os.ReadFile("testdata/" + name)
	check.OK(t, err)
	check.OK(t, json.Unmarshal(text, cases))
}

func TestGoldenLinear(t *testing.T) {
	type answer struct {
		W         []float64
		B         float64
		Residuals []float64 `json:"loo_residuals"`
	}
	var cases []struct {
		Name                  string
		X, Sigma, Phi         [][]float64
		Y                     []float64
		Signal, Noise, Lambda float64
		Estimators            map[string]struct {
			Intercept   answer
			NoIntercept answer `json:"no_intercept"`
		}
	}
	readGolden(t, "linear.json", &cases)
	for _, c := range cases {
		sigma, phi, snr := covariance.Given(check.Rows(c.Sigma...)), covariance.Given(check.Rows(c.Phi...)), new(c.Signal/c.Noise)
		for _, e := range []estimators.Estimator{
			{Name: "min-norm"},
			{Name: "min-bias", Prior: phi},
			{Name: "min-variance", Covariance: sigma},
			{Name: "bayes", SNR: snr, Prior: phi},
			{Name: "optimal", SNR: snr, Covariance: sigma, Prior: phi},
			{Name: "ridge", Lambda: &c.Lambda},
		} {
			for intercept, want := range map[bool]answer{true: c.Estimators[e.Name].Intercept, false: c.Estimators[e.Name].NoIntercept} {
				t.Run(fmt.Sprintf("%s/%s/intercept=%v", c.Name, e.Name, intercept), func(t *testing.T) {
					e.NoIntercept = !intercept
					model := fit(t, e, check.Rows(c.X...), check.Column(c.Y...))
					check.Near(t, "the weights", model.Weights(), check.Column(want.W...), 1e-10)
					check.Number(t, "the intercept", model.Intercepts()[0], want.B, 1e-10)
					check.Close(t, "the residuals", model.Targets[0].Residuals, want.Residuals, 1e-10)
				})
			}
		}
	}
}

func TestGoldenMixture(t *testing.T) {
	var cases []struct {
		Name          string
		X, Sigma      [][]float64
		Labels        []float64
		Lambda        float64
		Support       []int
		Proliferation bool
		Estimators    map[string]struct{ W []float64 }
	}
	readGolden(t, "mixture.json", &cases)
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			x := check.Rows(c.X...)
			for _, e := range []estimators.Estimator{
				{Name: "average"},
				{Name: "lda", Covariance: covariance.Given(check.Rows(c.Sigma...))},
				{Name: "min-norm"},
				{Name: "svm"},
				{Name: "ridge", Lambda: &c.Lambda},
			} {
				e.NoIntercept = true
				check.Close(t, e.Name, mat.Col(nil, 0, fit(t, e, x, check.Column(c.Labels...)).Weights()), c.Estimators[e.Name].W, 1e-9)
			}
			s := check.Scope(t)
			k := s.Gram(s.FromGonum(x))
			widest, err := margin.SVM(s, k, c.Labels, false)
			check.OK(t, err)
			for i, coefficient := range widest.Coefficients {
				if slices.Contains(c.Support, i) != (coefficient != 0) {
					t.Errorf("sample %d has the coefficient %v, but the support is %v", i, coefficient, c.Support)
				}
			}
			if got := margin.Proliferates(s, k, c.Labels); got != c.Proliferation {
				t.Errorf("proliferation is %v", got)
			}
		})
	}
}
