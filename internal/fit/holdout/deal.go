package holdout

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// Deal draws so many folds from units, the sets of rows that must stay together. It goes
// by the rows' [Ranks], so a row joins the same others wherever it stands.
//
// strata has each row's class, numbered from 0. The largest units go first, each to the
// fold that has least of its classes, and then least rows. That spreads every class evenly,
// as far as the units allow.
func Deal(units [][]int, ranks, strata []int, count int, seed uint64) []Fold {
	folds, held := make([]Fold, count), make([][]int, slices.Max(strata)+1) // rows of each stratum in each fold
	for stratum := range held {
		held[stratum] = make([]int, count)
	}
	units = shuffled(units, ranks, seed)
	slices.SortStableFunc(units, func(a, b []int) int { return cmp.Or(len(b)-len(a), strata[a[0]]-strata[b[0]]) })
	for _, unit := range units {
		best, least := 0, 0
		for k := range folds {
			alike := 0
			for _, row := range unit {
				alike += held[strata[row]][k]
			}
			if k == 0 || cmp.Or(alike-least, len(folds[k].Out)-len(folds[best].Out)) < 0 {
				best, least = k, alike
			}
		}
		folds[best].Out = append(folds[best].Out, unit...)
		for _, row := range unit {
			held[strata[row]][best]++
		}
	}
	for k := range folds {
		slices.Sort(folds[k].Out)
		folds[k].Scored = folds[k].Out
	}
	return folds
}

// Merged deals folds into so many larger ones, as [Deal] does.
func Merged(folds []Fold, ranks, strata []int, count int) []Fold {
	units, outWith := make([][]int, len(folds)), make([][]int, len(ranks))
	for k, fold := range folds {
		units[k], outWith[fold.Scored[0]] = fold.Scored, fold.Out
	}
	merged := Deal(units, ranks, strata, count, 0)
	for k, fold := range merged {
		out := slices.Concat(lists.Pick(outWith, fold.Scored)...)
		merged[k].Out = slices.Compact(slices.Sorted(slices.Values(out)))
	}
	return merged
}

// shuffled returns the units in an order that only the seed and the ranks decide, each with its rows by rank.
func shuffled(units [][]int, ranks []int, seed uint64) [][]int {
	byRank := func(a, b int) int { return ranks[a] - ranks[b] }
	sorted := make([][]int, len(units))
	for k, unit := range units {
		sorted[k] = slices.SortedFunc(slices.Values(unit), byRank)
	}
	slices.SortFunc(sorted, func(a, b []int) int { return slices.CompareFunc(a, b, byRank) })
	return lists.Pick(sorted, rand.New(rand.NewPCG(seed, 0)).Perm(len(sorted)))
}
