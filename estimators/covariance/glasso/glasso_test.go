package glasso

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

func TestMain(m *testing.M) { check.Main(m) }

func fit(b backend.Backend, threads int, x mat.Matrix, options Options) (p *Precision, err error) {
	err = backend.Run(context.Background(), b, threads, func(s *backend.Scope) error {
		p, err = Fit(s, s.FromGonum(x), options)
		return err
	})
	return p, err
}

// draw returns rows of an AR(1) process, with column j scaled to variance(j).
func draw(seed uint64, n, d int, rho float64, variance func(j int) float64) *mat.Dense {
	random, x := rand.New(rand.NewPCG(seed, 1)), mat.NewDense(n, d, nil)
	for i := range n {
		z := random.NormFloat64()
		for j := range d {
			z = rho*z + math.Sqrt(1-rho*rho)*random.NormFloat64()
			x.Set(i, j, z*math.Sqrt(variance(j)))
		}
	}
	return x
}

func unit(int) float64 { return 1 }

func strongWeak(d int, strong, weak float64) func(int) float64 {
	return func(j int) float64 { return []float64{strong, weak}[2*j/d] }
}

func exponential(d int) func(int) float64 {
	return func(j int) float64 { return -math.Log1p(-float64(j+1) / float64(d+1)) }
}

func (p *Precision) dense() *mat.Dense {
	theta := mat.NewDense(p.Dim, p.Dim, nil)
	for j := range p.Dim {
		for k := p.Start[j]; k < p.Start[j+1]; k++ {
			theta.Set(int(p.Index[k]), j, p.Value[k])
		}
	}
	return theta
}

// checkOptimal measures the breach again with gonum, and compares it with the one reported.
func checkOptimal(t rapid.TB, x *mat.Dense, p *Precision, options Options) {
	t.Helper()
	for j := range p.Dim {
		if !slices.IsSorted(p.Index[p.Start[j]:p.Start[j+1]]) {
			t.Fatalf("column %d is not sorted", j)
		}
	}
	theta := p.dense()
	if !mat.Equal(theta, theta.T()) {
		t.Fatal("the result is not symmetric")
	}
	var cholesky mat.Cholesky
	if !cholesky.Factorize(mat.NewSymDense(p.Dim, theta.RawMatrix().Data)) {
		t.Fatal("the result is not positive definite")
	}
	var w, covariance mat.SymDense
	if err := cholesky.InverseTo(&w); err != nil {
		t.Fatal(err)
	}
	covariance.SymOuterK(1/float64(x.RawMatrix().Rows), x.T())
	breach := 0.0
	for j := range p.Dim {
		for i := range j + 1 {
			gap := (w.At(i, j) - covariance.At(i, j)) / options.Alpha
			switch value := theta.At(i, j); {
			case i == j:
				breach = max(breach, math.Abs(gap))
			case value == 0:
				breach = max(breach, math.Abs(gap)-1)
			default:
				breach = max(breach, math.Abs(gap-math.Copysign(1, value)))
			}
		}
	}
	bounds := options.Float32 && breach <= p.Breach && p.Breach < options.Tol
	if !(breach < options.Tol && (bounds || math.Abs(breach-p.Breach) < options.Tol/100)) {
		t.Fatalf("the breach is %g, reported as %g, with tolerance %g", breach, p.Breach, options.Tol)
	}
}

// solveDual runs the dual method on all of x, whatever Fit would choose. The
// columns after the hubs are taken for leaves.
func solveDual(b backend.Backend, x *mat.Dense, hubs int, options Options) (*Precision, error) {
	return solveBy(b, x, options, func(c *component) (solution, error) {
		return newDual(c, c.s, c.covariance(c.s), c.members, hubs).run()
	})
}

// solveBy takes all of x for one component.
func solveBy(b backend.Backend, x *mat.Dense, options Options, method func(*component) (solution, error)) (p *Precision, err error) {
	err = backend.Run(context.Background(), b, 0, func(s *backend.Scope) error {
		samples := s.FromGonum(x)
		c := &component{Options: options, s: s, source: sampleMoments{samples}}
		c.Progress = func(float64) {}
		if c.variance, err = variances(s, samples); err != nil {
			return err
		}
		for j := range c.variance {
			c.members = append(c.members, j)
		}
		result, err := method(c)
		p = newPrecision(result.columns, result.breach)
		return err
	})
	return p, err
}

func TestGolden(t *testing.T) {
	content, err := os.ReadFile("testdata/glasso.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct {
		Name         string
		Alpha        float64
		X, Precision [][]float64
	}
	if err := json.Unmarshal(content, &cases); err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			b, x, options := check.Backend(t), check.Rows(c.X...), Options{Alpha: c.Alpha, Tol: 1e-8}
			chosen, err := fit(b, 0, x, options)
			if err != nil {
				t.Fatal(err)
			}
			dual, err := solveDual(b, x, len(c.Precision), options)
			if err != nil {
				t.Fatal(err)
			}
			for _, p := range []*Precision{chosen, dual} {
				check.Near(t, "Θ", p.dense(), check.Rows(c.Precision...), 1e-6)
				checkOptimal(t, x, p, options)
			}
		})
	}
}

