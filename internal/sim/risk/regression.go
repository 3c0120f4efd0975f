package risk

import (
	"math"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/sim/population"
	"github.com/ridgeless/ridgeless/internal/util/memo"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

// The kinds of risk: what they average over, given X.
const (
	Expected    = "expected"    // w* and ξ
	Conditional = "conditional" // ξ
	Realized    = "realized"    // nothing
)

// A Response is the settings of y = X·w* + ξ, and of how a fit to it is scored.
type Response struct {
	Signal, Noise float64
	NoiseTails    float64 // the degrees of freedom of Student noise, or 0 for Gaussian noise
	Risk          string
}

// DrawNoise returns so many columns ξ of n entries, times a factor.
func (r Response) DrawNoise(s *backend.Scope, key backend.Key, n, columns int, factor float64) backend.Matrix {
	xi := population.Random(s, backend.Gaussian, key, n, columns)
	s.Scale(xi, factor*math.Sqrt(r.Noise))
	if r.NoiseTails != 0 {
		s.MultiplyBy(xi, s.FromValues(n, columns, population.StudentFactors(key.Derive("tails"), n*columns, r.NoiseTails)))
	}
	return xi
}

// Penalty returns the μ of a filter whose λ or δ is given, or is the true one.
func (r Response) Penalty(f rule.Filter, n int, divisor float64) float64 {
	switch {
	case f.By == rule.Given:
		return f.Penalty(f.Value, n, divisor)
	case r.Noise == 0:
		return 0
	}
	return divisor / (r.Signal / r.Noise)
}

// A Draw is one simulated data set, with the truth behind it.
type Draw interface {
	// Geometry returns where a stage fits, for a metric that is no estimate.
	Geometry(rule.Metric) Geometry
	// Divisor returns the m that gives the weights the covariance r²·A/m, for a metric A.
	Divisor(rule.Metric) float64
	// RowTrace returns the trace of the covariance of a row of features.
	RowTrace() float64

	// Truth returns the w* that was drawn, with its targets before the noise.
	Truth() Truth
	// MeanOverWeights returns the scorer of the expected risk.
	MeanOverWeights() Scorer
	// SampleWeights returns so many new draws of w*, times a factor. Where the risk is
	// conditional, they are all the one that was drawn.
	SampleWeights(count int, factor float64) Truth

	// RecoversTruth reports whether a fit returns w* exactly when there is no noise.
	RecoversTruth(Fit) bool
	// CheckRank returns an error if rounding has hidden directions that the penalty μ would fit.
	CheckRank(metric rule.Metric, g Geometry, mu float64) error
}

// Data is the part of a draw that is at hand from the start.
type Data struct {
	Response
	Key       backend.Key
	Features  gram.Source           // what the estimators see
	Xi        func() backend.Matrix // draws the noise; nil if the targets of the truth hold it already
	TestSigma covariance.Matrix     // the covariance of the test rows
	Power     float64               // the mean variance of the signal in y
	Detailed  bool                  // outcomes have a norm and a training error too
	Estimates *Estimates            // of Σ, if another regression on these features has made some
	Readings  *solve.Readings       // likewise
}

// A Regression scores fits to one draw. They share all that has been computed from it.
type Regression struct {
	Data
	draw     Draw
	s        *backend.Scope
	n        int
	scorer   Scorer // of the kind of risk asked for
	readings *solve.Readings

	knownTruth, knownRealized, knownSeveral memo.Value[Truth]
	knownLeverages                          memo.Value[[]float64]

	spectra memo.Map[geometryKey, *filters]
}

// NewRegression returns the regression on a draw, which keeps its results in s.
func NewRegression(s *backend.Scope, draw Draw, data Data) *Regression {
	r := &Regression{Data: data, draw: draw, s: s, readings: data.Readings}
	if r.readings == nil {
		r.readings = solve.NewReadings(s)
	}
	if r.Estimates == nil {
		r.Estimates = NewEstimates(s)
	}
	r.n, _ = data.Features.Dims()
	switch data.Risk {
	case Expected:
		r.scorer = draw.MeanOverWeights()
	case Conditional:
		r.scorer = r.truth()
	case Realized:
		r.scorer = r.realized()
	}
	return r
}

// truth returns that of the draw, without its noise.
func (r *Regression) truth() Truth { return r.knownTruth.Get(r.draw.Truth) }

// realized returns the truth with the noise that was drawn.
func (r *Regression) realized() Truth {
	if r.Xi == nil {
		return r.truth()
	}
	return r.knownRealized.Get(func() Truth { return r.truth().with(r.s, r.Xi()) })
}

// several returns the truth of several y, for the methods that are tuned on each.
func (r *Regression) several() Truth { return r.knownSeveral.Get(r.drawSeveral) }

func (r *Regression) leverages() []float64 { return r.knownLeverages.Get(r.findLeverages) }

// ExpectInverse starts on the inverse that a penalised stage will need. One wait then tells
// which of all those inverses can be used.
func (r *Regression) ExpectInverse(st rule.Stage) {
	if mu := r.mu(st); !math.IsInf(mu, 1) {
		g := r.draw.Geometry(st.Simplest().Metric)
		g.Expect(g.Metric, mu)
	}
}

// Solve scores any stages that are linear in y and need no tuning.
func (r *Regression) Solve(stages []rule.Stage) Pending {
	if last, found := r.leastSquares(stages); found {
		stages = []rule.Stage{last}
	}
	return r.score(r.FitOf(stages))
}

// leastSquares returns the last stage, if it interpolates data that leave it no choice.
// Neither the stages before it nor its estimate of Σ matter then.
func (r *Regression) leastSquares(stages []rule.Stage) (last rule.Stage, found bool) {
	if len(stages) == 0 || !stages[len(stages)-1].Filter.Interpolates() {
		return last, false
	}
	if last = stages[len(stages)-1]; last.Metric.Estimated() {
		last.Metric = rule.Identity
	}
	g := r.draw.Geometry(last.Metric)
	return last, g.Determined(g.Metric)
}

// geometry returns where a stage fits.
func (r *Regression) geometry(st rule.Stage) (Geometry, error) {
	metric := st.Simplest().Metric
	if !metric.Estimated() {
		return r.draw.Geometry(metric), nil
	}
	plain := r.draw.Geometry(rule.Identity)
	sigma, err := r.Estimates.get(metric.Estimate, r.Features, plain.Design)
	return plain.In(sigma.Inverse()), err
}

// mu returns the penalty of a stage that is not tuned.
func (r *Regression) mu(st rule.Stage) float64 {
	return r.Penalty(st.Filter, r.n, r.draw.Divisor(st.Metric))
}

// FitOf returns the map from targets to weights of stages that are not tuned.
func (r *Regression) FitOf(stages []rule.Stage) (fit Fit, err error) {
	for _, st := range stages {
		g, err := r.geometry(st)
		if err != nil {
			return nil, err
		}
		switch {
		case st.Filter.IsPenalty():
			if err = r.draw.CheckRank(st.Metric, g, r.mu(st)); err == nil {
				fit, err = g.penalized(fit, r.mu(st))
			}
		case st.Filter.Share != nil:
			fit, err = g.shrunk(fit, st.Filter, r.n)
		case st.Filter.Recurrence != nil:
			fit = g.recurring(fit, st.Filter.Recurrence, r.draw.RowTrace())
		}
		if err != nil {
			return nil, err
		}
	}
	return fit, nil
}

func (r *Regression) score(fit Fit, err error) Pending {
	if err != nil {
		return ready(Failed(err))
	}
	return r.scoreBy(r.scorer, fit)
}

func (r *Regression) scoreBy(sc Scorer, fit Fit) Pending {
	t := r.s.Temp()
	defer t.Release()
	quick := sc.score(t, r.readings, fit)
	return func() Outcome { return r.withDetails(r.verified(sc, fit, quick()), sc, fit) }
}

func (r *Regression) outcome(excess theory.Excess) Outcome {
	o := r.total(excess.Total())
	if r.Risk != Realized {
		o.Bias, o.Variance = excess.Bias, excess.Variance
	}
	return o
}

func (r *Regression) total(excess float64) Outcome {
	o := Blank()
	o.Risk, o.Excess = r.Noise+excess, excess
	if r.Detailed {
		const exact = 1e-10 // of the signal's variance, which leaves an iterative solver five digits
		o.Recovered = indicator(r.Noise == 0 && excess <= exact*r.Power)
	}
	return o
}
