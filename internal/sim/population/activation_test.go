package population

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/ridgeless/ridgeless/internal/test/check"
)

// Two features see only the point's projection on their plane, whose radius has the
// density (d − 2)·r·(1 − r²)^(d/2 − 2) on the unit disc.
func TestMomentsOfTanh(t *testing.T) {
	for _, d := range []float64{4, 7, 60, 666} {
		mean := func(f func(first, second float64) float64) float64 {
			return quad.Fixed(func(a float64) float64 {
				r := math.Sin(a)
				ring := quad.Fixed(func(b float64) float64 { return f(r*math.Cos(b), r*math.Sin(b)) }, 0, 2*math.Pi, 400, nil, 0)
				return ring / (2 * math.Pi) * (d - 2) * r * math.Pow(math.Cos(a), d-3)
			}, 0, min(math.Pi/2, 10/math.Sqrt(d)), 100, nil, 0)
		}
		z := func(t float64) float64 { return math.Tanh(math.Sqrt(d) * t) }
		s, sigma := check.Scope(t), tanh(int(d))
		check.Number(t, "slope", sigma.Slope, mean(func(a, _ float64) float64 { return z(a) * a }), 1e-11)
		check.Number(t, "energy", sigma.Energy, mean(func(a, _ float64) float64 { return z(a) * z(a) }), 1e-11)
		for _, u := range []float64{-0.99, 0.1, 0.6} {
			kernel := s.Full(1, 1, u)
			sigma.kernel(s, kernel)
			want := mean(func(a, b float64) float64 { return z(a) * z(u*a+math.Sqrt(1-u*u)*b) })
			check.Number(t, fmt.Sprint("kernel at d = ", d, " and u = ", u), s.Values(kernel)[0], want, 1e-11)
		}
	}
}
