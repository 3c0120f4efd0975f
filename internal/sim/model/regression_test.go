package model

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/sim/risk"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/internal/test/testbackend"
)

var (
	covariances = []covariance.Spec{
		spec("identity"), spec("ar1", "rho", 0.7), spec("ar1", "rho", -0.4), spec("exponential"),
		spec("strong-weak", "strong", 9.0, "weak", 0.2), spec("power-law", "exponent", 1.5),
	}
	priors = append(slices.Clone(covariances), spec("inverse"), spec("power", "exponent", 0.5), spec("eigen", "last", 2.0))
	risks  = []string{"expected", "conditional", "realized"}
)

// literal is a regression written out with dense matrices, as the papers do.
type literal struct {
	testCell
	x, features, y, w *mat.Dense
	sigma, prior      *mat.Dense // of x and of w*
	second, cross     *mat.Dense // E[z·zᵀ] and E[z·xᵀ]
	start             *mat.Dense // the map from y to the Bayes weights
}

func literalLinear(t testbackend.T, cell testCell, data map[string]*mat.Dense) literal {
	sigma, phi := dense(t, cell)
	divisor := map[string]float64{"": float64(cell.D), "norm": phi.Trace(), "signal": check.Mul(sigma, phi).Trace()}[cell.Normalize]
	l := literal{testCell: cell, x: data["X"], features: data["X"], y: data["y"], w: data["w"], sigma: sigma, second: sigma, cross: sigma}
	l.prior = check.Scale(cell.Signal/divisor, phi)
	l.start = l.fit(l.prior, cell.Noise)
	return l
}

// fit returns the map from y to the weights of a metric and a penalty.
func (l literal) fit(metric mat.Matrix, mu float64) *mat.Dense {
	return check.Ridge(l.features, identity(l.N), metric, mu)
}

// then adds what second fits to the residual of first.
func (l literal) then(first, second *mat.Dense) *mat.Dense {
	return check.Add(first, 1, check.Mul(second, check.Add(identity(l.N), -1, check.Mul(l.features, first))))
}

func (l literal) of(m testMethod) *mat.Dense {
	white := check.Power(l.second, -1)
	switch m.Estimator {
	case "min-norm":
		return l.fit(nil, 0)
	case "min-bias":
		return l.fit(l.prior, 0)
	case "min-variance":
		return l.fit(white, 0)
	case "bayes":
		return l.start
	case "optimal":
		if m.SNR != nil {
			return l.then(l.fit(l.prior, l.Signal / *m.SNR), l.fit(white, 0))
		}
		return l.then(l.start, l.fit(white, 0))
	case "ridge":
		return l.fit(nil, float64(l.N)*m.Lambda)
	}
	q := check.Scale(0, l.start)
	if m.Start == "bayes" {
		q = l.start
	}
	direction := check.Mul(l.features.T())
	if m.Preconditioner == "covariance" {
		direction = check.Mul(white, direction)
	}
	direction = check.Scale(1/check.Eigenvalues(check.Mul(l.features, direction))[0], direction)
	for range m.Steps {
		q = l.then(q, direction)
	}
	return q
}

// excess returns the bias and variance of the map q.
func (l literal) excess(q *mat.Dense) (bias, variance float64) {
	if l.Risk == "realized" {
		return l.distance(check.Mul(q, l.y), l.w), 0
	}
	truths := l.w
	if l.Risk == "expected" {
		truths = check.Power(l.prior, 0.5)
	}
	return l.distance(check.Mul(q, l.x, truths), truths), l.Noise * check.Mul(q.T(), l.second, q).Trace()
}

// distance returns Σ E(⟨a, z⟩ − ⟨w, x⟩)² over the columns of a and w.
func (l literal) distance(a, w *mat.Dense) float64 {
	return check.Mul(a.T(), l.second, a).Trace() - 2*check.Mul(a.T(), l.cross, w).Trace() + check.Mul(w.T(), l.sigma, w).Trace()
}

