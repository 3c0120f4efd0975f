package cuda_test

import (
	"strings"
	"testing"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/cuda"
	"github.com/ridgeless/ridgeless/estimators/descent"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/sim/model"
	"github.com/ridgeless/ridgeless/internal/sim/plan"
	"github.com/ridgeless/ridgeless/sweep/settings"
)

// traffic is what some work asks of the driver and the libraries. Each of these
// has a fixed cost on a GPU, which the double can count although it cannot time it.
type traffic struct {
	Launches           int // of our kernels, and calls of cuBLAS and cuSOLVER
	Waits              int
	BytesUp, BytesDown int
	Allocations        int
}

// trafficBetween returns what more asks for beyond what less does.
func trafficBetween(t *testing.T, less, more func(*backend.Scope)) (added traffic) {
	t.Helper()
	before := countStreams(t, cuda.Options{}, less)
	for name, count := range countStreams(t, cuda.Options{}, more) {
		switch count -= before[name]; {
		case strings.HasSuffix(name, "Synchronize"):
			added.Waits += count
		case name == "bytesUp":
			added.BytesUp = count
		case name == "bytesDown":
			added.BytesDown = count
		case name == "cuMemAlloc_v2":
			added.Allocations = count
		case name == "launches":
			added.Launches = count
		}
	}
	return added
}

func wantAtMost(t *testing.T, got, limit traffic) {
	t.Helper()
	t.Logf("%+v", got)
	if got.Launches == 0 || got.Launches > limit.Launches || got.Waits > limit.Waits ||
		got.BytesUp > limit.BytesUp || got.BytesDown > limit.BytesDown || got.Allocations > limit.Allocations {
		t.Errorf("want at most %+v", limit)
	}
}

// trials returns work that runs some trials of the one cell of a sweep.
func trials(t *testing.T, count int, text string) func(*backend.Scope) {
	t.Helper()
	sweep, err := settings.Parse("traffic", text)
	if err != nil {
		t.Fatal(err)
	}
	return trialsOf(t, count, sweep.Cells[0].Cell, sweep.Cells[0].ModelMethods())
}

func trialsOf(t *testing.T, count int, cell model.Cell, methods []plan.Method) func(*backend.Scope) {
	return func(s *backend.Scope) {
		m, err := model.New(s, cell, methods)
		for repeat := 0; repeat < count && err == nil; repeat++ {
			_, err = m.Trial(s, model.Draw{Seed: 1, Repeat: repeat}, m.Plan(methods))
			s.Release()
		}
		if err != nil {
			t.Error(err)
		}
	}
}

const benchCell = `
estimators = ["min-norm", "min-variance", "optimal", "best-possible"]
covariance.kind = "exponential"
sampler = "direct"
n = 100
`

func TestTrafficOfATrial(t *testing.T) {
	for name, c := range map[string]struct {
		sweep string
		limit traffic
	}{
		"linear": {
			benchCell + "d = 400",
			traffic{Launches: 69, Waits: 2, BytesUp: 6400, BytesDown: 12000},
		},
		"ridge": {
			"n = 100\nd = 400\nsampler = 'direct'\nestimators = ['ridge']\nridge.lambda = 1\ncovariance = { kind = 'ar1', rho = 0.5 }",
			traffic{Launches: 58, Waits: 2, BytesUp: 2400, BytesDown: 1080},
		},
		"Gram sampler": {
			"n = 100\nd = 1e9\nestimators = ['min-norm']\ncovariance = { kind = 'spiked', spikes = 3, strength = 9 }",
			traffic{Launches: 36, Waits: 2, BytesUp: 1680, BytesDown: 3200},
		},
		"steps": {
			"n = 100\nd = 400\nestimators = ['ridge']\nridge.lambda = 1\ncovariance = { kind = 'ar1', rho = 0.5 }",
			traffic{Launches: 75, Waits: 2, BytesUp: 8080, BytesDown: 1080},
		},
		"random features": {
			"model = 'random-features'\nn = 100\nd = 30\nwidth = 200\nestimators = ['min-norm', 'optimal']",
			traffic{Launches: 158, Waits: 10, BytesDown: 10848},
		},
		"mixture": {
			"model = 'mixture'\nn = 100\nd = 400\nestimators = ['average', 'min-norm']",
			traffic{Launches: 55, Waits: 6, BytesUp: 4808, BytesDown: 4040},
		},
	} {
		t.Run(name, func(t *testing.T) {
			wantAtMost(t, trafficBetween(t, trials(t, 1, c.sweep), trials(t, 2, c.sweep)), c.limit)
		})
	}
}

func TestTrafficOfDescent(t *testing.T) {
	const steps = 32
	for name, c := range map[string]struct {
		options  descent.Options
		launches int // a step
	}{
		"primal":    {descent.Options{Form: descent.Primal}, 6},
		"dual":      {descent.Options{Form: descent.Dual}, 6},
		"conjugate": {descent.Options{Form: descent.Dual, Conjugate: true}, 20},
	} {
		t.Run(name, func(t *testing.T) {
			take := func(count int) func(*backend.Scope) {
				return func(s *backend.Scope) {
					c.options.Steps = count
					trace, err := descent.Run(s, gram.Resident(drawn(s, 1, 100, 110)), drawn(s, 2, 100, 1), c.options)
					if err != nil || trace.Steps != count {
						t.Errorf("got %+v and %v", trace, err)
					}
				}
			}
			wantAtMost(t, trafficBetween(t, take(steps), take(2*steps)), traffic{Launches: steps * c.launches, Waits: 1, BytesDown: steps * 3 * 8})
		})
	}
}
