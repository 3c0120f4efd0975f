package model_test

import (
	"cmp"
	"fmt"
	"math"
	"runtime"
	"testing"

	"github.com/ridgeless/ridgeless/internal/test/check"
)

// wantLimits compares each method's mean with its limit: of the excess risk, or of the risk where there is none.
func (e experiment) wantLimits(repeats int, tolerance float64) {
	e.t.Helper()
	risks, excesses := make([]float64, len(e.methods)), make([]float64, len(e.methods))
	for repeat := range repeats {
		for k, o := range e.outcomes(repeat) {
			check.OK(e.t, o.Err)
			risks[k], excesses[k] = risks[k]+o.Risk/float64(repeats), excesses[k]+o.Excess/float64(repeats)
		}
	}
	for k, limit := range e.limits() {
		got, want := limit.Bias+limit.Variance, excesses[k]
		if math.IsNaN(want) {
			got, want = limit.Risk, risks[k]
		}
		e.t.Logf("%s: the limit is %.4g, %+.1f%% from the mean", e.methods[k].Estimator, got, 100*(got/want-1))
		check.Number(e.t, "the limit of "+e.methods[k].Estimator, got, want, tolerance)
	}
}

func TestLimitsOfTheExperimentsHoldAt400Samples(t *testing.T) {
	if testing.Short() {
		t.Skip("limits are computed on the CPU alone")
	}
	const (
		ridges  = "estimators = ['ridge']\nridge.lambda = [0, 0.3]\n"
		minNorm = "estimators = ['min-norm']\n"
		stepped = "d = 800\ncovariance = 'strong-weak:strong=2,weak=0.3'\n"
		far     = "d = 20000\n" // for the sampler that is cheapest
	)
	vector := "prior = { kind = 'vector', path = " + saved(t, "", check.Entries(800, 1, func(j, _ int) float64 { return 0.1 / math.Sqrt(float64(1+j/40)) })) + " }\n"
	for name, c := range map[string]struct {
		settings string
		repeats  int
	}{
		"given weights":       {stepped + vector + ridges, 3},
		"equal correlations":  {"d = 800\ncovariance = 'equicorrelated:rho=0.5'\ntest.covariance = 'equicorrelated:rho=0.1'\n" + ridges, 0},
		"few first features":  {stepped + ridges + "features = { kind = 'first', count = 150 }", 0},
		"many first features": {stepped + vector + minNorm + "features = { kind = 'first', count = 700 }", 4},
		"narrow projection":   {stepped + "estimators = ['ridge']\nridge.lambda = [0, 0.3, 'oracle']\n" + "features = { kind = 'projection', count = 150 }", 0},
		"wide projection":     {stepped + ridges + "features = { kind = 'projection', count = 900 }", 0},
		"student rows":        {stepped + ridges + "design = 'student-t'\ntails = 4", 4},
		"student rows, tall":  {"d = 150\ndesign = 'student-t'\ntails = 3\nestimators = ['ridge']\nridge.lambda = [0, 'oracle']", 12},
		"shift":               {stepped + ridges + "prior = 'inverse'\ntest.covariance = 'exponential'", 0},
		"shift, tall":         {"d = 100\ntest.covariance = 'ar1:rho=0.5'\ncovariance = 'strong-weak:weak=0.3'\n" + ridges, 0},
		"negative, tall":      {"d = 100\nestimators = ['ridge']\nridge.lambda = -0.1", 0},
		"negative, wide": {
			far + "covariance = 'spiked:spikes=60,strength=200'\nprior = { kind = 'eigen', last = 60, normalize = 'norm' }\n" +
				"estimators = ['ridge']\nridge = { lambda = [-15, 'oracle'], negative = true }", 0,
		},
		"sgd":               {"d = 200\ncovariance = 'strong-weak:weak=0.3'\nestimators = ['sgd']\nsgd.average = [false, true]", 0},
		"narrow ReLU":       {"model = 'random-features'\nd = 100\nwidth = 150\n" + ridges, 0},
		"wide tanh":         {"model = 'random-features'\nd = 200\nwidth = 900\nactivation = 'tanh'\n" + ridges, 0},
		"wide ReLU":         {"model = 'random-features'\nd = 200\nwidth = 900\n" + ridges, 0},
		"ReLU, n near d²/2": {"model = 'random-features'\nd = 20\nwidth = 700\nnoise = 0.1\nestimators = ['ridge']\nridge.lambda = [0, 0.01, 1]", 0},
		"hard margin":       {"model = 'mixture'\nd = 300\nflip = 0.1\ncovariance = 'strong-weak:weak=0.3'\nestimators = ['svm', 'ridge']\nridge.lambda = 'loo'", 20},
		"label noise":       {"model = 'mixture'\nd = 100\nflip = 0.2\ncenter.norm = 1.5\nestimators = ['average', 'lda', 'min-norm']", 60},
	} {
		t.Run(name, func(t *testing.T) { setUp(t, "n = 400", c.settings).wantLimits(cmp.Or(c.repeats, 2), 0.03) })
	}
}