func (l literal) verify(t testbackend.T, what string, got risk.Outcome, q *mat.Dense) {
	t.Helper()
	bias, variance := l.excess(q)
	if l.Risk == "realized" {
		check.Number(t, what, got.Risk, l.Noise+bias, 1e-8)
		return
	}
	check.Number(t, what+": the risk", got.Risk, l.Noise+bias+variance, 1e-8)
	check.Number(t, what+": the variance", got.Variance, variance, 1e-8)
	// The reference's bias is a difference, good only to the rounding of the signal's terms.
	signal, _ := l.excess(check.Scale(0, q))
	check.Number(t, what+": the bias", got.Bias+1e-3*signal, bias+1e-3*signal, 1e-8)
}

var shared = append(named(0.3, "min-norm", "optimal", "ridge", "zero"),
	descentOf("identity", "zero", "gradient", 7), descentOf("covariance", "zero", "gradient", 3),
	descentOf("covariance", "bayes", "gradient", 2), descentOf("identity", "bayes", "gradient", 0))

func drawLinear(t *rapid.T) testCell {
	cell := linearCell(rapid.IntRange(1, 9).Draw(t, "n"), rapid.IntRange(2, 24).Draw(t, "d"),
		rapid.SampledFrom(covariances).Draw(t, "Σ"), rapid.SampledFrom(priors).Draw(t, "Φ"))
	cell.Design = rapid.SampledFrom([]string{"gaussian", "rademacher", "uniform"}).Draw(t, "design")
	cell.Normalize = rapid.SampledFrom([]string{"", "norm", "signal"}).Draw(t, "normalize")
	return cell
}

func TestLinearRisksAreThoseOfTheFormulas(t *testing.T) {
	methods := slices.Concat(shared, named(0, "min-bias", "min-variance", "bayes", "ridge"), []testMethod{{Estimator: "optimal", SNR: new(0.3)}})
	rapid.Check(t, func(t *rapid.T) {
		cell := drawLinear(t)
		cell.Risk = rapid.SampledFrom(risks).Draw(t, "risk")
		b := newBench(t, cell, methods...)
		l := literalLinear(t, cell, b.data())
		for k, o := range b.trial(0) {
			l.verify(t, fmt.Sprintf("%+v", methods[k]), o, l.of(methods[k]))
		}
	})
}

// The condition of the Gram matrix is near 1e8 here, so that it is not used.
func TestRisksOfBadlyConditionedData(t *testing.T) {
	for _, kind := range risks {
		cell := linearCell(20, 24, spec("power-law", "exponent", 5.0), spec("ar1", "rho", 0.5))
		cell.Risk = kind
		b := newBench(t, cell, named(1e-7, "min-norm", "min-bias", "optimal", "ridge")...)
		l := literalLinear(t, cell, b.data())
		for k, o := range b.trial(0) {
			l.verify(t, kind+", "+b.methods[k].Estimator, o, l.of(b.methods[k]))
		}
	}
}

func TestEstimatorsKeepTheirOrder(t *testing.T) {
	methods := append(named(0.1, "best-possible", "optimal", "bayes", "min-norm", "min-bias", "min-variance", "ridge"),
		testMethod{Estimator: "ridge", Tune: "oracle"}, testMethod{Estimator: "optimal", Prior: new(spec("exponential"))})
	rapid.Check(t, func(t *rapid.T) {
		cell := drawLinear(t)
		cell.Design, cell.D = "gaussian", cell.D+cell.N
		o := newBench(t, cell, methods...).trial(0)
		pairs := [][2]int{{0, 1}, {1, 3}, {1, 5}, {1, 8}, {2, 1}, {2, 7}, {7, 6}, {7, 3}}
		if cell.Prior.Kind != "eigen" { // under which min-bias does not interpolate
			pairs = append(pairs, [2]int{1, 4})
		}
		for _, p := range pairs {
			if o[p[0]].Risk > o[p[1]].Risk*(1+1e-10) {
				t.Errorf("%+v has the risk %v, above the %v of %+v", methods[p[0]], o[p[0]].Risk, o[p[1]].Risk, methods[p[1]])
			}
		}
	})
}

