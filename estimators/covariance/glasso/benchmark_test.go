package glasso

import (
	"testing"

	"github.com/ridgeless/ridgeless/internal/test/testbackend"
)

// BenchmarkFit has the largest cells of the presets. Some take a minute: name the one you want.
func BenchmarkFit(b *testing.B) {
	for _, c := range []struct {
		name       string
		n, d       int
		rho        float64
		variance   func(int) float64
		alpha, tol float64
	}{
		{"dense-1000", 500, 1000, 0, strongWeak(1000, 100, 1), 0.25, 0.01},
		{"chain-4000", 2000, 4000, 0.5, unit, 0.1, 0.01},
		{"chain-8000", 2000, 8000, 0.5, unit, 0.1, 0},
		{"chain-20000", 2000, 20000, 0.5, unit, 0.1, 0},
		{"exponential-0.1", 2000, 8000, 0, exponential(8000), 0.1, 0},
		{"exponential-0.25", 2000, 8000, 0, exponential(8000), 0.25, 0},
		{"weak-100", 3000, 6000, 0, strongWeak(6000, 1, 0.01), 0.25, 0},
		{"strong-5", 3000, 6000, 0, strongWeak(6000, 5, 1), 0.25, 0},
		{"strong-10", 3000, 6000, 0, strongWeak(6000, 10, 1), 0.25, 0},
		{"strong-20", 3000, 6000, 0, strongWeak(6000, 20, 1), 0.25, 0},
		{"strong-100", 3000, 6000, 0, strongWeak(6000, 100, 1), 0.25, 0},
	} {
		b.Run(c.name, func(b *testing.B) {
			device, x := testbackend.Get(b), draw(1, c.n, c.d, c.rho, c.variance)
			for b.Loop() {
				p, err := fit(device, 0, x, Options{Alpha: c.alpha, Tol: c.tol})
				if err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(float64(p.Edges()), "edges")
				b.ReportMetric(p.Breach, "breach")
			}
		})
	}
}
