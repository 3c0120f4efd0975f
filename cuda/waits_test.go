package cuda_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/cuda"
	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/fit/estimate"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/sim/model"
	"github.com/ridgeless/ridgeless/internal/sim/plan"
	"github.com/ridgeless/ridgeless/internal/sim/presets"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/sweep/settings"
)

// iterates reports whether a method has a solver that must look at its progress in every round.
func iterates(m plan.Method) bool {
	isGlasso := func(o estimate.Options) bool { return o.Kind == estimate.Glasso }
	return slices.Contains([]string{"svm", "logistic", "huber", "lasso", "min-l1"}, m.Estimator) || slices.ContainsFunc(m.Estimates(), isGlasso)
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

// mostWaitsOfATrial tries a cell once. Near d = n, where some draws are badly conditioned, it tries several.
func mostWaitsOfATrial(t *testing.T, cell settings.Cell, methods []plan.Method) (most int) {
	width, repeats := cell.Features(), 1
	if cell.Values.Count("features.count") > 0 {
		width = cell.Values.Count("features.count")
	}
	if max(width-cell.N, cell.N-width) <= 1 {
		repeats = 12
	}
	err := backend.Run(t.Context(), open(t, cuda.Options{}), 0, func(s *backend.Scope) error {
		m, err := model.New(s, cell.Cell, methods)
		for repeat := 0; repeat <= repeats && err == nil; repeat++ {
			before := cuda.Waits(s)
			_, err = m.Trial(s, model.Draw{Seed: 1, Repeat: repeat}, m.Plan(methods))
			if repeat > 0 { // the first also prepares the cell
				most = max(most, cuda.Waits(s)-before)
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return most
}

func TestNoPresetWaitsForEachPenalty(t *testing.T) {
	needDouble(t)
	const mostWaits = 12
	for _, name := range presets.Names() {
		t.Run(name, func(t *testing.T) {
			cells, most := smallPreset(t, name).Cells, 0
			for k := range cells {
				methods := slices.DeleteFunc(cells[k].ModelMethods(), iterates)
				if len(methods) > 0 && !cells[k].Separable { // which takes an svm
					most = max(most, mostWaitsOfATrial(t, cells[k], methods))
				}
			}
			t.Logf("a trial waits at most %d times", most)
			if most > mostWaits {
				t.Errorf("a trial waits %d times, want at most %d", most, mostWaits)
			}
		})
	}
}

func TestAFitWithGroupsWaitsForNoPenaltyAndNoGroup(t *testing.T) {
	const mostOfAFit, toFindCopies = 20, 8
	for _, c := range []struct{ n, d, groupSize, copies int }{
		{150, 300, 3, 0}, {150, 300, 75, 0}, {300, 10, 2, 0}, {600, 5, 100, 0},
		{150, 300, 3, 1}, {150, 147, 3, 0}, // with leverages of 1
	} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			x, y, groups := check.Gaussian(1, c.n, c.d), check.Gaussian(2, c.n, 1), make([]int, c.n)
			for i := range groups {
				groups[i] = i / c.groupSize
			}
			for i := range c.copies {
				x.SetRow(c.n-1-i, x.RawRowView(i))
			}
			fit := func(s *backend.Scope) {
				if _, err := (estimators.Estimator{Groups: groups}).FitSource(s, gram.Resident(s.FromGonum(x)), y); err != nil {
					t.Error(err)
				}
			}
			got := trafficBetween(t, func(*backend.Scope) {}, fit)
			t.Logf("%+v", got)
			if mostWaits := mostOfAFit + min(c.copies, 1)*toFindCopies; got.Waits == 0 || got.Waits > mostWaits {
				t.Errorf("the fit waits %d times, want at most %d", got.Waits, mostWaits)
			}
		})
	}
}
