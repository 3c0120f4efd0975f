package theory

import (
	"math"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
)

// Classification is the problem of a [Teacher] or a [Mixture], for classifiers without an intercept.
//
// In the limit, w is (Σ + κ)⁻¹ times the sum of a·v and a Gaussian noise. Here v is θ in a mixture, and
// Σ·w*/√p for a teacher. All else follows from m = ⟨v, w⟩ and q = wᵀΣw.
type Classification struct {
	n         int
	center    covariance.Spectrum // of Σ, with the signal of v·vᵀ
	labels    labels
	truth     float64 // the m of w* or θ
	clustered bool    // a score is ±m plus a noise of the variance q. Otherwise q is its whole variance
	noiseless bool    // some w gives every label
}

// A Classifier is the limit of a fit to labels. All of it is NaN where there is none.
type Classifier struct {
	Risk    float64 // the chance of disagreeing with the teacher's sign, or with the true class
	Margin  float64 // m/√q
	Overlap float64 // w*ᵀΣw/w*ᵀΣw* for a teacher, and ⟨θ, w⟩/‖θ‖² in a mixture
	// These are the means on a new sample, whose label is as noisy as those of the training.
	LogLoss, SquaredError float64

	Norm, TrainError float64
	Leverage         float64 // V: a sample pulls its own score by V times the slope of its loss
	Freedom
}

// NoClassifier returns the limit that does not exist.
func NoClassifier() Classifier {
	nan := math.NaN()
	return Classifier{nan, nan, nan, nan, nan, nan, nan, nan, NoEstimate().Freedom}
}

// Score returns the exact measures, on a new sample, of any weights with that overlap and q = wᵀΣw.
func (c Classification) Score(overlap, q float64) Classifier {
	return c.score(over(overlap*c.truth, math.Sqrt(q)), math.Sqrt(q))
}

// score takes the margin and √q.
func (c Classification) score(margin, deviation float64) Classifier {
	w := NoClassifier()
	if math.IsNaN(margin + deviation) {
		return w
	}
	w.Risk, w.Margin, w.Overlap = c.labels.errorRate(margin), margin, times(margin, deviation)/c.truth
	w.LogLoss, w.SquaredError = 0, 0
	c.labels.each(margin, []bend{{at: 0, width: math.Pi / deviation}}, func(x, chance, _ float64) {
		w.LogLoss += times(chance, backend.Softplus.Eval(-deviation, x, 0, 0))
		w.SquaredError += times(chance, square(1-deviation*x))
	})
	return w
}

// trained returns the limit of a fit that gets wrong the training samples whose ω is below a bound.
func (c Classification) trained(margin, deviation, wrong float64) Classifier {
	w := c.score(margin, deviation)
	if math.IsNaN(w.Risk) {
		return w
	}
	w.TrainError = 0
	if bound := over(wrong, deviation); !math.IsInf(wrong, -1) {
		c.labels.each(margin, []bend{{at: bound}}, func(x, chance, _ float64) {
			if x < bound {
				w.TrainError += chance
			}
		})
	}
	return w
}

// agreement returns the mean product of a label with the true class, or with the teacher's u/√p.
func (c Classification) agreement() float64 {
	var total, sum float64
	c.labels.each(0, nil, func(_, chance, drive float64) { total, sum = total+chance, sum+drive })
	if math.Abs(sum) < 1e-15 { // which is rounding
		return 0
	}
	return sum / total
}

// Average returns the limit of w = Xᵀy/n.
func (c Classification) Average() Classifier {
	a, n := c.agreement(), float64(c.n)
	length, leverage := c.center.Signal(one), c.center.Sum(itself)/n
	deviation := math.Sqrt(a*a*c.center.Signal(itself) + c.center.Sum(square)/n)
	w := c.trained(over(a*length, deviation), deviation, -leverage)
	w.Norm, w.Freedom = math.Sqrt(a*a*length+leverage), Freedom{Kappa: math.Inf(1)}
	return w
}