func TestSingularCovarianceAtAnyScale(t *testing.T) {
	for _, scale := range []float64{1, 1e10, 1e-10, 1e130, 1e-130} {
		root := math.Sqrt(scale)
		p, err := fit(check.Backend(t), 0, mat.NewDense(1, 2, []float64{root, root}), Options{Alpha: 0.1 * scale, Tol: 1e-10})
		if err != nil {
			t.Fatal(err)
		}
		want := mat.NewDense(2, 2, []float64{1, -0.9, -0.9, 1})
		want.Scale(1/0.19/scale, want)
		check.Near(t, "Θ", p.dense(), want, 1e-9)
	}
}

func TestEveryRouteIsOptimal(t *testing.T) {
	duplicated := draw(1, 30, 80, 0, unit)
	for j := range 40 {
		duplicated.SetCol(j+40, mat.Col(nil, j, duplicated))
	}
	for _, c := range []struct {
		name  string
		x     *mat.Dense
		alpha float64
	}{
		{"chain", draw(1, 1000, 300, 0.5, unit), 0.12},
		{"chain whose inverse outgrows the kept entries", draw(1, 300, 400, 0.8, unit), 0.3},
		{"tight chain", draw(1, 100, 200, 0.99, unit), 0.1},
		{"hubs with a dense core", draw(1, 500, 500, 0, exponential(500)), 0.2},
		{"dense", draw(1, 60, 120, 0, strongWeak(120, 100, 1)), 0.7},
		{"tight chain on many scales", draw(1, 300, 200, 0.95, func(j int) float64 { return math.Pow(200, math.Sin(float64(j*j))) }), 0.2},
		{"leaves", draw(1, 400, 300, 0, func(j int) float64 { return []float64{0.3, 100, 0.5}[j%3] }), 0.3},
		{"leaves on a tight chain of hubs", leavesOnAChain(), 0.3},
		{"many components", draw(1, 200, 300, 0.3, unit), 0.33},
		{"no edge", draw(1, 50, 20, 0, unit), 5},
		{"duplicated columns", duplicated, 0.05},
		{"one sample", draw(1, 1, 9, 0, unit), 0.1},
		{"one column", draw(1, 9, 1, 0, unit), 0.1},
	} {
		t.Run(c.name, func(t *testing.T) {
			b, options := check.Backend(t), Options{Alpha: c.alpha, Tol: 1e-4}
			p, err := fit(b, 0, c.x, options)
			if err != nil {
				t.Fatal(err)
			}
			checkOptimal(t, c.x, p, options)
			if alone, _ := fit(b, 1, c.x, options); !reflect.DeepEqual(alone, p) {
				t.Error("one thread gives another result")
			}
		})
	}
}

func TestFalseLeavesAreFoundOut(t *testing.T) {
	const d = panelWidth + 10
	x, options := draw(1, 100, d, 0.5, unit), Options{Alpha: 0.2, Tol: 1e-5}
	p, err := solveDual(check.Backend(t), x, panelWidth, options)
	if err != nil {
		t.Fatal(err)
	}
	checkOptimal(t, x, p, options)
}

// The copies of a column lie in different tiles, and are the only edges.
func TestScreeningCrossesTiles(t *testing.T) {
	const d = tileOrder + 30
	x := draw(1, 100, d, 0, unit)
	pairs := [][2]int{{0, d - 1}, {tileOrder - 1, tileOrder}, {d - 3, d - 2}}
	for _, pair := range pairs {
		for i := range 100 {
			x.Set(i, pair[0], math.Copysign(1, x.At(i, pair[0])))
			x.Set(i, pair[1], x.At(i, pair[0]))
		}
	}
	p, err := fit(check.Backend(t), 0, x, Options{Alpha: 0.8, Tol: 1e-9})
	if err != nil || p.Edges() != len(pairs) {
		t.Fatalf("got %v, want %d edges", err, len(pairs))
	}
	for _, pair := range pairs {
		if got, want := p.dense().At(pair[0], pair[1]), -0.2/0.96; math.Abs(got-want) > 1e-8 {
			t.Errorf("entry %v is %g, want %g", pair, got, want)
		}
	}
}

