package labelled

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
)

// units returns the sets of rows that are held out together: the groups, or else single rows.
func (p problem) units() [][]int {
	if p.groups != nil {
		return holdout.Members(p.groups)
	}
	n, _ := p.x.Dims()
	units := make([][]int, n)
	for row := range units {
		units[row] = []int{row}
	}
	return units
}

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
	for j := range countRows(p.terms) {
		further = append(further, mat.Col(nil, j, p.covariates))
	}
	return holdout.Ranks(s, p.x, further...)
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

// without returns the rows below n that are not in the ascending fold.
func without(fold []int, n int) (rows []int) {
	for row := range n {
		if _, held := slices.BinarySearch(fold, row); !held {
			rows = append(rows, row)
		}
	}
	return rows
}
