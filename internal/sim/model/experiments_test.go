package model_test

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/sim/population"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/internal/test/testbackend"
)

// A world is the linear model with r² = 1 and σ² = 1/2, as settings and as matrices.
type world struct {
	settings    string
	sigma, test *mat.Dense // test is nil where it is sigma
	phi         *mat.Dense // nil for the identity
	weights     *mat.Dense // w*, if it is given
	first       int        // the features that a student sees, if it sees the first
	projected   int        // or a projection
	tails       float64
}

const noise = 0.5

func (w world) tested() *mat.Dense {
	if w.test == nil {
		return w.sigma
	}
	return w.test
}

func worlds(t *testing.T, d int) map[string]world {
	weights := check.Gaussian(5, d, 1)
	vector := "prior = { kind = 'vector', path = " + saved(t, "", weights) + " }"
	const ar1, stepped = "covariance = 'ar1:rho=0.6'\n", "covariance = 'strong-weak:strong=3,weak=0.4'\n"
	return map[string]world{
		"given weights":        {settings: ar1 + vector, sigma: check.AR1(d, 0.6), weights: weights},
		"equal correlations":   {settings: "covariance = 'equicorrelated:rho=0.4'\nprior = 'ar1:rho=0.5'", sigma: equicorrelated(d, 0.4), phi: check.AR1(d, 0.5)},
		"negative correlation": {settings: "covariance = 'equicorrelated:rho=-0.02'", sigma: equicorrelated(d, -0.02)},
		"few first features":   {settings: ar1 + "features = { kind = 'first', count = 4 }", sigma: check.AR1(d, 0.6), first: 4},
		"many first features":  {settings: stepped + fmt.Sprintf("features = { kind = 'first', count = %d }", d-1), sigma: strongWeak(d, 3, 0.4), first: d - 1},
		"narrow projection":    {settings: stepped + "features = { kind = 'projection', count = 4 }", sigma: strongWeak(d, 3, 0.4), projected: 4},
		"wide projection":      {settings: ar1 + "features = { kind = 'projection', count = 30 }", sigma: check.AR1(d, 0.6), projected: 30},
		"shift":                {settings: stepped + "test.covariance = 'ar1:rho=-0.5'", sigma: strongWeak(d, 3, 0.4), test: check.AR1(d, -0.5)},
		"shift, hard prior": {
			settings: ar1 + "prior = 'inverse'\ntest.covariance = 'power-law:exponent=1'",
			sigma:    check.AR1(d, 0.6), phi: check.Power(check.AR1(d, 0.6), -1), test: powerLaw(d, 1),
		},
		"all at once": {
			settings: ar1 + vector + "\ndesign = 'student-t'\ntails = 3.5\ntest.covariance = 'equicorrelated:rho=0.3'\nfeatures = { kind = 'first', count = 5 }",
			sigma:    check.AR1(d, 0.6), test: equicorrelated(d, 0.3), weights: weights, first: 5, tails: 3.5,
		},
	}
}

// linearFits are estimators that are linear in y, under their settings.
func linearFits(w world) map[string]fit {
	step := 0.7 / mat.Trace(w.sigma)
	return map[string]fit{
		"estimators = ['min-norm']":                                           ridge(0),
		"estimators = ['zero']":                                               ridge(math.Inf(1)),
		"estimators = ['ridge']\nridge.lambda = 0.3":                          ridge(0.3),
		"estimators = ['ridge']\nridge.lambda = -0.002":                       ridge(-0.002),
		"estimators = ['descent']\ndescent = { method = 'flow', time = 1.5 }": flow(1.5),
		"estimators = ['descent']\ndescent = { steps = 5, step = 0.2 }":       gradientSteps(5, 0.2),
		"estimators = ['sgd']\nsgd.step = 0.7":                                onePass(step, false),
		"estimators = ['sgd']\nsgd = { step = 0.7, average = true }":          onePass(step, true),
	}
}

