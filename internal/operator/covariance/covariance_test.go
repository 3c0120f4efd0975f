package covariance_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/estimators/covariance/glasso"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/internal/test/testbackend"
)

func TestMain(m *testing.M) { check.Main(m) }

type parameters = map[string]float64

func spec(kind string, values parameters) covariance.Spec {
	return covariance.Spec{Kind: kind, Parameters: values}
}

// A member is a spec beside its definition, written out.
type member struct {
	covariance.Spec
	want *mat.Dense
}

func members(d int) []member {
	diagonal := func(entry func(i float64) float64) *mat.Dense { // i counts from 1
		m := mat.NewDense(d, d, nil)
		for j := range d {
			m.Set(j, j, entry(float64(j+1)))
		}
		return m
	}
	stepped := func(count int, first, rest float64) *mat.Dense {
		return diagonal(func(i float64) float64 { return map[bool]float64{true: first, false: rest}[int(i) <= count] })
	}
	twoQuantiles := stepped((d+1)/2, 2, 5)
	if d == 1 {
		twoQuantiles = stepped(1, 3.5, 0) // their mean
	}
	root, zigzag := check.Conditioned(1, d, d, 4), func(i float64) float64 { return float64(1 + int(i)%3) }
	return []member{
		{covariance.Spec{}, check.AR1(d, 0)},
		{spec("ar1", parameters{"rho": 0.5}), check.AR1(d, 0.5)},
		{spec("ar1", parameters{"rho": -0.8}), check.AR1(d, -0.8)},
		{spec("ar1", parameters{"rho": 0.01}), check.AR1(d, 0.01)},
		{spec("exponential", nil), diagonal(func(i float64) float64 { return -math.Log(1 - i/float64(d+1)) })},
		{spec("strong-weak", parameters{"strong": 3, "weak": 0.1, "fraction": 0.25}), stepped(d/4, 3, 0.1)},
		{spec("spiked", parameters{"spikes": 1, "strength": 0.2}), stepped(1, 0.2, 1)},
		{spec("power-law", parameters{"exponent": 1}), diagonal(func(i float64) float64 { return 1 / i })},
		{spec("power-law", parameters{"exponent": 1, "log_exponent": -2}), diagonal(func(i float64) float64 { return math.Pow(math.Log(i+1), 2) / i })},
		{covariance.Spec{Kind: "quantiles", File: &covariance.File{Values: check.Column(2, 5)}}, twoQuantiles},
		{covariance.Given(check.Entries(1, d, func(_, j int) float64 { return zigzag(float64(j + 1)) })), diagonal(zigzag)},
		{covariance.Given(check.Mul(root, root.T())), check.Mul(root, root.T())},
	}
}

func (m member) build(t testbackend.T, s *backend.Scope) covariance.Matrix {
	t.Helper()
	a, err := m.Covariance(s, m.want.RawMatrix().Rows)
	check.OK(t, err)
	return a
}

func dense(s *backend.Scope, src gram.Source) *mat.Dense { return s.ToGonum(gram.Collect(s, src)) }

// actsAs checks every way to apply a matrix, in panels of the given width.
func actsAs(t testbackend.T, s *backend.Scope, a covariance.Matrix, want *mat.Dense, width int) {
	t.Helper()
	const tol = 1e-11
	d := want.RawMatrix().Rows
	identity := gram.Narrow(gram.Resident(s.Identity(d)), width)
	check.Near(t, "Times", dense(s, a.Times(s, identity)), want, tol)
	root := dense(s, a.Root(s, identity))
	check.Near(t, "R·Rᵀ", check.Mul(root, root.T()), want, tol)
	check.Near(t, "Sample", dense(s, a.Sample(s, identity)), root.T(), tol)
	if a != covariance.Identity && a.Order() != d {
		t.Errorf("the order is %d, want %d", a.Order(), d)
	}
}

func TestPowersOfEveryKind(t *testing.T) {
	for _, shape := range [][2]int{{1, 1}, {2, 1}, {19, 4}} {
		for _, m := range members(shape[0]) {
			t.Run(fmt.Sprint(m.Spec, shape), func(t *testing.T) {
				s := check.Scope(t)
				a := m.build(t, s)
				for _, power := range []float64{1, -1, 2, -2, 0.5, -1.5} {
					actsAs(t, s, a.Power(power), check.Power(m.want, power), shape[1])
				}
			})
		}
	}
}

