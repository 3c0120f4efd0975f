package theory

import (
	"math"

	"github.com/ridgeless/ridgeless/internal/operator/covariance"
)

// Multiplicities returns the number B_k of spherical harmonics in d dimensions, for the first degrees k.
func Multiplicities(d, degrees int) []float64 {
	inputs := float64(d)
	counts := []float64{1, inputs}
	for k := 2.0; len(counts) < degrees; k++ {
		counts = append(counts, counts[len(counts)-1]*(2*k+inputs-2)/(2*k+inputs-4)*(k+inputs-3)/k)
	}
	return counts[:degrees]
}

// Degrees divide a kernel's trace, or a function's mean square, among the spherical harmonics of each degree.
type Degrees struct {
	Energies []float64 // from degree 0
	Rest     float64   // in degrees too high to be learnt
}

// harmonics are the eigenfunctions of a kernel on the sphere.
type harmonics struct {
	all         covariance.Spectrum // with the signal of a target
	peaked      covariance.Spectrum // those that are far from Gaussian
	unexplained float64             // the target's energy in the degrees that the kernel lacks
}

// harmonicsOf returns those of a kernel times a factor. Up to some degree they may be taken for Gaussian.
func harmonicsOf(d, lastGaussian int, kernel Degrees, factor float64, target []float64) (h harmonics) {
	const countless = 1e30 // the eigenvalues that share the rest of the trace
	energyIn := func(energies []float64, degree int) float64 {
		if degree < len(energies) {
			return energies[degree]
		}
		return 0
	}
	rest := kernel.Rest
	for degree, count := range Multiplicities(d, max(len(kernel.Energies), len(target))) {
		energy, signal := energyIn(kernel.Energies, degree), energyIn(target, degree)
		if learnable := energy > 0 && count > 0 && count < countless; !learnable {
			rest, h.unexplained = rest+energy, h.unexplained+signal
			continue
		}
		value := factor * energy / count
		line := covariance.Line{Value: value, Count: count, Signal: signal / value}
		h.all = append(h.all, line)
		if degree > max(lastGaussian, 1) {
			h.peaked = append(h.peaked, line)
		}
	}
	if rest > 0 {
		h.all = append(h.all, covariance.Line{Value: factor * rest / countless, Count: countless})
	}
	return h
}

// gaussian reports whether a limit may take the harmonics for Gaussian, in a fit that can learn so many. Those
// of a high degree in few dimensions are far from that. It shows where a fit nearly interpolates with them.
func (h harmonics) gaussian(f fixedPoint, most int) bool {
	const negligible = 1.0 / 16
	return f.df1 < float64(most)/2 || (fixedPoint{kappa: f.kappa}).at(h.peaked, 1).df2 < negligible*float64(most)
}

// Kernel is the linear model that kernel ridge regression on the sphere comes to.
type Kernel struct {
	Partial
	harmonics harmonics
}

// OnSphere returns the model of n rows on the sphere in d dimensions, for a target with some energy in each degree.
func OnSphere(n, d int, kernel Degrees, target []float64, noise float64) Kernel {
	h := harmonicsOf(d, d/3, kernel, 1, target)
	return Kernel{Partial{Linear{N: n, D: d, Scale: 1, Noise: noise, Sigma: h.all}, h.unexplained}, h}
}

// Holds reports whether the limit holds at a λ.
func (k Kernel) Holds(lambda float64) bool {
	return math.IsInf(lambda, 1) || k.harmonics.gaussian(solveFixedPoint(k.Sigma, k.N, lambda), k.N)
}
