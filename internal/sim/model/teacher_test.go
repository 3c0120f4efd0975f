package model_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/combin"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/sim/model"
	"github.com/ridgeless/ridgeless/internal/sim/plan"
	"github.com/ridgeless/ridgeless/internal/sim/risk"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

func product(a, sigma, b mat.Matrix) float64 { return check.Mul(a.T(), sigma, b).At(0, 0) }

func overNormal(f func(z float64) float64) float64 {
	return quad.Fixed(func(z float64) float64 { return f(z) * distuv.UnitNormal.Prob(z) }, -9, 9, 150, nil, 0)
}

// flippedLogLoss is that of a score, where the label is 1 with some chance before it is flipped.
func flippedLogLoss(score, chance, flip float64) float64 {
	chance = flip + (1-2*flip)*chance
	return chance*math.Log1p(math.Exp(-score)) + (1-chance)*math.Log1p(math.Exp(score))
}

func TestOverlapsAndLogLossesAreExactOnTheirDraw(t *testing.T) {
	const d, flip = 12, 0.1
	const shared = "d = 12\nflip = 0.1\ncovariance = 'ar1:rho=0.6'\ntest.covariance = 'ar1:rho=-0.3'\ncolumns = ['overlap']\n"
	sigma, test := check.AR1(d, 0.6), check.AR1(d, -0.3)
	average := func(x, y *mat.Dense) *mat.Dense {
		return check.Scale(1/float64(y.RawMatrix().Rows), check.Mul(x.T(), y))
	}
	for method, fit := range map[string]fit{"['average']": average, "['min-norm']": ridge(0), "['ridge']\nridge.lambda = 0.3": ridge(0.3)} {
		for _, n := range []string{"n = 8", "n = 30"} {
			e := setUp(t, "model = 'teacher'\nlink = 'logit'\nsignal = 3\nprior = 'exponential'", shared, n, "estimators = "+method)
			data, got := e.data(), e.outcome(0)
			truth, w := data["w"], fit(data["X"], data["y"])
			check.Number(t, "the signal", product(truth, sigma, truth), 3, 1e-12)
			p, m, q := product(truth, test, truth), product(truth, test, w), product(w, test, w)
			logLoss := overNormal(func(u float64) float64 {
				return overNormal(func(z float64) float64 {
					return flippedLogLoss(m/math.Sqrt(p)*u+math.Sqrt(q-m*m/p)*z, 1/(1+math.Exp(-math.Sqrt(p)*u)), flip)
				})
			})
			check.Close(t, "a teacher's risk and overlap", []float64{got.Risk, got.Overlap}, []float64{math.Acos(m/math.Sqrt(p*q)) / math.Pi, m / p}, 1e-10)
			check.Number(t, "its log loss", got.LogLoss, logLoss, 1e-6)

			e = setUp(t, "model = 'mixture'\ncenter.norm = 2", shared, n, "estimators = "+method)
			data, got = e.data(), e.outcome(0)
			w = fit(data["X"], data["y"])
			m, q = product(data["w"], eye(d), w), product(w, test, w)
			check.Number(t, "a mixture's overlap", got.Overlap, m/4, 1e-10)
			check.Number(t, "its log loss", got.LogLoss, overNormal(func(z float64) float64 { return flippedLogLoss(m+math.Sqrt(q)*z, 1, flip) }), 1e-6)
		}
	}
}

func TestATeachersLabelsFollowItsLink(t *testing.T) {
	for link, chance := range map[string]func(u float64) float64{
		"sign":  func(u float64) float64 { return (1 + math.Copysign(1, u)) / 2 },
		"logit": func(u float64) float64 { return 1 / (1 + math.Exp(-u)) },
	} {
		for _, flip := range []float64{0, 0.2} {
			data := setUp(t, fmt.Sprintf("model = 'teacher'\nn = 20000\nd = 2\nsignal = 4\nlink = %q\nflip = %v", link, flip)).data()
			var surprise, variance float64 // of the labels along u, which a wrong link or scale would bias
			for i, u := range mat.Col(nil, 0, check.Mul(data["X"], data["w"])) {
				positive := flip + (1-2*flip)*chance(u)
				surprise += u * ((1+data["y"].At(i, 0))/2 - positive)
				variance += u * u * positive * (1 - positive)
			}
			if math.Abs(surprise) > 4*math.Sqrt(variance) {
				t.Errorf("%s with flip = %v: off by %v, of the variance %v", link, flip, surprise, variance)
			}
		}
	}
}

