// Package glm minimises a convex loss of linear scores, with a penalty on the weights:
//
//	(1/n) Σ vᵢ·ℓ(yᵢ, ⟨w, xᵢ⟩ + ⟨b, fᵢ⟩) + λ·[ρ·‖w‖₁ + (1 − ρ)·‖w‖²/2]
//
// The vᵢ weigh the samples, and the fᵢ are the rows of the free columns: the intercept and
// the covariates.
package glm

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// A Loss is a convex function of one sample's scores z, given its targets y. Each has one
// entry, except under [Multinomial].
type Loss interface {
	Value(y, z []float64) float64
	// Derivatives sets the first and the second derivative in each score.
	Derivatives(y, z, slope, curvature []float64)
}

// Squared is (y − z)²/2.
type Squared struct{}

func (Squared) Value(y, z []float64) float64 { return (y[0] - z[0]) * (y[0] - z[0]) / 2 }

func (Squared) Derivatives(y, z, slope, curvature []float64) {
	slope[0], curvature[0] = z[0]-y[0], 1
}

// Huber is [Squared] for residuals up to the threshold, and linear beyond it.
type Huber struct{ Threshold float64 }

func (h Huber) Value(y, z []float64) float64 {
	size := math.Abs(y[0] - z[0])
	inside := min(size, h.Threshold)
	return inside * (size - inside/2)
}

func (h Huber) Derivatives(y, z, slope, curvature []float64) {
	slope[0], curvature[0] = z[0]-y[0], 1
	if math.Abs(slope[0]) > h.Threshold {
		slope[0], curvature[0] = math.Copysign(h.Threshold, slope[0]), 0
	}
}

// Logistic is log(1 + exp(−y·z)), for labels y = ±1.
type Logistic struct{}

func (Logistic) Value(y, z []float64) float64 {
	return max(-y[0]*z[0], 0) + math.Log1p(math.Exp(-math.Abs(z[0])))
}

func (Logistic) Derivatives(y, z, slope, curvature []float64) {
	odds := math.Exp(-math.Abs(z[0])) // of the less likely class, so that nothing overflows
	likely := 1 / (1 + odds)
	wrong := likely
	if y[0]*z[0] > 0 {
		wrong = odds * likely
	}
	slope[0], curvature[0] = -y[0]*wrong, odds*likely*likely
}

// Multinomial is −log p of the sample's class, where p is the softmax of a score for each
// class. y is 1 at that class, and −1 at the others.
//
// Its Hessian is diag(p) − p·pᵀ, and Derivatives gives p as the curvature.
type Multinomial struct{}

func (Multinomial) Value(y, z []float64) float64 {
	top := floats.MaxIdx(z)
	others := 0.0
	for class, score := range z {
		if class != top {
			others += math.Exp(score - z[top])
		}
	}
	return z[top] - z[floats.MaxIdx(y)] + math.Log1p(others)
}

func (Multinomial) Derivatives(y, z, slope, curvature []float64) {
	Softmax(curvature, z)
	own := floats.MaxIdx(y)
	copy(slope, curvature)
	slope[own] = 0
	slope[own] = -floats.Sum(slope) // p − 1 would lose its digits where p is near 1
}

// Softmax sets p to the probabilities that [Multinomial] gives the scores z.
func Softmax(p, z []float64) {
	top := floats.Max(z)
	for class, score := range z {
		p[class] = math.Exp(score - top)
	}
	floats.Scale(1/floats.Sum(p), p)
}
