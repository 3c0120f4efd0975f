package theory

import (
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/internal/operator/covariance"
)

// labels are the law of x = y·ω/√q: a sample's label times its score, in units of the score's noise.
// That law depends on the weights only through their margin m/√q.
type labels interface {
	// each visits points x with two weights, for a function r(x) with the given bends. By the chances,
	// r sums to its mean. By the drives, it sums to a·δ: how hard those pulls turn w towards the signal.
	each(margin float64, bends []bend, visit func(x, chance, drive float64))
	// errorRate returns the chance of disagreeing with the true class.
	errorRate(margin float64) float64
}

// Teacher is the model whose labels depend on u = ⟨w*, x⟩, for Gaussian rows x.
type Teacher struct {
	N int
	// Sigma is the spectrum of Σ with the signal of w*·w*ᵀ or of its prior, at any scale.
	Sigma  covariance.Spectrum
	Signal float64 // p = w*ᵀΣw*
	Logit  bool    // the label is 1 with the chance 1/(1 + e^−u). Otherwise it is the sign of u
	Flip   float64 // the chance that this label is then reversed
}

// Classification returns the teacher's problem. A margin in it is the cosine between w and w*, under Σ.
func (t Teacher) Classification() Classification {
	center, total := slices.Clone(t.Sigma), t.Sigma.Signal(itself)
	for k, line := range center { // of v = Σ·w*/√p
		center[k].Signal = line.Signal * line.Value / total * line.Value
	}
	link := teacherLabels{flip: t.Flip, probits: []probit{{share: 1}}}
	if t.Logit {
		link.probits = slices.Clone(logisticProbits)
		for k := range link.probits {
			link.probits[k].noise /= math.Sqrt(t.Signal)
		}
	}
	return Classification{n: t.N, center: center, labels: link, truth: math.Sqrt(t.Signal), noiseless: !t.Logit && t.Flip*(1-t.Flip) == 0}
}

// A probit labels a share of the samples by the sign of u plus a Gaussian noise of some deviation.
type probit struct{ share, noise float64 }

// logisticProbits add up to the logistic function within 3e-9 (Monahan and Stefanski's mixture of
// eight). Unlike it, they have a closed mean over a Gaussian. The least noise comes first.
var logisticProbits = []probit{
	{0.003246343272134, 1 / 1.365340806296348}, {0.051517477033972, 1 / 1.059523971016916},
	{0.195077912673858, 1 / 0.830791313765644}, {0.315569823632818, 1 / 0.650732166639391},
	{0.274149576158423, 1 / 0.508135425366489}, {0.131076880695470, 1 / 0.396313345166341},
	{0.027912418727972, 1 / 0.308904252267995}, {0.001449567805354, 1 / 0.238212616409306},
}

type teacherLabels struct {
	probits []probit // for a u of the variance 1
	flip    float64
}

func (t teacherLabels) each(cosine float64, bends []bend, visit func(x, chance, drive float64)) {
	// Given x, u is cosine·x plus a Gaussian, which adds to the noise of each probit.
	unexplained := max((1-cosine)*(1+cosine), 1e-18)
	slopes := make([]float64, len(t.probits))
	for k, p := range t.probits {
		slopes[k] = 1 / math.Sqrt(unexplained+square(p.noise))
	}
	turn := bend{at: 0, width: 2 / math.Abs(cosine*slopes[0])}
	overNormal(append(bends, turn), func(x, weight float64) {
		var positive, rise float64 // the chance of the label 1, and its derivative in u
		for k, p := range t.probits {
			z := cosine * x * slopes[k]
			positive += p.share * NormalTail(-z)
			rise += p.share * slopes[k] * normalDensity(z)
		}
		kept := 1 - 2*t.flip
		visit(x, 2*weight*(t.flip+kept*positive), 2*weight*kept*rise)
	})
}

func (teacherLabels) errorRate(cosine float64) float64 {
	return math.Acos(min(max(cosine, -1), 1)) / math.Pi
}

// Classification returns the mixture's problem.
func (m Mixture) Classification() Classification {
	return Classification{n: m.N, center: m.Center, labels: mixtureLabels{m.Flip}, truth: m.Center.Signal(one), clustered: true}
}

type mixtureLabels struct{ flip float64 }

func (m mixtureLabels) each(margin float64, bends []bend, visit func(x, chance, drive float64)) {
	ofClass := func(sign, share float64) {
		if share == 0 {
			return
		}
		mean, moved := sign*margin, slices.Clone(bends)
		for k := range moved {
			moved[k].at -= mean
		}
		overNormal(moved, func(z, weight float64) { visit(mean+z, share*weight, sign*share*weight) })
	}
	ofClass(1, 1-m.flip)
	ofClass(-1, m.flip)
}

func (mixtureLabels) errorRate(margin float64) float64 { return NormalTail(margin) }