func TestABoundedDesignTestsATeacherOnItsOwnRows(t *testing.T) {
	const d = 6
	e := setUp(t, "model = 'teacher'\nn = 10\nd = 6\ndesign = 'rademacher'\nestimators = ['min-norm']")
	data, got := e.data(), e.outcome(0)
	corners := check.Entries(1<<d, d, func(i, j int) float64 { return float64(i>>j&1*2 - 1) })
	scores := mat.Col(nil, 0, check.Mul(corners, data["w"]))
	floats.Mul(scores, mat.Col(nil, 0, check.Mul(corners, ridge(0)(data["X"], data["y"]))))
	wrong := float64(floats.Count(func(score float64) bool { return score < -1e-9 }, scores))
	tied := float64(floats.Count(func(score float64) bool { return math.Abs(score) <= 1e-9 }, scores))
	if want := (wrong + tied/2) / (1 << d); !(math.Abs(got.Risk-want) <= 4*got.RiskSE) || want == 0 {
		t.Errorf("the risk is %v ± %v, want %v", got.Risk, got.RiskSE, want)
	}
}

func TestAFunctionSeesTheTeachersWeights(t *testing.T) {
	e := setUp(t, "model = 'teacher'\nn = 10\nd = 30\ncovariance = 'ar1:rho=0.5'\nsampler = 'direct'\ncolumns = ['overlap']")
	e.methods = []plan.Method{{Fit: func(trial *plan.Trial) (plan.Answer, error) {
		check.Close(t, "w*", trial.W, mat.Col(nil, 0, e.data()["w"]), 0)
		return plan.Answer{Weights: floats.ScaleTo(make([]float64, 30), 2, trial.W)}, nil
	}}}
	if got := e.outcome(0); got.Risk > 1e-14 || math.Abs(got.Overlap-2) > 1e-12 {
		t.Errorf("2·w* has the risk %v and the overlap %v", got.Risk, got.Overlap)
	}
}

// Cover counted the labellings of n points that a hyperplane through 0 gives.
func TestNoiseIsSeparableAsOftenAsCoverSays(t *testing.T) {
	const n, repeats = 12, 400
	for _, d := range []int{4, 6, 9} {
		e := setUp(t, fmt.Sprintf("model = 'teacher'\nn = %d\nd = %d\nflip = 0.5\nestimators = ['average']\ncolumns = ['separable']", n, d))
		got := stat.Mean(lists.Generate(repeats, func(repeat int) float64 { return e.outcome(repeat).Separable }), nil)
		want := floats.Sum(lists.Generate(d, func(k int) float64 { return float64(combin.Binomial(n-1, k)) })) / (1 << (n - 1))
		if math.Abs(got-want) > 3.5*math.Sqrt(want*(1-want)/repeats) || e.limits()[0].Separable != math.Round(want-1e-9) && d != n/2 {
			t.Errorf("at d = %d the share is %v and its limit %v, want %v", d, got, e.limits()[0].Separable, want)
		}
	}
}

// A convexCase is an estimator with a convex loss, in a model that has it.
type convexCase struct {
	name, settings string
	inFit          func(lambda *float64, n int) estimators.Estimator
}

var convexCases = []convexCase{
	{"logistic", "model = 'teacher'\nlink = 'logit'\nsignal = 9", func(lambda *float64, _ int) estimators.Estimator {
		return estimators.Estimator{Lambda: lambda}
	}},
	{"svm", "model = 'teacher'\nflip = 0.1", func(lambda *float64, n int) estimators.Estimator {
		return estimators.Estimator{C: new(1 / (float64(n) * *lambda))}
	}},
	{"lasso", "prior = 'sparse:fraction=0.2'\nnoise = 0.2\nlasso.l1_ratio = 0.8", func(lambda *float64, _ int) estimators.Estimator {
		return estimators.Estimator{Lambda: lambda, L1Ratio: new(0.8)}
	}},
	{"huber", "noise_tails = 3\nhuber.threshold = 0.4", func(lambda *float64, _ int) estimators.Estimator {
		return estimators.Estimator{Lambda: lambda, Threshold: new(0.4)}
	}},
}

func (c convexCase) setUp(t *testing.T, n, d int, lambda string) experiment {
	const rest = "n = %d\nd = %d\nestimators = [%[3]q]\n%[3]s.lambda = %s\ncovariance = 'ar1:rho=0.5'\nsampler = 'direct'\ncolumns = ['norm']"
	return setUp(t, c.settings, fmt.Sprintf(rest, n, d, c.name, lambda))
}

