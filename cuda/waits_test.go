package cuda_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/fit/estimate"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/sim/model"
	"github.com/ridgeless/ridgeless/internal/sim/presets"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/sweep/settings"
)

// iterates reports whether a method has a solver that must look at its progress in every round.
func iterates(m model.Method) bool {
	isGlasso := func(o estimate.Options) bool { return o.Kind == estimate.Glasso }
	return m.Estimator == "svm" || slices.ContainsFunc(m.Estimates(), isGlasso)
}

// smallPreset cuts a preset to sizes that the double can afford, and leaves its penalties as they are.
func smallPreset(t *testing.T, name string) *settings.Settings {
	t.Helper()
	sizes, special := map[string][]string{
		"random-features":  {"n=40", "d=14"},
		"million-features": {"n=40", "d=[60, 2000]"},
		"misspecified":     nil,
	}[name]
	if !special {
		sizes = []string{"n=40"}
	}
	sweep, err := settings.Load(name, sizes...)
	if err != nil {
		t.Fatal(err)
	}
	return sweep
}

func TestNoPresetWaitsForEachPenalty(t *testing.T) {
	const mostWaits = 12
	for _, name := range presets.Names() {
		t.Run(name, func(t *testing.T) {
			cells := smallPreset(t, name).Cells
			for _, k := range slices.Compact([]int{0, len(cells) / 2, len(cells) - 1}) {
				methods := slices.DeleteFunc(cells[k].ModelMethods(), iterates)
				if len(methods) == 0 {
					continue
				}
				got := trafficBetween(t, trialsOf(t, 1, cells[k].Cell, methods), trialsOf(t, 2, cells[k].Cell, methods))
				t.Logf("cell %d: %d waits for %d methods", k, got.Waits, len(methods))
				if got.Waits == 0 || got.Waits > mostWaits {
					t.Errorf("cell %d: a trial waits %d times, want at most %d", k, got.Waits, mostWaits)
				}
			}
		})
	}
}

func TestAFitWithGroupsWaitsForNoPenaltyAndNoGroup(t *testing.T) {
	const mostWaits = 20
	for _, c := range []struct{ n, d, groupSize int }{{150, 300, 3}, {150, 300, 75}, {300, 10, 2}, {600, 5, 100}} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			x, y, groups := check.Gaussian(1, c.n, c.d), check.Gaussian(2, c.n, 1), make([]int, c.n)
			for i := range groups {
				groups[i] = i / c.groupSize
			}
			fit := func(s *backend.Scope) {
				if _, err := (estimators.Estimator{Groups: groups}).FitSource(s, gram.Resident(s.FromGonum(x)), y); err != nil {
					t.Error(err)
				}
			}
			got := trafficBetween(t, func(*backend.Scope) {}, fit)
			t.Logf("%+v", got)
			if got.Waits == 0 || got.Waits > mostWaits {
				t.Errorf("the fit waits %d times, want at most %d", got.Waits, mostWaits)
			}
		})
	}
}
