package labelled

import (
	"cmp"
	"slices"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/estimators"
)

// Why a candidate that has a budget has no rank.
const (
	tooSlow  = "it was left out, since it takes too long on this data; name it to run it anyway"
	tooLarge = "it was left out, since it takes too much memory on this data"
)

// CompareCost returns the work of [Compare], or what is wrong with the settings
// or the targets. It reads only the first few features.
func CompareCost(data Data, candidates []estimators.Estimator, options CompareOptions) (backend.Cost, error) {
	plan, err := planComparison(data, candidates, options)
	return plan.cost, err
}

// A comparisonPlan has the candidates that their budgets and the memory allow, and the work of ranking those.
type comparisonPlan struct {
	candidates []estimators.Estimator
	leftOut    []Failure
	cost       backend.Cost
}

func planComparison(data Data, candidates []estimators.Estimator, options CompareOptions) (plan comparisonPlan, err error) {
	targets, err := options.codeTargets(data, candidates...)
	if err != nil {
		return plan, err
	}
	n, d := data.X.Dims()
	folds, err := options.folds(cmp.Or(len(tally(data.Groups)), n))
	if err != nil {
		return plan, err
	}
	folds = cmp.Or(len(tally(data.Folds)), folds)
	traits := data.traits()
	rows, columns := n-n/folds, countColumns(outputsOf(targets))
	costInFold := func(e estimators.Estimator) backend.Cost {
		return options.markWeighted(data, e).CostWith(traits, rows, d, columns)
	}
	costOfAll := func(candidates []estimators.Estimator) (cost backend.Cost) {
		for _, e := range candidates {
			cost = cost.Plus(costInFold(e))
		}
		cost = cost.Times(float64(folds))
		// Each estimator and the baseline leave their scores and losses. An estimator may leave a Gram matrix and its eigenvectors to the next.
		cost.Memory += backend.Bytes(float64(len(candidates)+1) * (3*float64(n*columns) + 2*float64(rows)*float64(min(rows, d))))
		cost.Memory += backend.Bytes(5 * float64(n) * float64(traits.Covariates)) // of all samples, beside those of a fold
		return cost
	}

	for k, name := range namesOf(candidates) {
		e := candidates[k]
		required := slices.DeleteFunc(slices.Clone(candidates[k+1:]), func(later estimators.Estimator) bool { return later.Budget > 0 })
		switch isOptional := e.Budget > 0 && k > 0; {
		case isOptional && costInFold(e).HostFlops() > e.Budget:
			plan.leftOut = append(plan.leftOut, Failure{name, tooSlow})
		case isOptional && options.Memory > 0 && costOfAll(slices.Concat(plan.candidates, required, candidates[k:k+1])).Memory > options.Memory:
			plan.leftOut = append(plan.leftOut, Failure{name, tooLarge})
		default:
			plan.candidates = append(plan.candidates, e)
		}
	}
	plan.cost = costOfAll(plan.candidates)
	return plan, nil
}