func TestAListOfPenaltiesIsExactOnTheirDraw(t *testing.T) {
	for _, c := range convexCases {
		for _, shape := range [][2]int{{20, 45}, {30, 20}, {40, 8}} {
			n, d := shape[0], shape[1]
			e := c.setUp(t, n, d, "[0.05, 0.3, 0.002, 0.1, 0.01]")
			data, sigma := e.data(), check.AR1(d, 0.5)
			for k, got := range e.outcomes(0) {
				estimator := c.inFit(new(e.methods[k].Choice().Value), n)
				estimator.Name, estimator.NoIntercept = c.name, true
				fitted, err := estimator.Fit(t.Context(), check.Backend(t), data["X"], data["y"])
				check.OK(t, errors.Join(got.Err, err))
				w, truth := fitted.Weights(), data["w"]
				want := []float64{mat.Norm(w, 2), lengthIn(sigma, check.Add(w, -1, truth)), float64(floats.Count(func(weight float64) bool { return weight != 0 }, mat.Col(nil, 0, w)))}
				found := []float64{got.Norm, got.Excess, got.Nonzeros}
				if math.IsNaN(got.Excess) {
					found[1], want[1] = got.Overlap, product(truth, sigma, w)/product(truth, sigma, truth)
				}
				if c.name != "lasso" {
					found, want = found[:2], want[:2]
				}
				check.Close(t, fmt.Sprint(c.name, shape, k), found, want, 1e-7)
			}
		}
	}
}

func TestNoPenaltyBeatsTheOracleOfAConvexLoss(t *testing.T) {
	for _, c := range convexCases {
		for _, shape := range [][2]int{{60, 90}, {80, 20}} {
			risks := lists.Map(c.setUp(t, shape[0], shape[1], "['oracle', 'cv', {from = 1e-4, to = 1e3, steps = 57, log = true}]").outcomes(0), func(o risk.Outcome) float64 {
				check.OK(t, o.Err)
				return o.Risk
			})
			if least := slices.Min(risks[1:]); !(risks[0] <= 1.01*least) {
				t.Errorf("%s at %v: the oracle has %v, and another λ %v", c.name, shape, risks[0], least)
			}
		}
	}
}

func TestASweepTunesAPenaltyAsFitDoes(t *testing.T) {
	for _, c := range convexCases {
		if c.name == "svm" { // whose cost fit does not tune
			continue
		}
		e := c.setUp(t, 40, 60, "'cv'")
		estimator, data := c.inFit(nil, 40), e.data()
		estimator.Name, estimator.NoIntercept, estimator.Structure = c.name, true, new(estimators.Structure)
		fitted, err := estimator.Fit(t.Context(), check.Backend(t), data["X"], data["y"])
		check.OK(t, err)
		check.Number(t, c.name, e.outcome(0).Norm, mat.Norm(fitted.Weights(), 2), 1e-7)
	}
}

func TestAPenaltyWithoutAFitFailsAlone(t *testing.T) {
	outcomes := setUp(t, "model = 'teacher'\nn = 20\nd = 40\nestimators = ['logistic']\nlogistic.lambda = [0, 0.1]").outcomes(0)
	if !errors.Is(outcomes[0].Err, rule.ErrSeparable) || !(outcomes[1].Risk > 0) {
		t.Errorf("got %+v", outcomes)
	}
}

func TestALogisticTrialCostsNoMoreInABillionFeatures(t *testing.T) {
	const settings = "model = 'teacher'\nn = 100\nestimators = ['logistic', 'svm']\ncovariance = 'spiked:spikes=40,strength=1e8'\nprior = 'eigen:last=40'"
	e := setUp(t, settings, "d = 1e9")
	if flops := e.Plan(e.methods).Cost.Flops; e.SamplerName() != "gram" || flops > 1e10 {
		t.Fatalf("the %s sampler takes %g flops", e.SamplerName(), flops)
	}
	e.wantLimits(20, 0.1)
}

func TestSparseWeightsHaveTheirCountAndSignal(t *testing.T) {
	const d, repeats = 50, 400
	e := setUp(t, "n = 2\nd = 50\nsignal = 3\nprior = 'sparse:fraction=0.19'")
	var lengths []float64
	uses := make([]float64, d)
	for repeat := range repeats {
		w := e.s.Values(e.Data(e.s, model.Draw{Repeat: repeat})[2].Values.Columns(e.s, 0, d))
		places := lists.Where(lists.Map(w, func(weight float64) bool { return weight != 0 }))
		if len(places) != 9 {
			t.Fatalf("%d weights are not 0", len(places))
		}
		for _, j := range places {
			uses[j]++
		}
		lengths = append(lengths, floats.Dot(w, w))
	}
	check.Number(t, "E‖w*‖²", stat.Mean(lengths, nil), 3, 0.08)
	if spread := stat.ChiSquare(uses, slices.Repeat([]float64{9.0 * repeats / d}, d)); spread > 2*d {
		t.Errorf("the places have χ² = %v", spread)
	}
}