// wantOnDraw compares an outcome with that of the student's weights fit(X·S, y), on the same X.
func (w world) wantOnDraw(e experiment, risk string, fit fit, tolerance float64) {
	e.t.Helper()
	data, got := e.data(), e.outcome(0)
	n, d := data["X"].Dims()
	s := eye(d)
	if w.first > 0 {
		s = firstAxes(d, w.first)
	} else if w.projected > 0 {
		s = mat.DenseCopyOf(data["Theta"].T())
	}
	truth, variance := data["w"], noise
	if w.weights != nil {
		check.Near(e.t, "w*", truth, w.weights, 0)
	} else if risk == "expected" {
		truth = check.Scale(1/math.Sqrt(float64(d)), eye(d))
		if w.phi != nil {
			truth = check.Mul(check.Power(w.phi, 0.5), truth)
		}
	}
	y, z := check.Mul(data["X"], truth), check.Mul(data["X"], s)
	if risk == "realized" {
		y, variance = data["y"], 0
	}
	q := fit(z, eye(n))
	left := check.Add(eye(n), -1, check.Mul(z, q))
	want := []float64{
		lengthIn(w.tested(), check.Add(check.Mul(s, q, y), -1, truth)) + variance*lengthIn(w.tested(), check.Mul(s, q)),
		math.Sqrt(squares(check.Mul(q, y)) + variance*squares(q)),
		(squares(check.Mul(left, y)) + variance*squares(left)) / float64(n),
	}
	check.Close(e.t, "the excess, norm and training error", []float64{got.Excess, got.Norm, got.TrainError}, want, tolerance)
}

func sizes(n, d int) string {
	return fmt.Sprintf("n = %d\nd = %d\nnoise = %v\ncolumns = ['norm']", n, d, noise)
}

func TestExperimentsAreExactOnTheirDraw(t *testing.T) {
	for _, shape := range [][2]int{{8, 20}, {18, 6}} {
		n, d := shape[0], shape[1]
		for name, w := range worlds(t, d) {
			for method, fit := range linearFits(w) {
				for _, risk := range []string{"expected", "conditional", "realized"} {
					t.Run(fmt.Sprint(shape, name, "/", method, "/", risk), func(t *testing.T) {
						w.wantOnDraw(setUp(t, sizes(n, d), "risk = '"+risk+"'", w.settings, method), risk, fit, 1e-9)
					})
				}
			}
		}
	}
}

// Estimators that know Σ know that of their own training features.
func TestInformedEstimatorsKnowOnlyTheTraining(t *testing.T) {
	const n, d = 8, 20
	all := worlds(t, d)
	whitened := func(sigma mat.Matrix) fit {
		return func(x, y *mat.Dense) *mat.Dense { return check.Ridge(x, y, check.Power(sigma, -1), 0) }
	}
	optimal := func(sigma mat.Matrix, signal float64) fit {
		return func(x, y *mat.Dense) *mat.Dense {
			bayes := check.Ridge(x, y, nil, d*noise/signal)
			return check.Add(bayes, 1, whitened(sigma)(x, check.Add(y, -1, check.Mul(x, bayes))))
		}
	}
	for _, c := range []struct {
		world, method string
		fit           fit
	}{
		{"shift", "estimators = ['min-variance']", whitened(strongWeak(d, 3, 0.4))},
		{"shift", "estimators = ['optimal']", optimal(strongWeak(d, 3, 0.4), 1)},
		{"shift", "estimators = ['optimal']\noptimal.snr = 6", optimal(strongWeak(d, 3, 0.4), 3)},
		{"shift", "estimators = ['ridge']", ridge(d * noise / n)},
		{"negative correlation", "estimators = ['optimal']", optimal(equicorrelated(d, -0.02), 1)},
		{"given weights", "estimators = ['optimal']", optimal(check.AR1(d, 0.6), squares(all["given weights"].weights))},
		{"many first features", "estimators = ['min-variance']", whitened(strongWeak(d, 3, 0.4).Slice(0, d-1, 0, d-1))},
	} {
		t.Run(c.world+"/"+c.method, func(t *testing.T) {
			all[c.world].wantOnDraw(setUp(t, sizes(n, d), all[c.world].settings, c.method), "expected", c.fit, 1e-9)
		})
	}

	e := setUp(t, sizes(n, d), all["shift"].settings, "estimators = ['best-possible']")
	q, got := whitened(all["shift"].sigma)(e.data()["X"], eye(n)), e.outcome(0)
	check.Close(t, "best-possible", []float64{got.Excess, got.Norm, got.TrainError}, []float64{noise * lengthIn(all["shift"].test, q), math.Sqrt(1 + noise*squares(q)), 0}, 1e-9)
}

