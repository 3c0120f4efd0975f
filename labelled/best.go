package labelled

import (
	"cmp"
	"slices"

	"github.com/ridgeless/ridgeless/estimators"
)

// Winner returns the estimator that [Comparison.Best] names, and the options under which [Fit]
// fits it to all of the data.
func (c *Comparison) Winner() (estimators.Estimator, Options) { return c.winner, c.options }

// pickWinner finds the best of the candidates, on the only target or on all together.
func (c *Comparison) pickWinner(candidates []estimators.Estimator, options Options) {
	names := namesOf(candidates)
	for _, entry := range cmp.Or(c.Overall, &c.Targets[0]).Entries {
		if k := slices.Index(names, entry.Estimator); k >= 0 {
			c.Best, c.winner = names[k], candidates[k]
			break
		}
	}
	c.winner.Budget = 0
	c.options, c.options.Progress = options, nil
	c.options.Classify = !slices.ContainsFunc(c.targets, func(t coded) bool { return t.Classes == nil }) // as a rival may have implied
	c.options.scalesCompared = slices.ContainsFunc(candidates, func(e estimators.Estimator) bool { return e.Standardize })
}

// namesOf describes some candidates. It tells of scaling only where they differ in it.
func namesOf(candidates []estimators.Estimator) (names []string) {
	someUnscaled := slices.ContainsFunc(candidates, func(e estimators.Estimator) bool { return !e.Standardize })
	for _, e := range candidates {
		if e.Standardize && someUnscaled {
			names = append(names, describe(e, "standardized"))
		} else {
			names = append(names, Describe(e))
		}
	}
	return names
}
