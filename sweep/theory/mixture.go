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

func one(float64) float64 { return 1 }