// simulate returns the excess risk and the squared norm of a fit to data of its own.
func (w world) simulate(r dice, n int, root *mat.Dense, fit fit) (excess, length float64) {
	d, _ := root.Dims()
	x, truth := r.rows(n, root, w.tails), w.weights
	if truth == nil {
		truth = r.gaussian(d, 1, 1/math.Sqrt(float64(d)))
	}
	y := check.Add(check.Mul(x, truth), 1, r.gaussian(n, 1, math.Sqrt(noise)))
	var own, weights *mat.Dense
	switch {
	case w.first > 0:
		own, weights = fit(mat.DenseCopyOf(x.Slice(0, n, 0, w.first)), y), mat.NewDense(d, 1, nil)
		weights.Copy(own)
	case w.projected > 0:
		s := r.gaussian(d, w.projected, 1/math.Sqrt(float64(w.projected)))
		own = fit(check.Mul(x, s), y)
		weights = check.Mul(s, own)
	default:
		own = fit(x, y)
		weights = own
	}
	return lengthIn(w.tested(), check.Add(weights, -1, truth)), squares(own)
}

func TestExperimentsAgreeWithASimulationOfTheirOwn(t *testing.T) {
	const (
		small, large = 12, 100 // the second is enough for the samplers that do not draw X
		minNorm      = "estimators = ['min-norm']"
		steep        = "covariance = 'strong-weak:strong=1,weak=0.02'\n"
	)
	all := worlds(t, small)
	for name, c := range map[string]struct {
		world
		n, d            int
		method, sampler string
		fit             fit
	}{
		"given weights":      {all["given weights"], 5, small, minNorm, population.Direct, ridge(0)},
		"projection":         {all["wide projection"], 5, small, "estimators = ['ridge']\nridge.lambda = 0.5", population.Direct, ridge(0.5)},
		"all at once":        {all["all at once"], 16, small, "estimators = ['ridge']\nridge.lambda = 0.5", population.Direct, ridge(0.5)},
		"flow":               {all["many first features"], 5, small, "estimators = ['descent']\ndescent = { method = 'flow', time = 0.4 }", population.Direct, flow(0.4)},
		"negative ridge":     {world{sigma: eye(large)}, 3, large, "estimators = ['ridge']\nridge.lambda = -8", population.Gram, ridge(-8)},
		"equal correlations": {world{settings: "covariance = 'equicorrelated:rho=0.1'", sigma: equicorrelated(large, 0.1)}, 3, large, minNorm, population.Steps, ridge(0)},
		"heavy tails":        {world{settings: "design = 'student-t'\ntails = 2.5", sigma: eye(large), tails: 2.5}, 3, large, minNorm, population.Gram, ridge(0)},
		"shift and student": {
			world{settings: steep + "test.covariance = 'spiked:spikes=10,strength=9'\nfeatures = { kind = 'first', count = 20 }", sigma: strongWeak(large, 1, 0.02),
				test: diagonal(large, func(j int) float64 { return []float64{9, 1}[min(j/10, 1)] }), first: 20},
			3, large, minNorm, population.Gram, ridge(0),
		},
		"sgd": {world{settings: steep, sigma: strongWeak(large, 1, 0.02)}, 3, large, "estimators = ['sgd']\nsgd.step = 3", population.Gram, onePass(3.0/51, false)},
	} {
		t.Run(name, func(t *testing.T) {
			e, r, root := setUpUnder(t, c.sampler, sizes(c.n, c.d), c.settings, c.method), newDice(), check.Power(c.sigma, 0.5)
			if e.SamplerName() != c.sampler {
				t.Errorf("the sampler is %s, want %s", e.SamplerName(), c.sampler)
			}
			var got, want [2][]float64
			for repeat := range 300 {
				o := e.outcome(repeat)
				got[0], got[1] = append(got[0], o.Excess), append(got[1], o.Norm*o.Norm)
			}
			for range 1500 {
				excess, length := c.simulate(r, c.n, root, c.fit)
				want[0], want[1] = append(want[0], excess), append(want[1], length)
			}
			wantSameMean(t, "the excess", got[0], want[0])
			wantSameMean(t, "the squared norm", got[1], want[1])
		})
	}
}

