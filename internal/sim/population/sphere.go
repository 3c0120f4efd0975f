package population

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

// This file holds functions of the cosine u between two points of the sphere in d dimensions. Each is a
// series in the Gegenbauer polynomials Q_k, scaled so that Q_k(1) = 1.

// rise gives their recurrence, for k ≥ 1: Q_{k+1} = rise·u·Q_k − (rise − 1)·Q_{k−1}.
func rise(d, k int) float64 { return float64(2*k+d-2) / float64(k+d-2) }

// moreHarmonics returns the number of harmonics of the degree k + 2, over that of the degree k.
func moreHarmonics(d, k float64) float64 {
	return (2*k + d + 2) * (k + d - 1) * (k + d - 2) / ((2*k + d - 2) * (k + 1) * (k + 2))
}

// Series returns Σ c_k·Q_k(u), entry by entry, for each list of coefficients c.
func Series(s *backend.Scope, d int, u backend.Matrix, lists ...[]float64) (sums []backend.Matrix) {
	terms := 0
	for _, c := range lists {
		sums = append(sums, s.Full(u.Rows, u.Cols, c[0]))
		terms = max(terms, len(c))
	}
	t := s.Temp()
	defer t.Release()
	previous, current, product := t.Full(u.Rows, u.Cols, 1), t.Clone(u), t.New(u.Rows, u.Cols)
	for k := 1; k < terms; k++ {
		if k > 1 {
			t.Map(backend.Product, rise(d, k-1), u, 0, current, product)
			t.Map(backend.Linear, 1, product, 1-rise(d, k-1), previous, previous)
			previous, current = current, previous
		}
		for i, c := range lists {
			if k < len(c) && c[k] != 0 {
				t.AddScaled(sums[i], c[k], current)
			}
		}
	}
	return sums
}

// timesCosine returns the coefficients of u times a series.
func timesCosine(d int, c []float64) []float64 {
	product := make([]float64, len(c)+1)
	product[1] = c[0]
	for k := 1; k < len(c); k++ {
		product[k+1] += c[k] / rise(d, k)
		product[k-1] += c[k] * float64(k) / float64(2*k+d-2)
	}
	return product
}

// Significant returns a series of positive coefficients without the last ones, which add nothing to it.
func Significant(c []float64) []float64 {
	least := epsilon / 100 * floats.Sum(c)
	for len(c) > 1 && c[len(c)-1] <= least {
		c = c[:len(c)-1]
	}
	return c
}

// A Kernel is a function f(u), whose coefficients are its energies in each degree.
type Kernel struct {
	theory.Degrees
	// Of returns f of each entry of a matrix.
	Of func(s *backend.Scope, u backend.Matrix) backend.Matrix
}

// ExpKernel returns e^(scale·u).
func ExpKernel(d int, scale float64) Kernel {
	c := []float64{1}
	for power := 40 + int(3*scale); power > 0; power-- { // by Horner's rule, in which nothing cancels
		c = timesCosine(d, c)
		floats.Scale(scale/float64(power), c)
		c[0]++
	}
	return seriesKernel(d, c)
}

// PolynomialKernel returns (1 + scale·u)^degree.
func PolynomialKernel(d, degree int, scale float64) Kernel {
	c := []float64{1}
	for range degree {
		product := timesCosine(d, c)
		floats.Scale(scale, product)
		floats.Add(product[:len(c)], c)
		c = product
	}
	return seriesKernel(d, c)
}

func seriesKernel(d int, c []float64) Kernel {
	return Kernel{theory.Degrees{Energies: c}, func(s *backend.Scope, u backend.Matrix) backend.Matrix {
		return Series(s, d, u, Significant(c))[0]
	}}
}

// TangentKernel returns the neural tangent kernel of one hidden layer of ReLUs without biases:
// (2·(π − arccos u)·u + √(1 − u²))/π. It is twice the sum of ReLU's kernel and u times that of its slope.
func TangentKernel(d int) Kernel {
	const degrees = 1000 // since its series falls slowly in a few dimensions
	ofReLU, inputs := reluDegrees(d, degrees), float64(d)
	ofSlope := make([]float64, len(ofReLU))
	ofSlope[0], ofSlope[1] = 0.25, ofReLU[0]
	for degree := 1; degree+2 < len(ofSlope); degree += 2 {
		k := float64(degree)
		ofSlope[degree+2] = ofSlope[degree] * moreHarmonics(inputs, k) * math.Pow(k/(k+inputs), 2)
	}
	c := timesCosine(d, ofSlope)[:len(ofReLU)]
	floats.Add(c, ofReLU)
	floats.Scale(2, c)
	return Kernel{theory.Degrees{Energies: c, Rest: 2 - floats.Sum(c)}, func(s *backend.Scope, u backend.Matrix) backend.Matrix {
		values := s.Combine(backend.Product, -1, u, 1, u)
		s.Apply(values, backend.Sqrt, -1/math.Pi, values)
		t := s.Temp()
		defer t.Release()
		t.AddScaled(values, 4, t.Combine(backend.ArcCosine, 1, u, 0, u))
		return values
	}}
}