func TestNoNoiseAndNoSignal(t *testing.T) {
	cell := linearCell(8, 20, spec("ar1", "rho", 0.5), spec("exponential"))
	cell.Noise = 0
	o := newBench(t, cell, named(0, "min-bias", "optimal", "bayes")...).trial(0)
	check.Close(t, "without noise", []float64{o[1].Risk, o[2].Risk}, []float64{o[0].Risk, o[0].Risk}, 1e-12)
	cell.Noise, cell.Signal = 1, 0
	o = newBench(t, cell, append(named(0, "min-variance", "optimal", "bayes"), testMethod{Estimator: "ridge", Tune: "oracle"})...).trial(0)
	check.Close(t, "without signal", []float64{o[1].Risk, o[2].Risk, o[3].Risk}, []float64{o[0].Risk, 1, 1}, 1e-12)
}

func TestWrongPrior(t *testing.T) {
	cell := linearCell(8, 20, spec("ar1", "rho", 0.5), spec("inverse"))
	b := newBench(t, cell, testMethod{Estimator: "optimal", Prior: new(spec("ar1", "rho", 0.9)), SNR: new(7.0)})
	l := literalLinear(t, cell, b.data())
	l.verify(t, "optimal", b.trial(0)[0], l.then(l.fit(check.AR1(20, 0.9), 20/7.0), l.of(testMethod{Estimator: "min-variance"})))
}

// heldOut returns the squared error of real refits on the rows that they leave out.
func (l literal) heldOut(folds [][]int, rule func(literal) *mat.Dense) (sum float64) {
	for _, fold := range folds {
		rest, others := l, check.Others(l.N, fold)
		rest.N, rest.features = len(others), check.Pick(l.features, others)
		missed := check.Add(check.Pick(l.y, fold), -1, check.Mul(check.Pick(l.features, fold), rule(rest), check.Pick(l.y, others)))
		sum += check.Mul(missed.T(), missed).At(0, 0)
	}
	return sum
}

func eachRow(n int) (folds [][]int) {
	for row := range n {
		folds = append(folds, []int{row})
	}
	return folds
}

func TestTunedRidge(t *testing.T) {
	for _, d := range []int{6, 30} {
		for _, kind := range risks {
			cell := linearCell(14, d, spec("exponential"), spec("ar1", "rho", 0.6))
			cell.Risk = kind
			b := newBench(t, cell, testMethod{Estimator: "ridge", Tune: "oracle"}, testMethod{Estimator: "ridge", Tune: "loo"})
			l, o := literalLinear(t, cell, b.data()), b.trial(0)
			oracle, loo := o[0], o[1]
			at := func(lambda float64) func(literal) *mat.Dense {
				return func(l literal) *mat.Dense { return l.fit(nil, 14*lambda) }
			}
			l.verify(t, "oracle", oracle, at(oracle.Tuned)(l))
			for _, factor := range []float64{0, 0.1, 0.999, 1.001, 10} {
				if bias, variance := l.excess(at(factor * oracle.Tuned)(l)); bias+variance < oracle.Excess*(1-1e-12) {
					t.Errorf("d = %d, %s: %v times the oracle's λ does better", d, kind, factor)
				}
			}
			if kind != risk.Realized {
				continue
			}
			l.verify(t, "loo", loo, at(loo.Tuned)(l))
			for _, factor := range []float64{0, 0.1, math.Pow(10, 0.25), 10} {
				if l.heldOut(eachRow(14), at(factor*loo.Tuned)) < l.heldOut(eachRow(14), at(loo.Tuned))*(1-1e-9) {
					t.Errorf("d = %d, %s: %v times the tuned λ validates better", d, kind, factor)
				}
			}
		}
	}
}

