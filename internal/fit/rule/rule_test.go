package rule_test

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/sim/model"
	"github.com/ridgeless/ridgeless/internal/sim/risk"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/sweep/settings"
)

func ar1(rho float64) covariance.Spec {
	return covariance.Spec{Kind: "ar1", Parameters: map[string]float64{"rho": rho}}
}

// simulate returns the first trial of a sweep of one method, with its limit and its data.
func simulate(t *testing.T, text string) (risk.Outcome, model.Limit, map[string]*mat.Dense) {
	t.Helper()
	sweep, err := settings.Parse("test", text)
	check.OK(t, err)
	s, methods := check.Scope(t), sweep.Cells[0].ModelMethods()
	m, err := model.New(s, sweep.Cells[0].Cell, methods)
	check.OK(t, err)
	outcomes, err := m.Trial(s, model.Draw{}, m.Plan(methods))
	check.OK(t, err)
	check.OK(t, outcomes[0].Err)
	theory, err := m.Theory(s, methods)
	check.OK(t, err)
	if cost := m.Plan(methods).Cost; cost.Flops <= 0 || cost.Memory <= 0 {
		t.Errorf("the cost is %+v", cost)
	}
	data := map[string]*mat.Dense{}
	for _, array := range m.Data(s, model.Draw{}) {
		values := gram.Collect(s, array.Values)
		if array.Vector {
			values = values.T()
		}
		data[array.Name] = s.ToGonum(values)
	}
	return outcomes[0], theory.Limits[0], data
}

// heldOut returns the residuals of real refits without each row.
func heldOut(x, y *mat.Dense, refit func(x, y *mat.Dense) *mat.Dense) (residuals []float64) {
	n, _ := x.Dims()
	for i := range n {
		others := check.Others(n, []int{i})
		w := refit(check.Pick(x, others), check.Pick(y, others))
		residuals = append(residuals, y.At(i, 0)-check.Mul(check.Pick(x, []int{i}), w).At(0, 0))
	}
	return residuals
}

// Every definition runs wherever it says that it does. Where that is on data too, a
// fit to a sweep's draw has the very risk that the sweep gives.
func TestEveryDefinition(t *testing.T) {
	const n, d = 12, 30
	sigma := check.AR1(d, 0.5)
	for _, kind := range model.Kinds {
		if kind.SizedByFile { // package model compares each of its estimators with a refit
			continue
		}
		for _, definition := range rule.All(kind.Estimators) {
			t.Run(kind.Name+"/"+definition.Name, func(t *testing.T) {
				text := fmt.Sprintf("model = %q\nn = %d\nd = %d\nestimators = [%q]\nridge.lambda = 0.1\nlasso.lambda = 0.1\ndescent.preconditioner = 'covariance'\n", kind.Name, n, d, definition.Name)
				text += "logistic.lambda = 0.1\nhuber = {lambda = 0.1, threshold = 0.5}\n"
				text += map[string]string{
					model.Teacher:        "covariance = 'ar1:rho=0.5'\nlink = 'logit'\nflip = 0.1",
					model.Linear:         "risk = 'realized'\nsignal = 2\ncovariance = 'ar1:rho=0.5'\nprior = 'ar1:rho=-0.3'\nempirical.covariance = 'diagonal'",
					model.RandomFeatures: "width = 40",
					model.Mixture:        "covariance = 'ar1:rho=0.5'\ncenter.norm = 4",
				}[kind.Name]
				outcome, _, data := simulate(t, text)
				if definition.Summary == "" || !(outcome.Risk > 0) {
					t.Errorf("the summary is %q, and the risk %v", definition.Summary, outcome.Risk)
				}
				if definition.For&rule.Data == 0 || kind.Name == model.RandomFeatures || kind.Name == model.Kernel {
					return
				}
				fitted, err := knowing(definition, kind).Fit(t.Context(), check.Backend(t), data["X"], data["y"])
				check.OK(t, err)
				w := fitted.Weights()
				if kind.Name == model.Mixture {
					margin := check.Mul(w.T(), data["w"]).At(0, 0) / math.Sqrt(check.Mul(w.T(), sigma, w).At(0, 0))
					check.Number(t, "the error rate", outcome.Risk, math.Erfc(margin/math.Sqrt2)/2, 1e-9)
					return
				}
				if kind.Name == model.Teacher { // whose signal is 1
					cosine := check.Mul(w.T(), sigma, data["w"]).At(0, 0) / math.Sqrt(check.Mul(w.T(), sigma, w).At(0, 0))
					check.Number(t, "the error rate", outcome.Risk, math.Acos(cosine)/math.Pi, 1e-9)
					return
				}
				missed := check.Add(w, -1, data["w"])
				check.Number(t, "the excess risk", outcome.Excess, check.Mul(missed.T(), sigma, missed).At(0, 0), 1e-9)
			})
		}
	}
}

// knowing returns the estimator that knows what those of TestEveryDefinition's sweeps do.
func knowing(definition *rule.Definition, kind model.Kind) estimators.Estimator {
	e, takes := estimators.Estimator{Name: definition.Name, NoIntercept: true}, definition.Takes
	estimates := definition.Estimate != "" && kind.Name == model.Linear
	if takes.Lambda {
		e.Lambda = new(0.1)
	}
	if takes.Threshold {
		e.Threshold = new(0.5)
	}
	if takes.SNR && !estimates {
		e.SNR = new(2.0)
	}
	if takes.Prior {
		e.Prior = ar1(-0.3)
	}
	if takes.Covariance {
		e.Covariance = ar1(0.5)
	}
	if estimates {
		e.Covariance = covariance.Spec{Kind: "diagonal"}
	}
	return e
}

func TestAnAddedEstimatorIsFittedAndValidated(t *testing.T) {
	const n, d = 10, 25
	x, y := check.Gaussian(1, n, d), check.Gaussian(2, n, 1)
	formula := func(x, y *mat.Dense) *mat.Dense { return check.Ridge(x, y, check.AR1(d, 0.7), 0.5*n) }
	fitted, err := estimators.Estimator{Name: "half-bayes", Prior: ar1(0.7), NoIntercept: true}.Fit(t.Context(), check.Backend(t), x, y)
	check.OK(t, err)
	check.Near(t, "the weights", fitted.Weights(), formula(x, y), 1e-12)
	check.Close(t, "the held-out residuals", fitted.Targets[0].Residuals, heldOut(x, y, formula), 1e-12)

	err = estimators.Estimator{Name: "half-bayes", Lambda: new(1.0)}.Validate()
	check.Refused(t, err, "takes no lambda")
}

func TestAnAddedEstimatorHasARiskAndALimit(t *testing.T) {
	const n, d = 150, 300
	outcome, limit, data := simulate(t, "n = 150\nd = 300\nestimators = ['half-bayes']\ncovariance = 'ar1:rho=0.5'\nprior = 'ar1:rho=0.7'")
	sigma, phi := check.AR1(d, 0.5), check.AR1(d, 0.7)
	q := check.Ridge(data["X"], check.AR1(n, 0), phi, 0.5*n)
	missed := check.Add(check.Mul(q, data["X"]), -1, check.AR1(d, 0))
	check.Number(t, "the bias", outcome.Bias, check.Mul(missed.T(), sigma, missed, phi).Trace()/d, 1e-10)
	check.Number(t, "the variance", outcome.Variance, check.Mul(q.T(), sigma, q).Trace(), 1e-10)
	check.Number(t, "the limit of the bias", limit.Bias, outcome.Bias, 0.03)
	check.Number(t, "the limit of the variance", limit.Variance, outcome.Variance, 0.03)
}
