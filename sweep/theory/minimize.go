package theory

import (
	"math"

	"github.com/ridgeless/ridgeless/internal/operator/covariance"
)

// Risks gives the risk at each of some penalties. A device computes many as fast as one.
type Risks func(penalties []float64) []float64

// Each returns the Risks that asks risk about one penalty at a time.
func Each(risk func(penalty float64) float64) Risks {
	return func(penalties []float64) []float64 {
		values := make([]float64, len(penalties))
		for k, penalty := range penalties {
			values[k] = risk(penalty)
		}
		return values
	}
}

// A Point is a penalty with its risk.
type Point struct{ Penalty, Risk float64 }

// lower returns other if its risk is the lower by more than rounding, and otherwise p.
func (p Point) lower(other Point) Point {
	if other.Risk < p.Risk-1e-13*math.Abs(other.Risk) {
		return other
	}
	return p
}

// gridRatio is the widest step of a grid: four points a decade.
var gridRatio = math.Pow(10, 0.25)

// Minimize returns the point at which a smooth risk is least. It takes the best of the
// grid, which has at least four points a decade and may hold 0 and +Inf, and closes in
// on the minimum beside it. It calls risks twice at most.
func Minimize(grid []float64, risks Risks) Point {
	best := Point{grid[0], math.Inf(1)}
	for k, risk := range risks(grid) {
		best = best.lower(Point{grid[k], risk})
	}
	if best.Penalty == 0 || math.IsInf(best.Penalty, 1) {
		return best
	}
	return closeIn(best, interpolant(best.Penalty, risks))
}

// interpolant returns the polynomial in log penalty that meets a risk at the Chebyshev points
// within a step of the grid from center. The poles of ridge lie π from the real axis of
// that logarithm, so each point gains a digit, and the polynomial is the risk to rounding.
func interpolant(center float64, risks Risks) func(penalty float64) float64 {
	const count = 21
	nodes, penalties := make([]float64, count), make([]float64, count)
	for k := range nodes {
		nodes[k] = math.Cos(math.Pi * float64(k) / (count - 1))
		penalties[k] = center * math.Pow(gridRatio, nodes[k])
	}
	values := risks(penalties)
	return func(penalty float64) float64 { // by the barycentric formula
		x := math.Log(penalty/center) / math.Log(gridRatio)
		var sum, total float64
		for k, node := range nodes {
			if x == node {
				return values[k]
			}
			weight := float64(1-2*(k%2)) / (x - node)
			if k == 0 || k == count-1 {
				weight /= 2
			}
			sum += weight * values[k]
			total += weight
		}
		return sum / total
	}
}

// closeIn returns the minimum within a step of the grid from best. A search that ran until
// the values tie would end where rounding sent it. This one stops short and fits a
// parabola, so that backends agree on the result.
func closeIn(best Point, risk func(penalty float64) float64) Point {
	const halvings = 10
	at := func(penalty float64) Point { return Point{penalty, risk(penalty)} }
	ratio := gridRatio
	for range halvings {
		ratio = math.Sqrt(ratio)
		best = best.lower(at(best.Penalty / ratio)).lower(at(best.Penalty * ratio))
	}
	below, above := risk(best.Penalty/ratio)-best.Risk, risk(best.Penalty*ratio)-best.Risk
	if below > 0 && above > 0 && below+above > 1e-12*math.Abs(best.Risk) {
		return at(best.Penalty * math.Pow(ratio, (below-above)/(2*(below+above))))
	}
	return best
}

// penalties returns a grid of λ that spans a spectrum, for [Minimize].
func penalties(sp covariance.Spectrum, n int) []float64 {
	const margin = 1e4
	low, high := math.Inf(1), sp.Sum(itself)/float64(n)
	for _, line := range sp {
		low, high = min(low, line.Value), max(high, line.Value)
	}
	return append([]float64{0, math.Inf(1)}, GridBetween(max(low, 1e-100*high)/margin, high*margin)...)
}

// GridBetween returns a grid for [Minimize] that rises from low, and stays below high.
func GridBetween(low, high float64) (grid []float64) {
	for point := low; point < high; point *= gridRatio {
		grid = append(grid, point)
	}
	return grid
}