func TestTheRecursionOfSGDIsExactAtASmallSize(t *testing.T) {
	const n, d = 4, 3
	w := world{sigma: powerLaw(d, 1)}
	for _, average := range []bool{false, true} {
		e := setUp(t, sizes(n, d), "covariance = 'power-law:exponent=1'\nestimators = ['sgd']", fmt.Sprint("sgd.step = 0.4\nsgd.average = ", average))
		r, root, excesses := newDice(), check.Power(w.sigma, 0.5), make([]float64, 8000)
		for k := range excesses {
			x := r.rows(n, root, 0)
			q := onePass(0.4/mat.Trace(w.sigma), average)(x, eye(n))
			excesses[k] = lengthIn(w.sigma, check.Add(check.Mul(q, x), -1, eye(d)))/d + noise*lengthIn(w.sigma, q)
		}
		exact := e.limits()[0].Risk - noise
		wantSameMean(t, "the excess", []float64{exact, exact}, excesses)
	}
}

func TestSGDOnRandomFeatures(t *testing.T) {
	const n, d, width = 7, 5, 9
	e := setUp(t, sizes(n, d), "model = 'random-features'\nwidth = 9\nrisk = 'realized'\nestimators = ['sgd', 'descent']\ndescent.preconditioner = 'covariance'")
	data, got := e.data(), e.outcomes(0)
	z, cosines := check.Mul(data["X"], data["Theta"].T()), check.Scale(1.0/d, check.Mul(data["Theta"], data["Theta"].T()))
	z.Apply(func(_, _ int, v float64) float64 { return max(v, 0) / math.Sqrt(d) }, z)
	second := check.Entries(width, width, func(i, j int) float64 {
		u := min(cosines.At(i, j), 1)
		return (math.Sqrt(1-u*u) + (math.Pi-math.Acos(u))*u) / (2 * math.Pi)
	})
	for k, a := range []*mat.Dense{onePass(0.5/(width/2.0), false)(z, data["y"]), check.Ridge(z, data["y"], check.Power(second, -1), 0)} {
		excess := lengthIn(second, a) - check.Mul(a.T(), data["Theta"], data["w"]).At(0, 0)/math.Sqrt(d) + squares(data["w"])
		want := []float64{excess, mat.Norm(a, 2), squares(check.Add(data["y"], -1, check.Mul(z, a))) / n}
		check.Close(t, "the excess, norm and training error", []float64{got[k].Excess, got[k].Norm, got[k].TrainError}, want, 1e-8)
	}
}

func TestAStudentOfASteepSpectrumKeepsItsDigits(t *testing.T) {
	const n, d, promised = 8, 20, 1e-4 // as a difference, the bias would be off by 1e-2
	w := world{sigma: diagonal(d, func(j int) float64 { return []float64{1e14, 1}[min(j/2, 1)] }), first: 15}
	for method, fit := range map[string]fit{"estimators = ['min-norm']": ridge(0), "estimators = ['ridge']\nridge.lambda = 0.3": ridge(0.3)} {
		w.wantOnDraw(setUp(t, sizes(n, d), "covariance = 'spiked:spikes=2,strength=1e14'\nfeatures = { kind = 'first', count = 15 }", method), "expected", fit, promised)
	}
}

func TestAStudentThatLacksNothingIsExactWithoutNoise(t *testing.T) {
	for _, settings := range []string{
		"features = { kind = 'projection', count = 5 }",
		"features = { kind = 'first', count = 2 }\nprior = { kind = 'vector', path = " + saved(t, "", check.Column(1, 2, 0)) + " }",
	} {
		for _, o := range setUp(t, "n = 9\nd = 3\nnoise = 0\nestimators = ['min-norm', 'ridge']", settings).outcomes(0) {
			if o.Err != nil || o.Risk != 0 {
				t.Errorf("with %s the risk is %v, and the error %v", settings, o.Risk, o.Err)
			}
		}
	}
}