func TestSparseWeightsAndTeachersKeepTheFastSampler(t *testing.T) {
	for _, settings := range []string{
		"prior = 'sparse:fraction=0.05'\nestimators = ['huber']\nhuber.lambda = 1\nsignal = 9",
		"model = 'teacher'\ncovariance = 'strong-weak:weak=0.1'\nprior = 'inverse'\nestimators = ['logistic']\nlogistic.lambda = 0.1",
	} {
		risksUnder := func(scheme string) []float64 {
			e := setUpUnder(t, scheme, "n = 10\nd = 60", settings)
			if e.SamplerName() != scheme {
				t.Fatalf("the sampler is %s", e.SamplerName())
			}
			return lists.Generate(400, func(repeat int) float64 { return e.outcome(repeat).Risk })
		}
		fast, direct := risksUnder("gram"), risksUnder("direct")
		wantSameMean(t, "the risk", fast, direct)
		wantSameMean(t, "its logarithm", lists.Map(fast, math.Log), lists.Map(direct, math.Log))
	}
	if e := setUpUnder(t, "gram", "n = 10\nd = 60\nprior = 'sparse:fraction=0.1'\ncovariance = 'strong-weak:weak=0.1'"); e.SamplerName() != "direct" {
		t.Errorf("sparse weights under unequal variances have the sampler %s", e.SamplerName())
	}
}

func TestHeavyNoiseIsStudentsWithTheGivenVariance(t *testing.T) {
	const n = 5000
	xi := mat.Col(nil, 0, setUp(t, "n = 5000\nd = 1\nsignal = 0\nnoise = 4\nnoise_tails = 3").data()["y"])
	slices.Sort(xi)
	law := distuv.StudentsT{Sigma: math.Sqrt(4.0 / 3), Nu: 3}
	for i, value := range xi {
		if gap := law.CDF(value) - float64(i)/n; math.Abs(gap) > 1.7/math.Sqrt(n) {
			t.Fatalf("the distribution is off by %v at %v", gap, value)
		}
	}
}

// At n/d = 1/2 the threshold is 0.193·d weights.
func TestLeastL1NormRecoversBelowItsThreshold(t *testing.T) {
	for fraction, want := range map[float64][]float64{0.08: {1, 8}, 0.4: {0, 50}} {
		e := setUp(t, fmt.Sprintf("n = 50\nd = 100\nnoise = 0\nprior = 'sparse:fraction=%v'\nestimators = ['min-l1', 'min-norm']\ncolumns = ['recovered']", fraction))
		got, limit := e.outcomes(0), e.limits()[0]
		check.Close(t, "recovered and nonzeros", []float64{got[0].Recovered, got[0].Nonzeros}, want, 0)
		check.Close(t, "their limits", []float64{limit.Recovered, limit.Nonzeros}, want, 1e-6)
		if got[1].Recovered != 0 {
			t.Errorf("min-norm has recovered %v", got[1].Recovered)
		}
	}
}

func TestBadSettingsOfTeachersAndConvexLossesAreNamed(t *testing.T) {
	for settings, cause := range map[string]string{
		"model = 'teacher'\nsignal = 0": "no sign to disagree with",
		"model = 'teacher'\ncovariance = 'strong-weak:weak=0'\nprior = 'eigen:first=11,last=12'": "no sign to disagree with",
		"model = 'teacher'\nflip = 2":                 "flip is a chance",
		"model = 'teacher'\nnoise = 1":                "noise does not apply",
		"model = 'teacher'\nlogistic.lambda = -1":     "logistic.lambda must not be negative",
		"model = 'teacher'\ncolumns = ['nonzeros']":   "belongs to the linear model",
		"columns = ['overlap']":                       "belongs to the mixture or teacher model",
		"estimators = ['logistic']":                   "no estimator",
		"estimators = ['huber']\nhuber.threshold = 0": "huber.threshold must be above 0",
		"prior = 'sparse'":                            "prior.fraction is missing",
		"prior = 'sparse:fraction=0.01'":              "leaves none",
		"prior = 'sparse:fraction=1.5'":               "from 0 to 1",
		"noise_tails = 2":                             "noise_tails must be above 2",
		"noise_tails = 0":                             "noise_tails must be above 2",
	} {
		if _, err := open(t, "n = 10\nd = 20", settings); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("with %s: got %v", settings, err)
		}
	}
}