func TestEmpirical(t *testing.T) {
	const n, d = 12, 30
	cell := linearCell(n, d, spec("exponential"), spec("ar1", "rho", 0.6))
	cell.Risk = risk.Realized
	for _, name := range []string{"empirical", "empirical-prior"} {
		for cv, folds := range map[string][][]int{"loo": eachRow(n), "holdout": risk.Folds(rule.Holdout, cell.key(Draw{Seed: 1}, "direct"), n)} {
			b := newBench(t, cell, testMethod{Estimator: name, Covariance: "diagonal", CV: cv})
			l, o, phi := literalLinear(t, cell, b.data()), b.trial(0)[0], identity(d)
			if name == "empirical-prior" {
				phi = check.AR1(d, 0.6)
			}
			precision := check.Mul(l.x.T(), l.x)
			precision.MulElem(precision, identity(d))
			precision = check.Power(precision, -1)
			at := func(snr float64) func(literal) *mat.Dense {
				return func(l literal) *mat.Dense { return l.then(l.fit(phi, d/snr), l.fit(precision, 0)) }
			}
			l.verify(t, name, o, at(o.Tuned)(l))
			for _, factor := range []float64{0.01, 0.1, math.Pow(10, -0.25), math.Pow(10, 0.25), 10, 100} {
				snr := factor * o.Tuned
				if l.heldOut(folds, at(snr)) < l.heldOut(folds, at(o.Tuned))*(1-1e-9) {
					t.Errorf("%s by %s: δ = %v validates better than %v", name, cv, snr, o.Tuned)
				}
			}
		}
	}
}

func TestDescentReachesItsLimits(t *testing.T) {
	for _, cell := range []testCell{linearCell(10, 40, spec("ar1", "rho", 0.5), spec("exponential")), featuresCell(10, 6, 40, "relu")} {
		cell.Risk = "realized"
		for _, limit := range [][3]string{{"identity", "zero", "min-norm"}, {"ledoit-wolf", "zero", "min-norm"}, {"covariance", "bayes", "optimal"}} {
			o := newBench(t, cell, testMethod{Estimator: limit[2]},
				descentOf(limit[0], limit[1], "gradient", toConvergence), descentOf(limit[0], limit[1], "gradient", 100_000),
				descentOf(limit[0], limit[1], "conjugate", 60), descentOf(limit[0], limit[1], "conjugate", 0), descentOf(limit[0], limit[1], "gradient", 0),
			).trial(0)
			check.Close(t, fmt.Sprint(cell.Model, limit), []float64{o[1].Risk, o[2].Risk, o[3].Risk, o[4].Risk}, []float64{o[0].Risk, o[0].Risk, o[0].Risk, o[5].Risk}, 1e-8)
		}
	}
}

func TestOwnEstimator(t *testing.T) {
	minNorm := func(x *mat.Dense, y []float64) ([]float64, error) {
		defer x.Zero()
		return mat.Col(nil, 0, check.Ridge(x, check.Column(y...), nil, 0)), nil
	}
	for _, cell := range []testCell{linearCell(3, 200, spec("identity"), spec("identity")), featuresCell(10, 6, 40, "tanh"), mixtureCell(3, 200, spec("identity"), "top", 3)} {
		cell.Risk = "realized"
		o := newBench(t, cell, testMethod{Estimator: "zero", Fit: minNorm}, testMethod{Estimator: "min-norm"}).trial(0)
		check.Number(t, cell.Model, o[0].Risk, o[1].Risk, 1e-10)
	}
	for cause, fit := range map[string]fitter{
		"no luck":    func(*mat.Dense, []float64) ([]float64, error) { return nil, errors.New("no luck") },
		"1 weights":  func(*mat.Dense, []float64) ([]float64, error) { return []float64{1}, nil },
		"not finite": func(*mat.Dense, []float64) ([]float64, error) { return []float64{1, math.NaN()}, nil },
	} {
		b := newBench(t, linearCell(3, 2, spec("identity"), spec("identity")), testMethod{Fit: fit})
		o, err := b.run(b.s, Draw{})
		check.OK(t, err)
		if o[0].Err == nil || !strings.Contains(o[0].Err.Error(), cause) {
			t.Errorf("got the error %v, want %q", o[0].Err, cause)
		}
	}
}
