package covariance_test

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/internal/test/testbackend"
)

func resampled(t testbackend.T, values []float64, d int) []float64 {
	s := check.Scope(t)
	a, err := covariance.Spec{Kind: "quantiles", File: &covariance.File{Values: check.Column(values...)}}.Covariance(s, d)
	check.OK(t, err)
	return s.Values(gram.Collect(s, a.Times(s, gram.Resident(s.Full(1, d, 1)))))
}

func TestShortenedQuantilesKeepTheirTop(t *testing.T) {
	ones := func(count int) []float64 { return slices.Repeat([]float64{1}, count) }
	got := resampled(t, slices.Concat(ones(997), []float64{8, 12, 20}), 100)
	check.Close(t, "outliers that fit", got[96:], []float64{(103.7 - 40) / 97, 8, 12, 20}, 1e-12)

	got = resampled(t, slices.Concat([]float64{3000, 1000}, ones(998)), 100)
	check.Close(t, "outliers above the trace", got[:3], []float64{0.75 * (499.8 - 49), 0.25 * (499.8 - 49), 0.5}, 1e-12)

	check.Close(t, "no outliers", resampled(t, []float64{6, 5, 4, 3, 2, 1}, 3), []float64{5.5, 3.5, 1.5}, 1e-12)
}

func TestShortenedQuantilesKeepTheirMean(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Float64Range(1e-3, 1e6), 2, 60).Draw(t, "values")
		d := rapid.IntRange(1, len(values)-1).Draw(t, "d")
		check.Number(t, "the mean", floats.Sum(resampled(t, values, d))/float64(d), floats.Sum(values)/float64(len(values)), 1e-12)
	})
}
