package labelled

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// This file has what Compare ranks where no estimator is named.

// usualCandidates returns the estimators that usually win, and those that the shared settings
// call for. All that nobody asked for get a budget, apart from ridge.
func usualCandidates(shared estimators.Estimator, data Data, options Options) ([]estimators.Estimator, error) {
	allLabels := lists.All(data.Targets, func(t Target) bool { return t.Labels != nil })
	study := rule.Study{Classes: options.Classify || options.Positive != "" || allLabels}
	usual := suitedNames(study, shared, data, options)
	n, d := data.X.Dims()
	study.Wide = d >= n
	study.Given = rule.Options{
		SNR: shared.SNR != nil, Threshold: shared.Threshold != nil, Covariance: shared.Covariance.Kind != "", Prior: shared.Prior.Kind != "",
	}
	study.Soft = shared.C != nil
	candidates, err := Candidates(suitedNames(study, shared, data, options), shared, data, options)
	if err != nil {
		return nil, err
	}
	ridge := candidates[0]
	budget := usualBudget(ridge, data, options)
	for k, e := range candidates {
		if e.Name != ridge.Name && slices.Contains(usual, e.Name) {
			candidates[k].Budget = budget
		}
	}
	if shared.Kernel.Kind == "" {
		ridge.Kernel.Kind, ridge.Budget = "rbf", budget
		candidates = append(candidates, ridge)
	}
	if shared.Standardize || !scalesDiffer(data.X) {
		return candidates, nil
	}
	for _, e := range candidates {
		if slices.Contains(usual, e.Name) {
			e.Standardize, e.Budget = true, budget
			candidates = append(candidates, e)
		}
	}
	return candidates, nil
}

// suitedNames returns the estimators that suit a study, and can take the data's weights.
func suitedNames(study rule.Study, shared estimators.Estimator, data Data, options Options) (names []string) {
	for _, d := range rule.All(rule.Data) {
		e := estimators.Estimator{Name: d.Name}
		if d.Soft != nil {
			e.C = shared.C
		}
		kind, _ := e.Kind()
		if d.Suits != nil && d.Suits(study) && (kind.SampleWeights || options.markWeighted(data, e).SampleWeights == nil) {
			names = append(names, d.Name)
		}
	}
	return names
}

// usualBudget returns the flops that an estimator that nobody asked for may spend in a fold:
// those of a few fits of ridge, and as many more as take a CPU about a second.
func usualBudget(ridge estimators.Estimator, data Data, options Options) float64 {
	const fits, second = 5, 5e10
	n, d := data.X.Dims()
	return fits*options.markWeighted(data, ridge).CostWith(data.traits(), n, d, len(data.Targets)).HostFlops() + second
}

// scalesDiffer reports whether scaling could matter, since one column spreads over twice as far
// as another that is not constant. Of a large matrix it reads only the first columns.
func scalesDiffer(x mat.Matrix) bool {
	const mostValues = 1 << 24
	n, d := x.Dims()
	if n == 0 || d == 0 {
		return false
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	least, most, read := math.Inf(1), 0.0, 0
	_ = table.Wrap(x).EachColumn(ctx, func(_ []int32, values []float64) { // Compare reports a bad file
		known := lists.Filter(values, func(value float64) bool { return !math.IsNaN(value) })
		if _, variance := moments(known, float64(n-len(values)+len(known))); variance > 0 {
			spread := math.Sqrt(variance)
			least, most = min(least, spread), max(most, spread)
		}
		if read += n; most > 2*least || read > mostValues {
			stop()
		}
	})
	return most > 2*least
}
