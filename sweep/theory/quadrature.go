package theory

import (
	"math"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/ridgeless/ridgeless/internal/operator/covariance"
)

func normalDensity(z float64) float64 { return math.Exp(-z*z/2) / math.Sqrt(2*math.Pi) }

// A bend is a place where a function is not smooth. It is a kink if its width is 0, and
// otherwise the function has a singularity at about that distance from the real axis.
type bend struct{ at, width float64 }

// longestPanel returns how far from z one Gauss-Legendre rule reaches with about ten digits.
func (b bend) longestPanel(z float64) float64 {
	const narrowest = 1e-10
	switch ahead := b.at - z; {
	case b.width > 0:
		return max(1.2*b.width, narrowest, 2*ahead/3, -2*ahead)
	case ahead > 1e-15*math.Abs(z):
		return ahead
	}
	return math.Inf(1)
}

var legendreNodes, legendreWeights = func() (nodes, weights [10]float64) {
	quad.Legendre{}.FixedLocations(nodes[:], weights[:], 0, 1)
	return nodes, weights
}()

// overNormal visits points with weights, so that the weighted sum of a function is its mean
// over a standard normal variable. The panels of the rule shrink towards the function's bends.
func overNormal(bends []bend, visit func(z, weight float64)) {
	const reach, widest = 8, 3.0
	for start := -float64(reach); start < reach; {
		length := min(widest, reach-start)
		for _, b := range bends {
			length = min(length, b.longestPanel(start))
		}
		for k, node := range legendreNodes {
			z := start + length*node
			visit(z, length*legendreWeights[k]*normalDensity(z))
		}
		start += length
	}
}

// studentVariances returns the law of c = (ν − 2)/χ²_ν, with chances for counts. A Gaussian of
// the variance c is Student's variable with ν > 2 degrees of freedom and the variance 1.
// For ν = 0 it returns the Gaussian's own c = 1.
func studentVariances(nu float64) (law covariance.Spectrum) {
	if nu == 0 {
		return covariance.Spectrum{{Value: 1, Count: 1}}
	}
	// This is the trapezoid rule in y = log(χ²/ν), whose error falls exponentially.
	const leastLogDensity = -70
	nu = min(nu, 1e20) // beyond which c is 1 to rounding
	logDensity := func(y float64) float64 { return nu / 2 * (y - math.Expm1(y)) }
	y, step := 0.0, 0.5/math.Sqrt(nu)
	for logDensity(y-step) > leastLogDensity {
		y -= step
	}
	for ; logDensity(y) > leastLogDensity; y += step {
		law = append(law, covariance.Line{Value: (nu - 2) / nu * math.Exp(-y), Count: math.Exp(logDensity(y))})
	}
	total := law.Sum(one)
	for k := range law {
		law[k].Count /= total
	}
	return law
}

// coarse returns a short spectrum on which smooth functions have the same sums, to about six digits.
// Each run of lines that are alike in value and in signal becomes two lines.
func coarse(sp covariance.Spectrum) (short covariance.Spectrum) {
	near := func(a, b float64) bool { return math.Abs(a-b) <= 0.05*a }
	alike := func(a, b covariance.Line) bool {
		return a.Count > 0 && b.Count > 0 && near(a.Value, b.Value) && near(a.Signal*b.Count, b.Signal*a.Count)
	}
	for len(sp) > 0 {
		end := 1
		for end < len(sp) && alike(sp[0], sp[end]) {
			end++
		}
		if end <= 2 {
			short = append(short, sp[:end]...)
		} else {
			short = append(short, twoLines(sp[:end])...)
		}
		sp = sp[end:]
	}
	return short
}

// twoLines keeps the count, mean and variance of some eigenvalues, and the sum and mean of their signal.
func twoLines(run covariance.Spectrum) covariance.Spectrum {
	count, signal, first := run.Sum(one), run.Signal(one), run[0].Value
	mean := first + run.Sum(func(t float64) float64 { return t - first })/count
	deviation := math.Sqrt(run.Sum(func(t float64) float64 { return square(t - mean) }) / count)
	if deviation == 0 {
		return covariance.Spectrum{{Value: mean, Count: count, Signal: signal}}
	}
	tilt := run.Signal(func(t float64) float64 { return t - mean }) / deviation
	return covariance.Spectrum{
		{Value: mean + deviation, Count: count / 2, Signal: (signal + tilt) / 2},
		{Value: mean - deviation, Count: count / 2, Signal: (signal - tilt) / 2},
	}
}