func TestWhatHasNoLimitGetsNone(t *testing.T) {
	for _, settings := range []string{
		"design = 'student-t'\ntails = 5\nridge.lambda = 'loo'",
		"design = 'student-t'\ntails = 5\nfeatures = { kind = 'projection', count = 5 }",
		"ridge.lambda = -1",
		"covariance = 'ar1:rho=0.5'\nfeatures = { kind = 'first', count = 5 }",
		"test.covariance = 'exponential'\nfeatures = { kind = 'first', count = 5 }",
		"model = 'mixture'\ntest.covariance = 'exponential'",
		"model = 'mixture'\ncovariance = 'equicorrelated:rho=0.5'\ncenter.direction = 'bottom'\nridge.lambda = 1e3",
		"model = 'mixture'\ncovariance = 'equicorrelated:rho=0.01'\ndesign = 'uniform'\ncenter = { direction = 2, norm = 4 }",
		"ridge.lambda = 'loo'\nprior = 'equicorrelated:rho=0.9'\ncovariance = 'exponential'",
		"ridge.lambda = 'gcv'\nfeatures = { kind = 'first', count = 11 }",
		"prior = { kind = 'power-law', exponent = 2, length = 'fixed' }\nridge.lambda = 1",
	} {
		if risk := setUp(t, "n = 10\nd = 30\nestimators = ['ridge']", settings).limits()[0].Risk; !math.IsNaN(risk) {
			t.Errorf("with %s the limit is %v", settings, risk)
		}
	}
}

// The columns that a steep spectrum sets apart number 2n, and only a trial needs them listed.
func TestPlanningUnderAPowerLawHoldsNothingAsLongAsN(t *testing.T) {
	const n = 10_000_000
	for _, kind := range []string{"linear", "mixture"} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		e := setUp(t, fmt.Sprintf("model = '%s'\nn = %d\nd = 1e9\ncovariance = 'power-law:exponent=1.5'\nestimators = ['min-norm']", kind, n))
		e.Plan(e.methods)
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 8*n {
			t.Errorf("the %s model allocated %d bytes", kind, allocated)
		}
	}
}

func TestRandomFeaturesLearnTheHigherDegreesOfTheirKernel(t *testing.T) {
	const network = "model = 'random-features'\nn = 400\nwidth = 1200\nnoise = 0.1\nestimators = ['ridge']\nridge.lambda = [0, 1, -1]"
	limits := setUp(t, network, "d = 20").limits()
	check.Number(t, "the limit of min-norm", limits[0].Risk, 0.2389, 5e-4)
	if !math.IsNaN(limits[2].Risk) {
		t.Errorf("past the least eigenvalue the limit is %v", limits[2].Risk)
	}
	if limits = setUp(t, network, "d = 3").limits(); !math.IsNaN(limits[0].Risk) || math.IsNaN(limits[1].Risk) {
		t.Errorf("in three dimensions the limits are %v", limits)
	}
	if risk := setUp(t, "model = 'random-features'\nn = 400\nwidth = 400\nd = 50\nestimators = ['min-norm']").limits()[0].Risk; !math.IsInf(risk, 1) {
		t.Errorf("at the peak the limit is %v", risk)
	}
}

