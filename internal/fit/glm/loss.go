// Package glm minimises a convex loss of linear scores, with a penalty on the weights:
//
//	(1/n) Σ vᵢ·ℓ(yᵢ, ⟨w, xᵢ⟩ + ⟨b, fᵢ⟩) + λ·[ρ·‖w‖₁ + (1 − ρ)·‖w‖²/2]
//
// The vᵢ weigh the samples, and the fᵢ are the rows of the free columns: the intercept and
// the covariates.
package glm

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A Loss is a convex function of one sample's scores z, given its targets y. Each has one
// entry, except under [Multinomial]. Its methods take many samples, row by row, with a weight for each.
type Loss interface {
	// Sum returns that of the weighted losses.
	Sum(y, z, weights []float64) float64
	// Derivatives sets the first and the second derivative of that sum in each score.
	Derivatives(y, z, weights, slopes, curvatures []float64)
}

// Squared is (y − z)²/2.
type Squared struct{}

func (Squared) Sum(y, z, weights []float64) (sum float64) {
	for i, weight := range weights {
		sum += weight * (y[i] - z[i]) * (y[i] - z[i])
	}
	return sum / 2
}

func (Squared) Derivatives(y, z, weights, slopes, curvatures []float64) {
	for i, weight := range weights {
		slopes[i] = weight * (z[i] - y[i])
	}
	copy(curvatures, weights)
}

// Huber is [Squared] for residuals up to the threshold, and linear beyond it.
type Huber struct{ Threshold float64 }

func (h Huber) Sum(y, z, weights []float64) (sum float64) {
	for i, weight := range weights {
		size := math.Abs(y[i] - z[i])
		inside := min(size, h.Threshold)
		sum += weight * inside * (size - inside/2)
	}
	return sum
}

func (h Huber) Derivatives(y, z, weights, slopes, curvatures []float64) {
	for i, weight := range weights {
		if excess := z[i] - y[i]; math.Abs(excess) > h.Threshold {
			slopes[i], curvatures[i] = weight*math.Copysign(h.Threshold, excess), 0
		} else {
			slopes[i], curvatures[i] = weight*excess, weight
		}
	}
}

// Logistic is log(1 + exp(−y·z)), for labels y = ±1.
type Logistic struct{}

func (Logistic) Sum(y, z, weights []float64) (sum float64) {
	for i, weight := range weights {
		sum += weight * (max(-y[i]*z[i], 0) + math.Log1p(math.Exp(-math.Abs(z[i]))))
	}
	return sum
}

func (Logistic) Derivatives(y, z, weights, slopes, curvatures []float64) {
	for i, weight := range weights {
		odds := math.Exp(-math.Abs(z[i])) // of the less likely class, so that nothing overflows
		likely := 1 / (1 + odds)
		wrong := likely
		if y[i]*z[i] > 0 {
			wrong = odds * likely
		}
		slopes[i], curvatures[i] = -weight*y[i]*wrong, weight*odds*likely*likely
	}
}

// Multinomial is −log p of the sample's class, where p is the softmax of a score for each
// class. y is 1 at that class, and −1 at the others.
//
// Its Hessian is diag(p) − p·pᵀ, and Derivatives gives p as the curvature.
type Multinomial struct{}

func (Multinomial) Sum(y, z, weights []float64) (sum float64) {
	k := len(z) / len(weights)
	for i, weight := range weights {
		scores := z[i*k:][:k]
		top, others := floats.MaxIdx(scores), 0.0
		for class, score := range scores {
			if class != top {
				others += math.Exp(score - scores[top])
			}
		}
		sum += weight * (scores[top] - scores[slices.Index(y[i*k:], 1)] + math.Log1p(others))
	}
	return sum
}

func (Multinomial) Derivatives(y, z, weights, slopes, curvatures []float64) {
	k := len(z) / len(weights)
	for i, weight := range weights {
		p, slope, own := curvatures[i*k:][:k], slopes[i*k:][:k], slices.Index(y[i*k:], 1)
		Softmax(p, z[i*k:][:k])
		others := 0.0
		for class := range p {
			p[class] *= weight
			slope[class] = p[class]
			if class != own {
				others += p[class]
			}
		}
		slope[own] = -others // p − 1 would lose its digits where p is near 1
	}
}

// Softmax sets p to the probabilities that [Multinomial] gives the scores z.
func Softmax(p, z []float64) {
	top, sum := slices.Max(z), 0.0
	for class, score := range z {
		p[class] = math.Exp(score - top)
		sum += p[class]
	}
	floats.Scale(1/sum, p)
}
