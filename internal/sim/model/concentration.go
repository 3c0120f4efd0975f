package model

import (
	"math"

	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

// manyTerms is how many random terms of equal size a sum needs, for a limit to put its mean in
// its place. With so many, that is wrong by a few per cent.
const manyTerms = 16.0

const gaussianKurtosis = 3

// concentration returns Σ f²/(Σ f)² over the eigenvalues, which is 1/k for k equal terms.
func concentration(sp covariance.Spectrum, f func(t float64) float64) float64 {
	total := sp.Sum(f)
	return sp.Sum(func(t float64) float64 { return math.Pow(f(t)/total, 2) })
}

// typicalTerm returns Σ a²/Σ a, for the terms a of sp.Signal(f) along each eigenvector. Where the
// signal's vector is scaled to a fixed length, only the differences in f are left to vary.
func typicalTerm(sp covariance.Spectrum, f func(t float64) float64, fixedLength bool) (term float64) {
	total, mean := sp.Signal(f), 0.0
	if total == 0 {
		return 0
	}
	if fixedLength {
		mean = total / sp.Signal(one)
	}
	for _, line := range sp {
		count := line.Count
		if count == 0 { // the line holds the signal of one eigenvector, which another line counts
			count = 1
		}
		if line.Signal != 0 {
			a := line.Signal * (f(line.Value) - mean)
			term += a / total * a / count
		}
	}
	return term
}

// missedBy returns the bias that a unit weight has along an eigenvector, at the effective penalty κ.
func missedBy(kappa float64) func(t float64) float64 {
	return func(t float64) float64 { return t * math.Pow(1-theory.Share(t, kappa), 2) }
}

func one(float64) float64      { return 1 }
func itself(t float64) float64 { return t }
