package glasso

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/test/check"
)

// The second tile holds small copies of the first column, whose covariance with it is their scale.
func TestSkipAlphaMaxMissesNoEdge(t *testing.T) {
	const n, d, alpha = 64, tileOrder + 1, 0.1
	x := draw(1, n, d, 0, func(int) float64 { return 1e-4 })
	for scale, edges := range map[float64]int{0.9 * alpha: 0, 1.0005 * alpha: 1} {
		for i := range n {
			x.Set(i, 0, math.Copysign(1, x.At(i, 0)))
			x.Set(i, d-1, scale*x.At(i, 0))
		}
		p, err := fit(check.Backend(t), 0, x, Options{Alpha: alpha, SkipAlphaMax: true})
		check.OK(t, err)
		if skipped := p.AlphaMax < scale/2; p.Edges() != edges || skipped != (edges == 0) {
			t.Errorf("a covariance of %g gave %d edges, and AlphaMax %g", scale, p.Edges(), p.AlphaMax)
		}
	}
}

// The first tile is one crowded component. The last two columns are 0 wherever the others are not.
func TestSkipAlphaMaxKeepsTheComponents(t *testing.T) {
	const n, d = 8, tileOrder + 2
	s, x := check.Scope(t), draw(1, n, d, 0, unit)
	for j := range d {
		x.Set(0, j, 0)
		x.Set(1, j, 4)
	}
	x.SetCol(d-2, []float64{3, 0, 0, 0, 0, 0, 0, 0})
	x.SetCol(d-1, []float64{3, 0, 0, 0, 0, 0, 0, 0})
	samples := s.FromGonum(x)
	variance, err := variances(s, samples)
	check.OK(t, err)
	screened, err := screen(s, sampleMoments{samples}, variance, Options{Alpha: 0.5, SkipAlphaMax: true, Progress: func(float64) {}})
	check.OK(t, err)
	components := screened.components(s, sampleMoments{samples}, variance)
	if len(components) != 2 || components[0].known != nil || !slices.Equal(components[1].members, []int{d - 2, d - 1}) {
		t.Errorf("got %d components", len(components))
	}
}

// The first tile is too small to have an edge, and float32 could not hold the others' squares.
// The last two columns are equal and have two values, which rounds their product most.
func TestFloat32KeepsTheTolerance(t *testing.T) {
	const n, d, scale = 520, 2*tileOrder + 50, 1e60
	x := draw(1, n, d, 0.5, func(j int) float64 { return []float64{1e-4 * scale, scale}[min(j/tileOrder, 1)] })
	for i := range n {
		twoValued := math.Copysign(1.1*math.Sqrt(scale), x.At(i, d-1))
		x.Set(i, d-1, twoValued)
		x.Set(i, d-2, twoValued)
	}
	for _, tol := range []float64{DefaultTol, 1e-8} {
		options := Options{Alpha: 0.2 * scale, Tol: tol, SkipAlphaMax: true, Float32: true}
		p, err := fit(check.Backend(t), 0, x, options)
		check.OK(t, err)
		linked := &Precision{Dim: d - tileOrder, Start: p.Start[tileOrder:], Index: p.Index, Value: p.Value, Breach: p.Breach}
		for k := range p.Index {
			p.Index[k] -= tileOrder
		}
		checkOptimal(t, mat.DenseCopyOf(x.Slice(0, n, tileOrder, d)), linked, options)
	}
}