func TestAR1AcrossPanelsFarFromTheEdges(t *testing.T) {
	const d = 400
	for _, rho := range []float64{0.3, -0.6} {
		s, z := check.Scope(t), check.Gaussian(1, 2, d)
		a, drawn := member{spec("ar1", parameters{"rho": rho}), check.AR1(d, rho)}.build(t, s), mat.DenseCopyOf(z)
		for j := 1; j < d; j++ {
			drawn.SetCol(j, mat.Col(nil, 0, check.Add(check.Scale(math.Sqrt(1-rho*rho), z.ColView(j)), rho, drawn.ColView(j-1))))
		}
		for _, width := range []int{1, 7, 64, 399} {
			src := gram.Narrow(gram.Resident(s.FromGonum(z)), width)
			check.Near(t, "the recurrence", dense(s, a.Sample(s, src)), drawn, 1e-15)
			check.Near(t, "the product", dense(s, a.Times(s, src)), check.Mul(z, check.AR1(d, rho)), 1e-14)
			check.Near(t, "the inverse", check.Mul(dense(s, a.Inverse().Times(s, src)), check.AR1(d, rho)), z, 1e-14)
			if half := a.Power(0.5); width > 7 {
				check.Near(t, "two roots", dense(s, half.Times(s, half.Times(s, src))), check.Mul(z, check.AR1(d, rho)), 1e-13)
			}
		}
	}
}

func TestRootsOfANearlySingularAR1(t *testing.T) {
	const d = 70
	for _, rho := range []float64{0.9999, -0.9999999} {
		s, want := check.Scope(t), check.AR1(d, rho)
		half := member{spec("ar1", parameters{"rho": rho}), want}.build(t, s).Power(0.5)
		identity := gram.Narrow(gram.Resident(s.Identity(d)), 16)
		check.Near(t, "two roots", dense(s, half.Times(s, half.Times(s, identity))), want, 1e-12)
	}
}

func TestGramsOfAnyPair(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, d := check.Scope(t), rapid.IntRange(1, 30).Draw(t, "d")
		all, x := members(d), check.Gaussian(1, 4, d)
		first, second := all[rapid.IntRange(0, len(all)-1).Draw(t, "Σ")], all[rapid.IntRange(0, len(all)-1).Draw(t, "Φ")]
		sigma, phi := first.build(t, s), second.build(t, s)
		chains := []covariance.Chain{covariance.Product(sigma.Inverse()), {}, covariance.Product(phi, sigma, phi), covariance.Product(sigma, sigma.Inverse(), phi)}
		want := []*mat.Dense{check.Power(first.want, -1), check.AR1(d, 0), check.Mul(second.want, first.want, second.want), second.want}
		for k, got := range covariance.Grams(s, gram.Narrow(gram.Resident(s.FromGonum(x)), rapid.IntRange(1, d).Draw(t, "width")), chains...) {
			check.Near(t, fmt.Sprint("Gram matrix ", k), s.ToGonum(got), check.Mul(x, want[k], x.T()), 1e-12)
		}
		if chains[3] != covariance.Product(phi) {
			t.Errorf("Σ·Σ⁻¹·Φ is not known to be Φ")
		}
	})
}