// LDA returns the limit of w = Σ⁻¹Xᵀy/n, which is linear discriminant analysis with a known Σ.
func (c Classification) LDA() Classifier {
	a, n, f := c.agreement(), float64(c.n), fixedPoint{}.at(c.center, 1)
	distance, _, ofNorm := c.along(f)
	deviation := math.Sqrt(a*a*distance + f.df1/n)
	w := c.trained(a*distance/deviation, deviation, -f.df1/n)
	w.Norm, w.Freedom = math.Sqrt(a*a*ofNorm+c.center.Sum(f.spread)/n), f.freedom()
	return w
}

// Bayes returns the measures of w = Σ⁻¹v, whose margin no rule exceeds.
func (c Classification) Bayes() Classifier {
	distance, _, ofNorm := c.along(fixedPoint{})
	w := c.trained(math.Sqrt(distance), math.Sqrt(distance), 0)
	w.Norm, w.Kappa = math.Sqrt(ofNorm), 0
	return w
}

// HardMargin returns the limit of the support vector machine, where the samples are separable.
func (c Classification) HardMargin() Classifier { return c.Fit(Hinge, 0) }

// Fit returns the limit of the w that minimises the mean of a loss plus λ·‖w‖²/2. Only the squared
// loss takes a negative λ. At λ = 0 the hinge has a limit where the samples are [Classification.Separable],
// and the logistic loss where they are not.
func (c Classification) Fit(loss Loss, lambda float64) Classifier {
	switch {
	case math.IsInf(lambda, 1): // w vanishes in the direction of the average
		average := c.Average()
		w := c.score(average.Margin, 0)
		w.Norm, w.TrainError, w.Leverage, w.Freedom = 0, average.TrainError, 0, average.Freedom
		return w
	case loss == Squared:
		return c.ridge(lambda)
	case !(lambda >= 0), lambda == 0 && c.Separable() != (loss == Hinge):
		return NoClassifier()
	}
	return c.solve(loss, lambda)
}

// BestPenalty returns the λ at which a loss has the least risk. It may be negative only if that is asked for.
func (c Classification) BestPenalty(loss Loss, negative bool) float64 {
	if !negative { // a negative κ may come near an eigenvalue, where no function is smooth
		c.center = coarse(c.center)
	}
	return BestPenalty(c.center, c.n, negative, func(lambda float64) float64 { return -c.Fit(loss, lambda).Margin })
}

// LeastLogLoss returns the λ at which the logistic loss is least on new samples, as cross-validation finds it.
func (c Classification) LeastLogLoss() float64 {
	c.center = coarse(c.center)
	return BestPenalty(c.center, c.n, false, func(lambda float64) float64 { return c.Fit(Logistic, lambda).LogLoss })
}

// along returns vᵀ(Σ + κ)⁻¹v, vᵀΣ(Σ + κ)⁻²v and vᵀ(Σ + κ)⁻²v. They give m, q and ‖w‖² for a = 1.
func (c Classification) along(f fixedPoint) (ofM, ofQ, ofNorm float64) {
	inverse := func(t float64) float64 { return 1 / (t + f.kappa) }
	return c.center.Signal(inverse), c.center.Signal(f.spread), c.center.Signal(func(t float64) float64 { return square(inverse(t)) })
}

// ridge has a closed form, since its pull is δ·(y − ω).
func (c Classification) ridge(lambda float64) Classifier {
	f, n, agreement := solveFixedPoint(c.center, c.n, lambda), float64(c.n), c.agreement()
	ofM, ofQ, ofNorm := c.along(f)
	a, m := agreement, agreement*ofM
	missed := 1 - 2*agreement*m // E(y − ω)², but for q
	if c.clustered {
		a, m = agreement/(1+ofM), agreement/(1+1/ofM)
		missed = 1 - square(agreement) + square(a)
	}
	q := (a*a*ofQ + missed*f.df2/n) / f.slack
	leverage := math.Inf(1)
	if f.kappa == 0 {
		leverage = f.df1 / (n - f.df1)
	} else if lambda != 0 {
		leverage = f.kappa * f.df1 / (n * lambda)
	}
	w := c.trained(over(m, math.Sqrt(q)), math.Sqrt(q), -leverage)
	if leverage < 0 { // a negative λ pulls each score past its label
		w.TrainError = 1 - w.TrainError
	}
	w.Norm = math.Sqrt(a*a*ofNorm + (missed+q)*c.center.Sum(f.spread)/n)
	w.Leverage, w.Freedom = leverage, f.freedom()
	return w
}