func TestRandomProblemsAreOptimal(t *testing.T) {
	b := check.Backend(t)
	rapid.Check(t, func(t *rapid.T) {
		n, d := rapid.IntRange(2, 60).Draw(t, "n"), rapid.IntRange(1, 70).Draw(t, "d")
		spread := rapid.Float64Range(1, 30).Draw(t, "spread")
		x := draw(rapid.Uint64().Draw(t, "seed"), n, d, rapid.Float64Range(-0.95, 0.95).Draw(t, "rho"), strongWeak(d, spread, 1))
		options := Options{Alpha: rapid.Float64Range(0.1, 2).Draw(t, "alpha"), Tol: DefaultTol}
		p, err := fit(b, 0, x, options)
		if err != nil {
			t.Fatal(err)
		}
		checkOptimal(t, x, p, options)
	})
}

func TestEdgesBeginUnderAlphaMax(t *testing.T) {
	x := check.Rows([]float64{1, -3, 1}, []float64{1, -1, 0}) // S_12 = −2
	for alpha, edges := range map[float64]int{100: 0, 2: 0, 1.99: 1} {
		p, err := fit(check.Backend(t), 0, x, Options{Alpha: alpha})
		check.OK(t, err)
		if p.AlphaMax != 2 || p.Edges() != edges {
			t.Errorf("alpha %g gave %d edges, and AlphaMax %g", alpha, p.Edges(), p.AlphaMax)
		}
	}
}

func TestRefusals(t *testing.T) {
	b, good := check.Backend(t), Options{Alpha: 0.1}
	with := func(value float64) *mat.Dense { return mat.NewDense(2, 2, []float64{1, value, 2, 0}) }
	_, err := fit(b, 0, with(0), good)
	if constant, ok := errors.AsType[*ColumnError](err); !ok || constant.Column != 1 || !errors.Is(err, badinput.Err) {
		t.Errorf("a zero column gave %v", err)
	}
	for _, value := range []float64{math.NaN(), math.Inf(-1), 1e200, 1e-200} {
		if _, err := fit(b, 0, with(value), good); !errors.Is(err, badinput.Err) {
			t.Errorf("an entry %g gave %v", value, err)
		}
	}
	for _, options := range []Options{{}, {Alpha: -1}, {Alpha: math.NaN()}, {Alpha: math.Inf(1)}, {Alpha: 1, Tol: -1}, {Alpha: 1, Tol: 1}} {
		if _, err := fit(b, 0, with(1), options); !errors.Is(err, badinput.Err) {
			t.Errorf("%+v gave %v", options, err)
		}
	}
}

func TestEachRouteIsRefusedWhatItNeeds(t *testing.T) {
	for name, c := range map[string]struct {
		x        *mat.Dense
		matrices int64
	}{"sparse": {draw(1, 2000, 100, 0.5, unit), 1}, "dense": {draw(1, 50, 100, 0, strongWeak(100, 100, 100)), 7}} {
		need := c.matrices * 8 * 100 * 100
		_, err := fit(check.Backend(t), 0, c.x, Options{Alpha: 0.2, Memory: need - 1})
		if short, ok := errors.AsType[*backend.OutOfMemoryError](err); !ok || short.Need != need {
			t.Errorf("%s: got %v, want a need of %d bytes", name, err, need)
		}
		if _, err := fit(check.Backend(t), 0, c.x, Options{Alpha: 0.2, Memory: need * 3 / 2}); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAHugeComponentIsRefusedAtOnce(t *testing.T) {
	tiles := 0
	options := Options{Alpha: 0.1, Memory: 1 << 20, Progress: func(float64) { tiles++ }}
	_, err := fit(check.Backend(t), 0, draw(1, 2, 20*tileOrder, 0, unit), options)
	if _, ok := errors.AsType[*backend.OutOfMemoryError](err); !ok || tiles != 1 {
		t.Errorf("got %v after %d tiles", err, tiles)
	}
}

func TestUnreachableToleranceIsAnError(t *testing.T) {
	b, x, options := check.Backend(t), draw(1, 10, 20, 0.5, unit), Options{Alpha: 0.1, Tol: 1e-20}
	if _, err := fit(b, 0, x, options); !errors.Is(err, ErrNoConvergence) {
		t.Errorf("descent gave %v", err)
	}
	if _, err := solveDual(b, x, 20, options); !errors.Is(err, ErrNoConvergence) {
		t.Errorf("the dual method gave %v", err)
	}
}

// cancelling cancels its context after some calls of Err, which descent makes for each column.
type cancelling struct {
	backend.Stream
	calls  int
	cancel func()
}

func (c *cancelling) Err() error {
	if c.calls--; c.calls == 0 {
		c.cancel()
	}
	return c.Stream.Err()
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s := backend.NewScope(&cancelling{check.Backend(t).Start(ctx, 0), 50, cancel})
	defer s.Close()
	defer s.Release()
	if _, err := Fit(s, s.FromGonum(draw(1, 500, 100, 0.5, unit)), Options{Alpha: 0.2}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
