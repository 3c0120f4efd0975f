package theory

import (
	"math"

	"github.com/ridgeless/ridgeless/internal/operator/covariance"
)

// NormalTail returns the chance that a standard normal exceeds z. It keeps its
// digits down to 1e-300.
func NormalTail(z float64) float64 { return math.Erfc(z/math.Sqrt2) / 2 }

// Mixture is the model x = ±θ + noise, with N samples and a noise of covariance Σ.
//
// Its limits are those of the margin ⟨θ, w⟩/√(wᵀΣw), whose [NormalTail] is the risk.
type Mixture struct {
	N, D  int
	Sigma covariance.Matrix
	// Center is the spectrum of Σ with the signal of θθᵀ, such as
	// [covariance.Matrix.Along] returns.
	Center covariance.Spectrum
	Flip   float64 // the chance that a training label is wrong
}

// agreement returns the mean product of a training label and the true one.
func (m Mixture) agreement() float64 { return 1 - 2*m.Flip }

// Average returns the margin of the difference of the class means.
func (m Mixture) Average() float64 {
	kept := m.agreement()
	return over(kept*m.Center.Signal(one), math.Sqrt(square(kept)*m.Center.Signal(itself)+m.Center.Sum(square)/float64(m.N)))
}

// Bayes returns the margin of Σ⁻¹·θ, which no rule exceeds.
func (m Mixture) Bayes() float64 {
	return math.Sqrt(m.Center.Signal(func(t float64) float64 { return 1 / t }))
}

// LDA returns the margin of linear discriminant analysis with a known Σ.
func (m Mixture) LDA() float64 {
	distance, kept := square(m.Bayes()), m.agreement()
	return kept * distance / math.Sqrt(square(kept)*distance+float64(m.D)/float64(m.N))
}

// Ridge returns the margin of ridge regression on the labels, and at λ = 0 of min-norm.
func (m Mixture) Ridge(lambda float64) float64 {
	if math.IsInf(lambda, 1) {
		return m.Average()
	}
	f := solveFixedPoint(m.Center, m.N, lambda)
	along := m.Center.Signal(func(t float64) float64 { return 1 / (t + f.kappa) })
	spread := m.Center.Signal(func(t float64) float64 { return over(t, square(t+f.kappa)) })
	kept, fitted := m.agreement(), f.df2/float64(m.N)
	ofFlips := times(1-square(kept), square(1+along)*fitted)
	return kept * along * math.Sqrt(f.slack/(square(kept)*(spread+fitted)+ofFlips))
}

func one(float64) float64 { return 1 }