// pullMeans are the means of a pull, with r in units of √q.
type pullMeans struct{ slope, square, drive float64 }

func (c Classification) means(p pull, margin, deviation float64) (mean pullMeans) {
	bends := make([]bend, len(p.bends))
	for k, b := range p.bends {
		bends[k] = bend{b.at / deviation, b.width / deviation}
	}
	c.labels.each(margin, bends, func(x, chance, drive float64) {
		r, slope := p.at(deviation * x)
		r /= deviation
		mean.slope += chance * slope
		mean.square += chance * r * r
		mean.drive += drive * r
	})
	return mean
}

// marginAt returns the margin m/√q and the share of q that is noise, given m over the deviation of
// that noise. Unlike the margin, this ratio has no upper bound. The rest of q is m² times perSignal.
func marginAt(ratio, perSignal float64) (margin, noiseShare float64) {
	noiseShare = 1 / (1 + square(ratio)*perSignal)
	return ratio * math.Sqrt(noiseShare), noiseShare
}

// solve finds κ, the margin and √q by three nested searches, each of which brackets its root:
//
//	−E[∂r/∂ω] = δ    m = a·vᵀ(Σ + κ)⁻¹v    q = a²·vᵀΣ(Σ + κ)⁻²v + E[r²]·df₂/(n·δ²)
func (c Classification) solve(loss Loss, lambda float64) Classifier {
	c.center = coarse(c.center)
	direction := math.Copysign(1, c.agreement()) // most labels may be flipped
	forMargin := searchLog(1, 1e-30, 1e30, middleTolerance)
	forDeviation := searchLog(1, 1e-130, 1e130, innerTolerance)
	var margin, deviation, errorOfM, errorOfQ float64
	var mean pullMeans
	point, found := solveConvex(c.center, c.n, lambda, loss == Hinge, func(p convexPoint) float64 {
		pull := loss.pull(p.leverage)
		ofM, ofQ, _ := c.along(p.fixedPoint)
		forMargin.solve(func(logRatio float64) float64 {
			var noiseShare float64
			margin, noiseShare = marginAt(direction*math.Exp(logRatio), over(ofQ, square(ofM)))
			errorOfQ = forDeviation.solve(func(logDeviation float64) float64 {
				deviation = math.Exp(logDeviation)
				mean = c.means(pull, margin, deviation)
				return math.Log(noiseShare / (mean.square * p.noiseGain))
			})
			driven := ofM * mean.drive / p.delta
			errorOfM = (margin - driven) / max(math.Abs(margin), 1)
			return -math.Log(max(driven/margin, 0))
		})
		return mean.slope
	})
	if !found || !solved(errorOfM, errorOfQ) {
		return NoClassifier()
	}
	_, _, ofNorm := c.along(point.fixedPoint)
	w := c.trained(margin, deviation, loss.pull(point.leverage).wrong)
	w.Norm = deviation * math.Sqrt(square(mean.drive/point.delta)*ofNorm+mean.square*point.normGain)
	w.Leverage, w.Freedom = point.leverage, point.freedom()
	return w
}

// Separable reports whether some w gives every training label, in the limit.
func (c Classification) Separable() bool { return rank(c.center)/float64(c.n) > c.Threshold() }

// Threshold returns the d/n above which the samples are separable. It is 1/2 for labels that are noise.
func (c Classification) Threshold() float64 {
	if c.noiseless {
		return 0
	}
	direction := math.Copysign(1, c.agreement())
	best, _, _ := c.along(fixedPoint{}) // the square of the largest margin
	if best == 0 {
		return 0.5
	}
	shortfall := pull{func(omega float64) (r, slope float64) { return max(-omega, 0), 0 }, []bend{{at: 0}}, 0}
	return Minimize(append(GridBetween(1e-8, 1e6), 0), Each(func(ratio float64) float64 {
		margin, noiseShare := marginAt(direction*ratio, 1/best)
		return c.means(shortfall, margin, 1).square / noiseShare
	})).Risk
}
