package labelled

import (
	"context"
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/util/dense"
)

func (p problem) units() [][]int { return holdout.Units(p.groups, len(p.targets[0].values)) }

// folds returns the folds of a cross-validation, and the sets of rows whose errors are
// independent of each other.
func (p problem) folds(ctx context.Context, b backend.Backend, o CompareOptions) (folds []holdout.Fold, units [][]int, err error) {
	units = p.units()
	given := p.givenFolds
	count, err := o.folds(len(units))
	if given == nil && err != nil {
		return nil, nil, err
	}
	if p.structure.Reach > 0 {
		if given == nil {
			given = holdout.Consecutive(len(p.targets[0].values), count)
		}
		units = holdout.Members(given)
	}
	if given != nil {
		folds, err = holdout.Widened(given, p.groups, p.structure)
		return folds, units, err
	}
	err = backend.Run(ctx, b, 0, func(s *backend.Scope) error {
		folds = holdout.Deal(units, p.ranks(s), p.strata(), count, o.Seed)
		return p.x.Err()
	})
	return folds, units, err
}

// ranks orders the rows by all that they hold.
func (p problem) ranks(s *backend.Scope) []int {
	var further [][]float64
	for _, target := range p.targets {
		further = append(further, target.values, target.weights)
	}
	return holdout.Ranks(s, p.x, append(further, dense.Columns(p.covariates)...)...)
}

// strata returns each row's class in the first target that has classes, or else zeros.
func (p problem) strata() []int {
	strata := make([]int, len(p.targets[0].values))
	if k := slices.IndexFunc(p.targets, func(t coded) bool { return t.Classes != nil }); k >= 0 {
		for row, class := range p.targets[k].values {
			strata[row] = len(p.targets[k].Classes) // a gap
			if !math.IsNaN(class) {
				strata[row] = int(class)
			}
		}
	}
	return strata
}