func TestCoarseStepsGiveNoNormThatTheyDoNotKeep(t *testing.T) {
	for _, settings := range []string{"estimators = ['min-norm', 'min-variance']", "model = 'mixture'\nestimators = ['min-norm', 'lda']"} {
		const cell = "n = 5\nd = 1e6\ncovariance = 'power-law:exponent=1'\ncolumns = ['norm']"
		if chosen := setUp(t, cell, settings).outcomes(0); !(chosen[1].Norm > 0) {
			t.Errorf("with %s, auto has taken a sampler that gives no norm", settings)
		}
		got := setUpUnder(t, population.Steps, cell, settings).outcomes(0)
		if !(got[0].Norm > 0) || !math.IsNaN(got[1].Norm) {
			t.Errorf("with %s the norms are %v and %v", settings, got[0].Norm, got[1].Norm)
		}
	}
}

func TestExperimentsHoldNothingOfLengthD(t *testing.T) {
	for _, settings := range []string{
		"covariance = 'equicorrelated:rho=0.3'\ntest.covariance = 'ar1:rho=0.5'\ndesign = 'student-t'\ntails = 4",
		"features = { kind = 'first', count = 20 }",
		"features = { kind = 'projection', count = 20 }",
	} {
		var peaks [2]int64
		for k, d := range []int{300_000, 450_000} {
			strict := check.Backend(t)
			e := setUp(t, sizes(2, d), "sampler = 'direct'\nestimators = ['sgd']", settings)
			e.s = testbackend.ScopeOn(t, strict)
			if e.s.Device().GPU {
				t.Skip("a GPU's panels are wider than these d")
			}
			e.outcome(0)
			peaks[k] = strict.Peak.Load()
		}
		if peaks[1] > peaks[0] {
			t.Errorf("with %s the peak grows from %d values to %d", settings, peaks[0], peaks[1])
		}
	}
}

func TestPairsThatMakeNoSenseAreRefusedByName(t *testing.T) {
	vector := "prior = { kind = 'vector', path = " + saved(t, "", check.Gaussian(1, 6, 1)) + " }\n"
	const first = "features = { kind = 'first', count = 3 }\n"
	for settings, cause := range map[string]string{
		vector + "signal = 2":                        "signal does not go with prior.kind",
		first:                                        "features.kind does not go with optimal",
		first + "model = 'mixture'":                  "features.kind does not apply to the mixture model",
		"features.count = 3":                         "features.count applies only where features.kind is first or projection",
		"features.kind = 'first'":                    "features.count is missing",
		"tails = 3":                                  "tails applies only where design is student-t",
		"design = 'student-t'":                       "tails is missing: the design student-t needs it",
		"design = 'student-t'\ntails = 2":            "tails must be above 2",
		"flip = 0.1":                                 "flip does not apply to the linear model",
		"model = 'mixture'\nflip = 1.5":              "flip is a chance",
		"columns = ['margin']":                       "margin belongs to the mixture",
		"test.covariance = 'ar1:rho=1'":              "test.covariance: rho must lie",
		"covariance = 'equicorrelated:rho=-0.2'":     "strictly between -1/(d - 1)",
		"estimators = ['sgd']\nsgd.step = 0":         "sgd.step must be positive",
		"estimators = ['descent']\ndescent.time = 1": "descent.time applies only where descent.method is flow",
		"estimators = ['descent']\ndescent.step = 1": "descent.step needs descent.steps",
		"estimators = ['ridge']\nfeatures = { kind = 'first', count = 7 }":             "features.count is 7",
		"estimators = ['min-variance']\nfeatures = { kind = 'projection', count = 3 }": "min-variance needs the covariance of the features that it sees",
	} {
		_, err := open(t, "n = 4\nd = 6", settings)
		check.Refused(t, err, cause)
	}
	_, err := open(t, "n = 4\nd = 7", vector)
	check.Refused(t, err, "has 6 weights, but d = 7")
}