func TestEigenpairs(t *testing.T) {
	for _, d := range []int{1, 2, 17} {
		for _, m := range members(d) {
			t.Run(fmt.Sprint(m.Spec, d), func(t *testing.T) {
				s, values := check.Scope(t), check.Eigenvalues(m.want)
				a, vectors := m.build(t, s), mat.NewDense(d, d, nil)
				for rank := range d {
					value, vector := a.Eigenpair(d, rank)
					check.Number(t, "an eigenvalue", value, values[rank], 1e-12)
					vectors.SetRow(rank, dense(s, vector).RawRowView(0))
				}
				check.Near(t, "V·Vᵀ", check.Mul(vectors, vectors.T()), check.AR1(d, 0), 1e-13)
				check.Near(t, "Vᵀ·Λ·V", check.Mul(vectors.T(), mat.NewDiagDense(d, values), vectors), m.want, 1e-13)

				theta := check.Gaussian(1, d, 1)
				check.Number(t, "θᵀ·Σ²·θ", a.Along(s, theta.RawMatrix().Data).Signal(square), check.Mul(theta.T(), m.want, m.want, theta).At(0, 0), 1e-12)
				if d > 5 {
					phi, err := spec("eigen", parameters{"first": 2, "last": 5}).Prior(s, d, a)
					check.OK(t, err)
					some := vectors.Slice(1, 5, 0, d)
					actsAs(t, s, phi, check.Mul(some.T(), some), 5)
					hasSpectra(t, s, covariance.Pair{D: d, Sigma: a, Phi: phi}, m.want, check.Mul(some.T(), some))
					if !phi.Singular() || a.Singular() {
						t.Errorf("the projector is singular: %v; the covariance: %v", phi.Singular(), a.Singular())
					}
				}
			})
		}
	}
}

func square(t float64) float64 { return t * t }

func hasSpectra(t *testing.T, s *backend.Scope, pair covariance.Pair, sigma, phi *mat.Dense) {
	t.Helper()
	product := check.Mul(sigma, phi)
	check.Number(t, "tr ΣΦ", pair.Trace(s), mat.Trace(product), 1e-12)
	ofSigma, ofProduct, err := pair.Spectra(s)
	check.OK(t, err)
	check.Number(t, "tr Σ²", ofSigma.Sum(square), mat.Trace(check.Mul(sigma, sigma)), 1e-12)
	check.Number(t, "tr ΦΣ²", ofSigma.Signal(square), mat.Trace(check.Mul(sigma, product)), 1e-12)
	check.Number(t, "tr (ΣΦ)²", ofProduct.Sum(square), mat.Trace(check.Mul(product, product)), 1e-12)
}

func TestSpectraOfEveryPair(t *testing.T) {
	const d = 13
	for _, first := range members(d) {
		t.Run(first.String(), func(t *testing.T) {
			s := check.Scope(t)
			sigma := first.build(t, s)
			for _, second := range append(members(d), member{spec("inverse", nil), check.Power(first.want, -1)}, member{spec("power", parameters{"exponent": 0.5}), check.Power(first.want, 0.5)}) {
				phi, err := second.Prior(s, d, sigma)
				check.OK(t, err)
				hasSpectra(t, s, covariance.Pair{D: d, Sigma: sigma, Phi: phi}, first.want, second.want)
			}
		})
	}
}

func TestLongSpectra(t *testing.T) {
	s := check.Scope(t)
	at := func(d int, kind string, values parameters) covariance.Matrix {
		a, err := spec(kind, values).Covariance(s, d)
		check.OK(t, err)
		return a
	}
	const d, far = 200_000, 1_000_000_000
	freedom := func(t float64) float64 { return t / (t + 1e-3) }
	terms := [2][]float64{}
	for i := 1.0; i <= d; i++ {
		terms[0], terms[1] = append(terms[0], freedom(-math.Log1p(-i/(d+1)))), append(terms[1], freedom(1/i))
	}
	check.Number(t, "exponential", at(d, "exponential", nil).Spectrum(d).Sum(freedom), floats.SumCompensated(terms[0]), 1e-12)
	check.Number(t, "power-law", at(d, "power-law", parameters{"exponent": 1}).Spectrum(d).Sum(freedom), floats.SumCompensated(terms[1]), 1e-12)

	// tr Σ² = d·(1 + ρ²)/(1 − ρ²) − 2ρ²/(1 − ρ²)², but for a term in ρ^2d.
	chain := at(far, "ar1", parameters{"rho": 0.5})
	check.Number(t, "ar1", chain.Spectrum(far).Sum(square), far*1.25/0.75-0.5/(0.75*0.75), 1e-12)

	for _, phi := range []covariance.Matrix{at(far, "ar1", parameters{"rho": -0.3}), at(far, "exponential", nil)} {
		pair := covariance.Pair{D: far, Sigma: chain, Phi: phi}
		limit, _, err := pair.Spectra(s)
		check.OK(t, err)
		check.Number(t, "the limit of tr ΣΦ", limit.Signal(func(t float64) float64 { return t }), pair.Trace(s), 1e-6)
	}
}

