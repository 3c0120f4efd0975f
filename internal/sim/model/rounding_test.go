package model

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"testing"

	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/sim/risk"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/internal/util/memo"
)

// exact is the first draw of a linear cell, in precise numbers.
type exact struct {
	testCell
	x, w, xi, y              precise
	plain, sigma, phi, white precise // the metrics
	fits                     *memo.Map[[2]any, precise]
}

func exactOf(b bench) exact {
	data := b.data()
	sigma, phi := dense(b.t, b.cell)
	xi := b.s.ToGonum(risk.Response{Noise: b.cell.Noise}.DrawNoise(b.s, b.cell.key(Draw{Seed: 1}, "direct").Derive("noise"), b.cell.N, 1, 1))
	e := exact{testCell: b.cell, x: widen(data["X"]), w: widen(data["w"]), xi: widen(xi), sigma: widen(sigma), phi: widen(phi)}
	e.y = e.xi.plus(number(1), e.x.times(e.w))
	e.plain, e.white, e.fits = widen(identity(e.D)), e.sigma.inverse(), new(memo.Map[[2]any, precise])
	return e
}

// fit returns the map from y to the weights. A tiny penalty stands for the pseudo-inverse.
func (e exact) fit(metric precise, mu float64) precise {
	q, _ := e.fits.Get([2]any{metric[0][0], mu}, func() (precise, error) {
		directions := metric.times(e.x.t())
		if math.IsInf(mu, 1) {
			return directions.scaled(number(0)), nil
		}
		return directions.times(e.x.times(directions).plus(number(max(mu, 1e-90)), widen(identity(e.N))).inverse()), nil
	})
	return q
}

func (e exact) then(first, second precise) precise {
	return first.plus(number(1), second.times(widen(identity(e.N)).minus(e.x.times(first))))
}

func (e exact) length(a precise) float64 { return rounded(a.dot(e.sigma.times(a))) }

func (e exact) excess(q precise) float64 {
	switch e.Risk {
	case risk.Realized:
		return e.length(q.times(e.y).minus(e.w))
	case risk.Conditional:
		return e.length(q.times(e.x.times(e.w)).minus(e.w)) + e.Noise*e.length(q)
	}
	missed := q.times(e.x).minus(widen(identity(e.D)))
	return e.Signal/float64(e.D)*rounded(e.sigma.times(missed).dot(missed.times(e.phi))) + e.Noise*e.length(q)
}

// conjugateGradients is the textbook recurrence, on the normal equations.
func (e exact) conjugateGradients(steps int) precise {
	w, residual := e.w.scaled(number(0)), e.y
	gradient := e.x.t().times(residual)
	direction := gradient
	for range steps {
		image, size := e.x.times(direction), gradient.dot(gradient)
		step := new(big.Float).Quo(size, image.dot(image))
		w, residual = w.plus(step, direction), residual.minus(image.scaled(step))
		gradient = e.x.t().times(residual)
		direction = gradient.plus(new(big.Float).Quo(gradient.dot(gradient), size), direction)
	}
	return w
}

// onePass returns the map from y to the weights after a step of SGD on each row in turn.
func (e exact) onePass(step float64) precise {
	q, targets := e.x.t().scaled(number(0)), widen(identity(e.N))
	for i := range e.N {
		row := e.x[i : i+1]
		q = q.plus(number(step), row.t().times(targets[i:i+1].minus(row.times(q))))
	}
	return q
}

