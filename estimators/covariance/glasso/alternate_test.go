package glasso

import (
	"errors"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/ridgeless/ridgeless/internal/test/check"
)

func alternateAt(hubs int) func(*component) (solution, error) {
	return func(c *component) (solution, error) { return c.alternate(c.covariance(c.s), c.members, hubs) }
}

// leavesOnAChain has small columns that the large ones, which are nearly alike, explain well.
func leavesOnAChain() *mat.Dense {
	return draw(1, 100, 200, 0.95, func(j int) float64 { return []float64{100, 0.1}[j%2] })
}

func TestAlternationIsOptimal(t *testing.T) {
	const hubs, d = panelWidth + 22, 260
	x, options := draw(1, 300, d, 0, func(j int) float64 { return []float64{50, 0.7}[j/hubs] }), Options{Alpha: 0.6, Tol: 1e-8}
	p, err := solveBy(check.Backend(t), x, options, alternateAt(hubs))
	check.OK(t, err)
	checkOptimal(t, x, p, options)
	if links := p.Start[d] - p.Start[hubs] - (d - hubs); links < d {
		t.Errorf("the leaves have only %d edges", links)
	}
}

func TestAlternationIsOptimalOrGivesWay(t *testing.T) {
	b := check.Backend(t)
	rapid.Check(t, func(t *rapid.T) {
		n, hubs := rapid.IntRange(5, 100).Draw(t, "n"), rapid.IntRange(1, 15).Draw(t, "hubs")
		variances := strongWeak(2*hubs, 30, rapid.Float64Range(0.05, 1).Draw(t, "weak"))
		x := draw(rapid.Uint64().Draw(t, "seed"), n, 2*hubs, rapid.Float64Range(-0.9, 0.9).Draw(t, "rho"), variances)
		options := Options{Alpha: rapid.Float64Range(0.2, 1).Draw(t, "alpha"), Tol: DefaultTol}
		p, err := solveBy(b, x, options, alternateAt(hubs))
		if errors.Is(err, ErrNoConvergence) || errors.Is(err, errFalseLeaves) {
			return
		}
		if err != nil {
			t.Fatal(err)
		}
		checkOptimal(t, x, p, options)
	})
}

func TestAlternationFindsFalseLeavesOut(t *testing.T) {
	x := draw(1, 200, 20, 0, strongWeak(20, 30, 1))
	x.SetCol(19, mat.Col(nil, 18, x))
	if _, err := solveBy(check.Backend(t), x, Options{Alpha: 0.5, Tol: DefaultTol}, alternateAt(10)); !errors.Is(err, errFalseLeaves) {
		t.Errorf("got %v", err)
	}
}
