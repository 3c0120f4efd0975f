package model

import (
	"maps"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/sim/plan"
	"github.com/ridgeless/ridgeless/internal/sim/population"
	"github.com/ridgeless/ridgeless/internal/sim/risk"
	"github.com/ridgeless/ridgeless/internal/test/check"
)

func TestGoldenBiasAndVariance(t *testing.T) {
	var cases []struct {
		Name                  string
		X, Sigma, Phi         [][]float64
		Xi                    []float64
		Truth                 []float64 `json:"w_star"`
		Signal, Noise, Lambda float64
		Estimators            map[string]struct {
			Bias, Variance float64
			Fit            struct{ W []float64 } `json:"no_intercept"`
		}
	}
	readJSON(t, "../../../estimators/testdata/linear.json", &cases)
	for _, c := range cases {
		cell := linearCell(len(c.X), len(c.Sigma), covariance.Given(check.Rows(c.Sigma...)), covariance.Given(check.Rows(c.Phi...)))
		cell.Signal, cell.Noise = c.Signal, c.Noise
		methods := named(c.Lambda, slices.Sorted(maps.Keys(c.Estimators))...)
		fit := func(kind string) []risk.Outcome {
			cell.Risk = kind
			b := newBench(t, cell, methods...)
			weights, xi := resident(b.s, check.Rows(c.Truth)), b.s.FromVector(c.Xi)
			data := dataset{x: resident(b.s, check.Rows(c.X...)), weights: func() gram.Source { return weights }, xi: func() backend.Matrix { return xi }}
			outcomes, err := b.Model.(*linear).fit(b.s, data, b.plan())
			check.OK(t, err)
			return outcomes
		}
		expected, realized := fit("expected"), fit("realized")
		for k, m := range methods {
			want, name := c.Estimators[m.Estimator], c.Name+", "+m.Estimator
			check.Number(t, name+", bias", expected[k].Bias, want.Bias, 1e-10)
			check.Number(t, name+", variance", expected[k].Variance, want.Variance, 1e-10)
			missed := check.Add(check.Rows(want.Fit.W), -1, check.Rows(c.Truth))
			check.Number(t, name+", realized", realized[k].Excess, check.Mul(missed, check.Rows(c.Sigma...), missed.T()).At(0, 0), 1e-10)
		}
	}
}

func TestGoldenLimits(t *testing.T) {
	var cases []struct {
		Covariance, Prior     string
		N, D                  int
		Signal, Noise, Lambda float64
		Risk                  map[string]float64
	}
	readJSON(t, "testdata/theory.json", &cases)
	specs := map[string]covariance.Spec{
		"ar1": spec("ar1", "rho", 0.5), "strong-weak": spec("strong-weak", "weak", 0.01), "exponential": spec("exponential"), "inverse": spec("inverse"),
	}
	for _, c := range cases {
		cell := linearCell(c.N, c.D, specs[c.Covariance], specs[c.Prior])
		cell.Signal, cell.Noise = c.Signal, c.Noise
		b := newBench(t, cell, named(c.Lambda, slices.Sorted(maps.Keys(c.Risk))...)...)
		for k, limit := range b.theory().Limits {
			name := b.methods[k].Estimator
			check.Number(t, c.Covariance+", "+c.Prior+", "+name, limit.Risk, c.Risk[name], 1e-9)
		}
	}
}

func TestGoldenRandomFeatures(t *testing.T) {
	var c struct {
		X, Theta      [][]float64
		Y, A0         []float64
		Signal, Noise float64
		SigmaZ        [][]float64 `json:"Sigma_z"`
		SigmaZX       [][]float64 `json:"Sigma_zx"`
		Estimators    map[string]struct {
			A              []float64
			Bias, Variance float64
		}
	}
	readJSON(t, "testdata/random-features.json", &c)
	cell := featuresCell(len(c.X), len(c.X[0]), len(c.Theta), "relu")
	cell.Signal, cell.Noise = c.Signal, c.Noise
	b := newBench(t, cell)
	s, theta, sigma := b.s, b.s.FromGonum(check.Rows(c.Theta...)), population.Activations["relu"](cell.D)
	l, _, err := sigma.Factor(s, theta, 0)
	check.OK(t, err)
	s.ClearUpper(l)
	check.Near(t, "Σ_z", s.ToGonum(s.Gram(l)), check.Rows(c.SigmaZ...), 1e-9)
	check.Near(t, "Σ_zx", check.Scale(sigma.Slope, check.Rows(c.Theta...)), check.Rows(c.SigmaZX...), 1e-9)

	r := b.Model.(*randomFeatures).regression(s, dataset{x: resident(s, check.Rows(c.X...))}, theta, l)
	method := func(name string) plan.Method { return newBench(t, cell, named(0, name)...).read()[0] }
	weights := func(fit risk.Fit, err error) []float64 {
		check.OK(t, err)
		a := gram.Collect(s, fit.Weights(s, s.FromVector(c.Y))).T()
		s.Trsm(backend.Upper, l.T(), a)
		return s.Values(a)
	}
	check.Close(t, "a₀", weights(r.FitOf([]rule.Stage{risk.PosteriorMean})), c.A0, 1e-9)
	check.Close(t, "min-norm", weights(r.FitOf(method("min-norm").Stages)), c.Estimators["min-norm"].A, 1e-9)
	check.Close(t, "optimal", weights(r.FitOf(method("optimal").Stages)), c.Estimators["optimal"].A, 1e-9)
	for name, want := range c.Estimators {
		outcomes, err := b.Plan([]plan.Method{method(name)}).Regress(s, r)
		check.OK(t, err)
		got := outcomes[0]
		check.Number(t, name+", bias", got.Bias, want.Bias, 1e-9)
		check.Number(t, name+", variance", got.Variance, want.Variance, 1e-9)
	}
}

func TestGoldenMixture(t *testing.T) {
	var cases []struct {
		Name          string
		X, Sigma      [][]float64
		Labels, Theta []float64
		Lambda        float64
		Proliferation bool
		Estimators    map[string]struct{ Risk float64 }
	}
	readJSON(t, "../../../estimators/testdata/mixture.json", &cases)
	for _, c := range cases {
		cell := mixtureCell(len(c.X), len(c.Theta), covariance.Given(check.Rows(c.Sigma...)), "file", floats.Norm(c.Theta, 2))
		cell.Center.Vector = c.Theta
		b := newBench(t, cell, named(c.Lambda, slices.Sorted(maps.Keys(c.Estimators))...)...)
		data := risk.Labelled{X: resident(b.s, check.Rows(c.X...)), Center: resident(b.s, check.Rows(c.Theta)), Labels: b.s.FromVector(c.Labels)}
		outcomes, err := b.Model.(*mixture).fit(b.s, data, nil, b.plan())
		check.OK(t, err)
		for k, o := range outcomes {
			name := b.methods[k].Estimator
			check.Number(t, c.Name+", "+name, o.Risk, c.Estimators[name].Risk, 1e-9)
			if (o.Proliferation == 1) != c.Proliferation {
				t.Errorf("%s: proliferation is %v", c.Name, o.Proliferation)
			}
		}
	}
}