// of returns the excess risk of a method, at the λ or δ that it chose.
func (e exact) of(m testMethod, tuned float64) float64 {
	plain, d := e.plain, float64(e.D)
	whiten := func() precise { return e.fit(e.white, 0) }
	switch {
	case m.Estimator == "zero":
		return e.excess(e.fit(plain, math.Inf(1)))
	case m.Estimator == "min-norm":
		return e.excess(e.fit(plain, 0))
	case m.Estimator == "min-bias":
		return e.excess(e.fit(e.phi, 0))
	case m.Estimator == "min-variance":
		return e.excess(whiten())
	case m.Estimator == "bayes":
		return e.excess(e.fit(e.phi, d*e.Noise/e.Signal))
	case m.Estimator == "optimal" && m.SNR != nil:
		return e.excess(e.then(e.fit(e.phi, d / *m.SNR), whiten()))
	case m.Estimator == "optimal":
		return e.excess(e.then(e.fit(e.phi, d*e.Noise/e.Signal), whiten()))
	case m.Estimator == "best-possible":
		e.Signal, e.w, e.y = 0, e.w.scaled(number(0)), e.xi
		return e.excess(whiten())
	case m.Estimator == "ridge" && m.Tune == "":
		return e.excess(e.fit(plain, float64(e.N)*m.Lambda))
	case m.Estimator == "ridge":
		return e.excess(e.fit(plain, float64(e.N)*tuned))
	case m.Estimator == "empirical" || m.Estimator == "empirical-prior":
		if m.Estimator == "empirical-prior" {
			plain = e.phi
		}
		variances := e.x.t().times(e.x).narrow()
		variances.MulElem(variances, identity(e.D))
		if e.D <= e.N {
			tuned = 1
		}
		return e.excess(e.then(e.fit(plain, d/tuned), e.fit(widen(variances).inverse(), 0)))
	case m.Estimator == "sgd":
		return e.excess(e.onePass(0.5 / rounded(e.sigma.dot(plain))))
	case m.Iteration == "conjugate" && m.Steps >= min(e.N, e.D):
		return e.excess(e.fit(plain, 0))
	case m.Iteration == "conjugate":
		return e.length(e.conjugateGradients(m.Steps).minus(e.w))
	}
	step := e.x.t().scaled(number(1 / check.Eigenvalues(e.x.times(e.x.t()).narrow())[0]))
	q := step
	for range m.Steps - 1 {
		q = e.then(q, step)
	}
	return e.excess(q)
}

// verify compares every method of a bench with the precise risk, and returns those that failed.
func (e exact) verify(t *testing.T, b bench) (failures []string) {
	outcomes, err := b.run(b.s, Draw{Seed: 1})
	check.OK(t, err)
	for k, o := range outcomes {
		m := b.methods[k]
		name := fmt.Sprintf("%s, %s %s%s λ=%v steps=%d", e.Risk, m.Estimator, m.Tune, m.Iteration, m.Lambda, m.Steps)
		if errors.Is(o.Err, risk.ErrRounding) || errors.Is(o.Err, risk.ErrLostRank) {
			failures = append(failures, name)
			continue
		}
		check.OK(t, o.Err)
		if want := e.of(m, o.Tuned); !(math.Abs(o.Excess-want) <= 1e-3*want+1e-70) {
			t.Errorf("%s: the excess risk is %v, want %v", name, o.Excess, want)
		}
		if m.Tune != "oracle" {
			continue
		}
		for _, lambda := range []float64{0, 1e-24, 1e-18, 1e-12, 1e-6, 1, 1e6, o.Tuned / 2, o.Tuned * 2} {
			if other := e.of(m, lambda); other+1e-70 < o.Excess*(1-1e-3) {
				t.Errorf("λ = %v has the excess risk %v, below the oracle's %v at %v", lambda, other, o.Excess, o.Tuned)
			}
		}
	}
	return failures
}

func everyRegressor(kind string) []testMethod {
	methods := slices.Concat(
		named(0.5, "zero", "min-norm", "min-bias", "min-variance", "bayes", "optimal", "best-possible", "sgd", "ridge"),
		named(1e-16, "ridge"),
		[]testMethod{{Estimator: "ridge", Tune: "oracle"}, {Estimator: "optimal", SNR: new(1e3)}, descentOf("identity", "zero", "gradient", 3)},
	)
	if kind == risk.Realized {
		methods = append(methods, testMethod{Estimator: "ridge", Tune: "loo"}, testMethod{Estimator: "empirical", Covariance: "diagonal", CV: "loo"},
			testMethod{Estimator: "empirical-prior", Covariance: "diagonal", CV: "loo"},
			descentOf("identity", "zero", "conjugate", 2), descentOf("identity", "zero", "conjugate", 6), descentOf("identity", "zero", "conjugate", 50))
	}
	return methods
}

