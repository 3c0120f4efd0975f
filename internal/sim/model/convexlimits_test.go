package model_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/ridgeless/ridgeless/internal/fit/margin"
	"github.com/ridgeless/ridgeless/internal/sim/model"
	"github.com/ridgeless/ridgeless/internal/sim/risk"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// randomConvexCell returns the settings of one estimator with a convex loss, in a random model.
func randomConvexCell(seed int) string {
	dice := rand.New(rand.NewPCG(uint64(seed), 26))
	pick := func(choices ...string) string { return choices[dice.IntN(len(choices))] + "\n" }
	between := func(low, high float64) string { return fmt.Sprintf("%.3g", low*math.Pow(high/low, dice.Float64())) }
	estimator := []string{"logistic", "svm", "lasso", "huber", "ridge"}[seed%5]
	lambda := pick(between(1e-3, 1), between(1e-3, 1), between(1e-3, 1), "0", "'oracle'")
	spectra := []string{"identity", "strong-weak:strong=2,weak=0.2", "exponential", "power-law:exponent=0.5", "spiked:spikes=60,strength=8", "ar1:rho=0.7"}
	if estimator == "lasso" {
		spectra = spectra[:len(spectra)-1]
	}
	settings := fmt.Sprintf("n = 400\ngamma = %s\ncovariance = %q\nestimators = [%[3]q]\n%[3]s.lambda = %s", pick("0.2", "0.5", "1.5", "3"), spectra[dice.IntN(len(spectra))], estimator, lambda)
	switch {
	case estimator == "lasso":
		if lambda != "0\n" {
			settings += pick("", "lasso.l1_ratio = 0.5")
		}
		return settings + "columns = ['nonzeros']\nnoise = " + between(0.05, 1) + "\nprior = 'sparse:fraction=" + between(0.1, 0.5) + "'\n"
	case estimator == "huber":
		return settings + "columns = ['norm']\nhuber.threshold = " + between(0.2, 2) + "\n" + pick("", "noise_tails = 3", "noise_tails = 6") + pick("", "prior = 'inverse'")
	case dice.IntN(4) == 0:
		settings += "model = 'mixture'\ncenter.direction = 'random'\ncenter.norm = " + between(1, 2) + "\n"
	default:
		settings += "model = 'teacher'\nsignal = " + between(1, 9) + "\n" + pick("link = 'sign'", "link = 'logit'") + pick("", "prior = 'power:exponent=1'")
	}
	return settings + "columns = ['overlap']\n" + pick("", "flip = 0.05", "flip = 0.2")
}

// RIDGELESS_CONVEX_CELLS asks for more cells than the few that are quick. Of the first 150, cell 76 misses
// by 5%: the hinge's path is jagged at this n, and its oracle picks the lowest point of each draw.
func TestLimitsOfConvexLossesHoldOnARandomGrid(t *testing.T) {
	if testing.Short() {
		t.Skip("limits are computed on the CPU alone")
	}
	const repeats = 20
	cells, _ := strconv.Atoi(os.Getenv("RIDGELESS_CONVEX_CELLS"))
	for seed := range max(cells, 5) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			settings := randomConvexCell(seed)
			e := setUp(t, settings)
			limit := e.limits()[0]
			if math.IsNaN(limit.Risk) {
				t.Skipf("no limit for\n%s", settings)
			}
			outcomes := lists.Generate(repeats, func(repeat int) risk.Outcome { return e.outcomes(repeat)[0] })
			outcomes = lists.Filter(outcomes, func(o risk.Outcome) bool { return !errors.Is(o.Err, margin.ErrNotSeparable) }) // as near the threshold
			for name, of := range map[string]func(risk.Outcome) float64{
				"risk":     func(o risk.Outcome) float64 { return o.Risk },
				"excess":   func(o risk.Outcome) float64 { return o.Excess },
				"overlap":  func(o risk.Outcome) float64 { return o.Overlap },
				"log_loss": func(o risk.Outcome) float64 { return o.LogLoss },
				"nonzeros": func(o risk.Outcome) float64 { return o.Nonzeros },
			} {
				oracleMovesIt := name != "risk" && name != "excess" && e.methods[0].IsOracle() // since the risk is flat in λ at its least
				if !oracleMovesIt {
					wantLimit(t, settings, name, limit, lists.Map(outcomes, of))
				}
			}
		})
	}
}

func wantLimit(t *testing.T, settings, measure string, limit model.Limit, values []float64) {
	t.Helper()
	mean, deviation := stat.MeanStdDev(values, nil)
	if math.IsNaN(mean) && math.IsNaN(limit.Of(measure)) {
		return
	}
	gap, standardError := mean-limit.Of(measure), stat.StdErr(deviation, float64(len(values)))
	if measure == "nonzeros" { // counts that are all equal do not show their spread
		standardError = max(standardError, 1/float64(len(values)))
	}
	t.Logf("%s: %.4g is %+.1f%% and %+.1f standard errors from its limit", measure, mean, 100*gap/limit.Of(measure), gap/standardError)
	if !(math.Abs(gap) <= max(0.03*math.Abs(mean), 3*standardError)) {
		t.Errorf("%s has the limit %v, with\n%s", measure, limit.Of(measure), settings)
	}
}