func TestBoundedNoiseHasTheGaussianLimitWhereTheCenterIsSpread(t *testing.T) {
	if testing.Short() {
		t.Skip("limits are computed on the CPU alone")
	}
	for _, center := range []string{"center.direction = 'random'", "covariance = 'ar1:rho=0.2'"} {
		setUp(t, "model = 'mixture'\nn = 400\nd = 200\ndesign = 'rademacher'\nestimators = ['bayes']", center).wantLimits(2, 0.03)
	}
}

func TestAPriorAtTheEndOfALongChainHasNoLimit(t *testing.T) {
	for prior, holds := range map[string]bool{"power-law:exponent=2": false, "spiked:spikes=3,strength=1e4": false, "exponential": true} {
		e := setUp(t, "n = 200\nd = 2000\ncovariance = 'ar1:rho=0.9'\nestimators = ['ridge']\nprior = '"+prior+"'")
		if risk := e.limits()[0].Risk; math.IsNaN(risk) == holds {
			t.Errorf("under %s the limit is %v", prior, risk)
		}
	}
}

// With θ = 0 the labels are noise, and Cover's theorem puts the threshold at d = n/2.
func TestTheHardMarginHasALimitOnlyWhereItSeparates(t *testing.T) {
	for d, separable := range map[int]bool{49: false, 51: true} {
		e := setUp(t, fmt.Sprint("model = 'mixture'\nn = 100\ncenter.norm = 0\nestimators = ['svm']\nd = ", d))
		if risk := e.limits()[0].Risk; math.IsNaN(risk) == separable || separable && risk != 0.5 {
			t.Errorf("at d = %d the limit is %v", d, risk)
		}
	}
}

func TestNormsAndTrainingErrorsReachTheirLimits(t *testing.T) {
	if testing.Short() {
		t.Skip("limits are computed on the CPU alone")
	}
	const stepped, ridge = "d = 300\ncovariance = 'strong-weak:strong=2,weak=0.3'\n", "estimators = ['ridge']\nridge.lambda = [0.2, 'oracle']\n"
	for settings, repeats := range map[string]int{
		stepped + "estimators = ['min-norm', 'bayes', 'ridge', 'zero']\nridge.lambda = [-0.002, 0.2]": 20,
		stepped + ridge + "test.covariance = 'identity'":                                              2,
		stepped + ridge + "features = { kind = 'first', count = 100 }":                                2,
		stepped + ridge + "features = { kind = 'projection', count = 250 }":                           3,
		stepped + ridge + "design = 'student-t'\ntails = 5":                                           6,
		ridge + "model = 'random-features'\nd = 60\nwidth = 300":                                      2,
		ridge + threeDegrees: 2,
		"model = 'mixture'\nd = 300\nflip = 0.3\nestimators = ['svm', 'average', 'lda', 'ridge']\nridge.lambda = 8": 60,
	} {
		e := setUp(t, "n = 200\nsampler = 'direct'\ncolumns = ['norm']", settings)
		norms, errors := make([]float64, len(e.methods)), make([]float64, len(e.methods))
		for repeat := range repeats {
			for k, o := range e.outcomes(repeat) {
				norms[k], errors[k] = norms[k]+o.Norm/float64(repeats), errors[k]+o.TrainError/float64(repeats)
			}
		}
		for k, limit := range e.limits() {
			name := fmt.Sprintf("%s\nmethod %d", settings, k)
			check.Number(t, name+", norm", limit.Norm, norms[k], 0.04)
			check.Close(t, name+", training error", []float64{limit.TrainError, 1e-9}, []float64{errors[k], 1e-9}, 0.05)
		}
	}
}
