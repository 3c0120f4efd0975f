package summary

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/ridgeless/ridgeless/internal/sim/risk"
)

func TestMeanAndStandardError(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	for _, c := range []struct {
		risks    []float64
		mean, se float64
	}{
		{nil, nan, nan},
		{[]float64{1, 2, 3, 6}, 3, math.Sqrt(14.0 / 3 / 4)},
		{[]float64{1e-300, 3e-300}, 2e-300, 1e-300},
		{[]float64{1e308, 1.5e308}, 1.25e308, 0.25e308},
		{[]float64{0.1, 0.1, 0.1}, 0.1, 0},
		{[]float64{1, inf}, inf, nan},
		{[]float64{1, nan, 3}, 2, 1},
		{[]float64{0.25}, 0.25, 0.01}, // that of the test sample
	} {
		var row Row
		var trials []*Trial
		for _, value := range c.risks {
			trials = append(trials, &Trial{Outcome: risk.Outcome{Risk: value, RiskSE: 0.01}})
		}
		row.Average(slices.Values(trials))
		near := func(got, want float64) bool {
			return got == want || math.IsNaN(got) && math.IsNaN(want) || math.Abs(got/want-1) < 1e-15
		}
		if got := row.Mean("risk"); !near(got.Value, c.mean) || !near(got.SE, c.se) {
			t.Errorf("%v: got %v, want %v ± %v", c.risks, got, c.mean, c.se)
		}
	}
}

func TestAFailedTrialIsCounted(t *testing.T) {
	var row Row
	row.Average(slices.Values([]*Trial{
		{Outcome: risk.Outcome{Risk: 0.5, Proliferation: 1}},
		{Outcome: risk.Outcome{Risk: math.NaN(), Err: errors.New("not separable")}},
	}))
	for column, want := range map[string]any{"repeats": int64(2), "failed": int64(1), "risk": 0.5, "proliferation": 0.5} {
		if got := row.Value(column); got != want {
			t.Errorf("%s is %v, want %v", column, got, want)
		}
	}
}

func TestTunedIsTheMedianOfTheChoices(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	for want, choices := range map[float64][]float64{2: {inf, 1, 2}, 1.5: {0, inf, nan, 2, 1}, inf: {1, inf, inf}, -0.5: {-0.5}} {
		var row Row
		var trials []*Trial
		for _, choice := range choices {
			trials = append(trials, &Trial{Outcome: risk.Outcome{Tuned: choice}})
		}
		row.Average(slices.Values(trials))
		if got := row.Value("tuned"); got != want {
			t.Errorf("of %v it is %v, want %v", choices, got, want)
		}
	}
}
