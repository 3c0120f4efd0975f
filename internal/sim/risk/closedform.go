package risk

import (
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
)

// An inverseFit is a fit whose risk needs no more than Gram matrices. Its first stage has the
// inverse B, in a metric A. A second may interpolate the residual with H = (X·Σ⁻¹·Xᵀ)⁻¹.
type inverseFit struct {
	Stage
	b, h   *solve.Inverse
	second covariance.Matrix // the metric of H
}

// byInverses returns the fit in that form, and whether it has it. The metric of H is left to the caller to check.
func (fit Fit) byInverses() (f inverseFit, ok bool) {
	if len(fit) == 0 || len(fit) > 2 {
		return f, false
	}
	f.Stage = fit[0]
	f.b, ok = f.solver.(*solve.Inverse)
	if len(fit) == 1 {
		return f, ok
	}
	last := fit[1]
	f.h, _ = last.solver.(*solve.Inverse)
	f.second = last.Metric
	return f, ok && f.h != nil && last.Mu == 0 && last.Design == f.Design
}

// scoredByInverses is byInverses for the risk under Σ.
func (fit Fit) scoredByInverses(sigma covariance.Matrix) (inverseFit, bool) {
	f, ok := fit.byInverses()
	return f, ok && f.ToScored == nil && (f.h == nil || f.second == sigma.Inverse())
}

// spreads holds the terms of tr QᵀΣQ.
type spreads struct {
	first       float64 // that of the first stage alone
	once, twice float64 // tr HG and tr HG², for the residual's G = μ·B
}

func (t spreads) total() float64 { return t.first + 2*t.once - t.twice }

// spreads returns a function that gives those terms, and may have to wait for the readings.
func (f inverseFit) spreads(readings *solve.Readings, sigma covariance.Matrix) func() spreads {
	first := f.SandwichTrace(readings, f.b, f.Metric, sigma, f.Metric)
	if f.h == nil {
		return func() spreads { return spreads{first: first()} }
	}
	hb, hbb := readings.Dot(f.h.B, f.b.B), readings.Dot(f.h.B, f.b.Square())
	return func() spreads { return spreads{first(), f.Mu * hb(), f.Mu * (f.Mu * hbb())} }
}

// closedForm returns the risk of an [inverseFit] that starts in the metric Φ or has one stage.
// For any other fit it returns nil.
func (p *Prior) closedForm(readings *solve.Readings, fit Fit) func() boundedRisk {
	f, ok := fit.scoredByInverses(p.Sigma)
	switch {
	case !ok || f.Design != p.Design:
		return nil
	case f.h == nil && f.Mu == 0 && f.Metric == p.Sigma.Inverse():
		gain, spread := func() float64 { return float64(f.Rows()) }, readings.Trace(f.b.B)
		if p.Phi != f.Metric {
			gain = readings.Dot(f.b.B, f.Gram(p.Phi))
		}
		return func() boundedRisk { return p.excess(gain(), spread(), gramRounding*p.Trace) }
	case f.Metric == p.Phi:
		return p.inMetricOfPrior(readings, f)
	case f.h == nil:
		return p.inOtherMetric(readings, f)
	}
	return nil
}

func (p *Prior) inMetricOfPrior(readings *solve.Readings, f inverseFit) func() boundedRisk {
	reach, spreads := readings.Dot(f.b.B, f.Gram(p.Phi, p.Sigma, p.Phi)), f.spreads(readings, p.Sigma)
	return func() boundedRisk {
		t := spreads()
		gain := reach() + f.Mu*t.first + f.Mu*(t.once-t.twice)
		return p.excess(gain, t.total(), gramRounding*p.Trace+4*TermRounding*f.Mu*t.once)
	}
}

// inOtherMetric takes QᵀΣQ itself, which has the square of B's condition.
func (p *Prior) inOtherMetric(readings *solve.Readings, f inverseFit) func() boundedRisk {
	const mostCondition = 3e4
	across := covariance.Product(p.Phi, p.Sigma, f.Metric)
	if f.b.Condition > mostCondition || !across.Symmetric() {
		return nil
	}
	squared := f.Sandwich(f.b, f.Metric, p.Sigma, f.Metric)
	reach, spread := readings.Dot(f.b.B, f.Gram(across[:]...)), readings.Trace(squared)
	ofSignal := readings.Dot(squared, f.Gram(p.Phi))
	rounding := max(gramRounding, TermRounding*f.b.Condition*f.b.Condition)
	return func() boundedRisk { return p.excess(2*reach()-ofSignal(), spread(), rounding*p.Trace) }
}