func TestRisksAreRightOrFail(t *testing.T) {
	flat := spec("identity")
	spikes := func(count, strength float64) covariance.Spec {
		return spec("spiked", "spikes", count, "strength", strength)
	}
	powerLaw := func(exponent float64) covariance.Spec { return spec("power-law", "exponent", exponent) }
	for _, c := range []struct {
		n, d       int
		sigma, phi covariance.Spec
		noise      float64
		mayFail    bool
	}{
		{8, 16, spikes(3, 1e16), flat, 1, false},
		{8, 16, spikes(3, 1e6), flat, 0, false},
		{8, 16, spikes(3, 1e11), spec("ar1", "rho", 0.5), 1, false},
		{8, 16, spikes(3, 1e16), spec("inverse"), 1, false},
		{8, 16, spikes(8, 1e16), spec("exponential"), 1, false},
		{8, 16, flat, spikes(3, 1e16), 1, false},
		{8, 16, spec("ar1", "rho", 0.5), spikes(3, 1e16), 1, false},
		{8, 8, spikes(3, 1e16), flat, 1, false},
		{14, 8, spikes(3, 1e16), flat, 1, false},
		{8, 16, powerLaw(8), flat, 0, false},
		{8, 30, powerLaw(11), flat, 0, false},
		{20, 30, powerLaw(16), flat, 0, false},
		{8, 16, powerLaw(16), flat, 1, false},
		{8, 16, powerLaw(16), spec("inverse"), 1e-3, false},
		{8, 16, powerLaw(16), spec("power", "exponent", 1.0), 0, true},
		{8, 16, powerLaw(40), flat, 1, true},
		{8, 16, powerLaw(40), flat, 0, true},
		{8, 16, spikes(3, 1e40), flat, 1, true},
		{14, 8, powerLaw(16), flat, 0, true},
		{14, 8, powerLaw(40), flat, 1, true},
		{14, 8, flat, flat, 1e-12, false},
		{8, 16, spec("exponential"), spec("eigen", "last", 4.0), 0, true},
	} {
		t.Run(fmt.Sprintf("%d × %d, %v, %v, noise %v", c.n, c.d, c.sigma, c.phi, c.noise), func(t *testing.T) {
			cell := linearCell(c.n, c.d, c.sigma, c.phi)
			cell.Noise = c.noise
			e := exactOf(newBench(t, cell))
			for _, e.Risk = range risks {
				failures := e.verify(t, newBench(t, e.testCell, everyRegressor(e.Risk)...))
				if failures != nil && !c.mayFail {
					t.Errorf("%s: %q failed", e.Risk, failures)
				}
			}
		})
	}
}

// Without noise these find w* itself. That is no rounding, and must not fail.
func TestExactRecoveryHasNoRisk(t *testing.T) {
	lowRank := spec("spiked", "spikes", 4.0, "strength", 3.0, "floor", 0.0)
	tuned := []testMethod{{Estimator: "ridge", Tune: "oracle"}, {Estimator: "ridge", Tune: "loo"}}
	for _, c := range []struct {
		cell    testCell
		methods []testMethod
	}{
		{linearCell(14, 8, spec("ar1", "rho", 0.5), spec("exponential")), append(named(0, "min-norm", "optimal", "bayes"), tuned...)},
		{linearCell(10, 24, spec("ar1", "rho", 0.5), spec("eigen", "last", 4.0)), named(0, "min-bias", "optimal", "bayes")},
		{linearCell(10, 24, lowRank, spec("ar1", "rho", 0.5)), append(named(0, "min-norm", "min-bias"), tuned...)},
	} {
		for _, kind := range risks {
			c.cell.Noise, c.cell.Risk = 0, kind
			for k, o := range newBench(t, c.cell, c.methods...).trial(0) {
				if o.Excess != 0 {
					t.Errorf("%v, %s, %+v: the excess risk is %v", c.cell.Covariance, kind, c.methods[k], o.Excess)
				}
			}
		}
	}
}

// Once spikes are learnt, their size no longer matters. The gram sampler has part of
// the bias beyond its coordinates.
func TestHugeSpikesUnderTheGramSampler(t *testing.T) {
	methods := append(named(0.5, "min-norm", "optimal", "ridge"), testMethod{Estimator: "ridge", Tune: "loo"})
	mean := func(strength float64) (means []float64) {
		b := newBench(t, linearCell(20, 1000, spec("spiked", "spikes", 3.0, "strength", strength), spec("identity")), methods...)
		for _, values := range b.sample(40, riskOf) {
			value, _ := meanAndError(values)
			means = append(means, value)
		}
		return means
	}
	check.Close(t, "risks", mean(1e16), mean(1e6), 0.05)
}
