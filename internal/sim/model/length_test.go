package model_test

import (
	"testing"

	"github.com/ridgeless/ridgeless/internal/sim/population"
	"github.com/ridgeless/ridgeless/internal/test/check"
)

func TestAFixedLengthIsTheRootMeanSquareOne(t *testing.T) {
	for prior, want := range map[string]float64{
		"kind = 'identity'":                           3,
		"kind = 'eigen', last = 2":                    3 * 2.0 / 8,
		"kind = 'ar1', rho = 0.9":                     3,
		"kind = 'inverse', normalize = 'norm'":        3,
		"kind = 'spiked', spikes = 1, strength = 9.0": 3 * 16.0 / 8,
	} {
		e := setUp(t, "n = 4\nd = 8\nsignal = 3\ncovariance = 'ar1:rho=0.5'", "prior = { length = 'fixed', "+prior+" }")
		check.Number(t, "‖w*‖² under "+prior, squares(e.data()["w"]), want, 1e-12)
	}
	_, err := open(t, "n = 4\nd = 2\nprior = { length = 'fixed', kind = 'vector', path = "+saved(t, "", check.Gaussian(1, 2, 1))+" }")
	check.Refused(t, err, "prior.length does not go with")
}

// Under Σ = I the risk of zero is ‖w*‖². With next to no signal for the samples to find, so is that
// of ridge, which cross-validation scores on further draws of w*.
func TestEverySamplerKeepsAFixedLength(t *testing.T) {
	const tested = "n = 4\nd = 1e6\nprior.length = 'fixed'\nnoise = 0\n"
	for _, settings := range []string{"risk = 'conditional'\nestimators = ['zero']", "estimators = ['ridge']\nridge.lambda = 'loo'"} {
		e := setUp(t, tested, settings)
		if e.SamplerName() != population.Gram {
			t.Errorf("the sampler is %s", e.SamplerName())
		}
		check.Number(t, "the risk", e.outcome(0).Risk, 1, 2e-5) // the samples see n/d of it
	}
	const smooth = "n = 4\nd = 2000\ncovariance = 'exponential'\nestimators = ['min-norm']\n"
	for prior, want := range map[string]string{"kind = 'eigen', last = 900": population.Steps, "kind = 'power', exponent = 1": population.Direct} {
		if got := setUpUnder(t, population.Steps, smooth, "prior = { length = 'fixed', "+prior+" }").SamplerName(); got != want {
			t.Errorf("under %s the sampler is %s, want %s", prior, got, want)
		}
	}
}

func TestSearchesReachTheirLimitUnderAFixedLength(t *testing.T) {
	if testing.Short() {
		t.Skip("limits are computed on the CPU alone")
	}
	setUp(t, "n = 300\nd = 600\nsampler = 'direct'\ncovariance = 'spiked:spikes=1,strength=50'\nestimators = ['ridge']\nridge.lambda = ['oracle', 'loo']",
		"prior = { kind = 'eigen', last = 1, normalize = 'norm', length = 'fixed' }").wantLimits(8, 0.05)
}