func TestGroups(t *testing.T) {
	pair := covariance.Pair{D: 6, Sigma: covariance.Diagonal([]float64{4, 4, 4, 1, 1, 1}), Phi: covariance.Diagonal([]float64{2, 0, 0, 0, 0, 0}).Inverse()}
	want := []covariance.Group{{First: 0, Count: 1, Sigma: 4, Phi: 0.5}, {First: 1, Count: 2, Sigma: 4}, {First: 3, Count: 3, Sigma: 1}}
	if got := pair.Groups(); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSparsePrecision(t *testing.T) {
	for name, bands := range map[string]map[int]float64{
		"rows that fill a range": {0: 3, 1: -1, 100: 0.4}, "rows far apart": {0: 3, 105: 0.4}, "no edge": {0: 3},
	} {
		t.Run(name, func(t *testing.T) { checkSparsePrecision(t, bands) })
	}
}

// checkSparsePrecision takes the entries of Θ by their distance from the diagonal.
func checkSparsePrecision(t *testing.T, bands map[int]float64) {
	const d = 110 // more than one block of columns
	s, theta, want := check.Scope(t), &glasso.Precision{Dim: d, Start: []int{0}}, mat.NewDense(d, d, nil)
	for j := range d {
		for i := range d {
			if value, ok := bands[max(i-j, j-i)]; ok {
				theta.Index, theta.Value = append(theta.Index, int32(i)), append(theta.Value, value)
				want.Set(i, j, value)
			}
		}
		theta.Start = append(theta.Start, len(theta.Index))
	}
	actsAs(t, s, covariance.FromPrecision(theta).Inverse(), want, 50)
	actsAs(t, s, covariance.FromPrecision(theta), check.Power(want, -1), 50)
}

func TestBadSpecs(t *testing.T) {
	s := check.Scope(t)
	for cause, bad := range map[string]covariance.Spec{
		"not a kind of covariance": spec("inverse", nil),
		"needs rho":                spec("ar1", nil),
		"strictly between":         spec("ar1", parameters{"rho": 1}),
		"must be finite":           spec("ar1", parameters{"rho": math.NaN()}),
		"no parameter rho":         spec("exponential", parameters{"rho": 1}),
		"whole number":             spec("spiked", parameters{"spikes": 0.5, "strength": 1}),
		"between 0 and d":          spec("spiked", parameters{"spikes": 3, "strength": 1}),
		"fraction":                 spec("strong-weak", parameters{"fraction": 2}),
		"outside the range":        spec("power-law", parameters{"exponent": 300}),
		"needs a path":             spec("file", nil),
		"is 3 × 1":                 covariance.Given(check.Column(1, 2, 3)),
		"not finite":               covariance.Given(check.Column(1, math.NaN())),
		"not symmetric":            covariance.Given(check.Rows([]float64{2, 1}, []float64{0, 2})),
		"eigenvalue is -1":         covariance.Given(check.Rows([]float64{1, 2}, []float64{2, 1})),
		"needs its inverse":        covariance.Given(check.Rows([]float64{1, 1}, []float64{1, 1})),
	} {
		_, err := bad.Covariance(s, 2)
		check.Refused(t, err, cause)
	}
	for cause, bad := range map[string]covariance.Spec{"all zeros": covariance.Given(check.Column(0, 0)), "ranks in order": spec("eigen", parameters{"last": 3})} {
		_, err := bad.Prior(s, 2, covariance.Identity)
		check.Refused(t, err, cause)
	}
}

// Stored sweeps key their draws by these.
func TestSpecNamesAreStable(t *testing.T) {
	for want, named := range map[string]covariance.Spec{
		"identity": {},
		"strong-weak strong=1 weak=0.01 fraction=0.5": spec("strong-weak", parameters{"weak": 0.01}),
		"file dc91ce9a50ddc828740aa26743716897":       covariance.Given(check.Column(1, 2)),
	} {
		if got := named.String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
