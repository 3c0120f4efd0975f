package holdout_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

func TestRanksCountTheRowsThatSortEarlier(t *testing.T) {
	const d = 3
	b := check.Backend(t)
	rapid.Check(t, func(r *rapid.T) {
		cell := rapid.SampledFrom([]float64{0, 0, 0, 1, -2, math.NaN()})
		rows := rapid.SliceOfN(rapid.SliceOfN(cell, d+1, d+1), 1, 30).Draw(r, "rows")
		want, last := make([]int, len(rows)), make([]float64, len(rows))
		for i, row := range rows {
			last[i] = row[d]
			for _, other := range rows {
				if slices.CompareFunc(other, row, cmp.Compare) < 0 {
					want[i]++
				}
			}
		}
		sparse := gram.NewSparse(len(rows), 0)
		for j := range d {
			for i, row := range rows {
				if row[j] != 0 {
					sparse.Append(i, row[j])
				}
			}
			sparse.EndColumn()
		}
		dense := gram.Entries(len(rows), d, func(i, j int) float64 { return rows[i][j] })
		check.OK(t, backend.Run(t.Context(), b, 0, func(s *backend.Scope) error {
			for _, x := range []gram.Source{dense, sparse} {
				if got := holdout.Ranks(s, x, nil, last); !slices.Equal(got, want) {
					r.Errorf("%T has the ranks %v, want %v", x, got, want)
				}
			}
			return nil
		}))
	})
}

func TestFoldsShareOutRowsAndClassesEvenly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		strata := rapid.SliceOfN(rapid.IntRange(0, 3), 2, 60).Draw(t, "classes")
		rows := lists.Positions(len(strata))
		count := rapid.IntRange(2, len(rows)).Draw(t, "folds")
		var dealt []int
		for _, fold := range holdout.Deal(holdout.Members(rows), rows, strata, count, rapid.Uint64().Draw(t, "seed")) {
			dealt = append(dealt, fold.Out...)
			for _, class := range holdout.Members(holdout.Numbered(strata)) {
				held := slices.DeleteFunc(slices.Clone(class), func(row int) bool { return !slices.Contains(fold.Out, row) })
				if extra := len(held) - len(class)/count; extra < 0 || extra > 1 || len(fold.Out) == 0 {
					t.Fatalf("the fold %v has %v of the class %v", fold.Out, held, class)
				}
			}
		}
		if slices.Sort(dealt); !slices.Equal(dealt, rows) {
			t.Fatalf("the folds hold %v", dealt)
		}
	})
}

func TestFoldsHoldTheSameRowsInAnyOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const n = 24
		ranks := rapid.SliceOfN(rapid.IntRange(0, 9), n, n).Draw(t, "ranks") // with equal rows in different groups
		groups := rapid.SliceOfN(rapid.IntRange(0, 15), n, n).Draw(t, "groups")
		contents := func(order []int) (text string) {
			ranks, strata := lists.Pick(ranks, order), make([]int, n)
			for row, rank := range ranks {
				strata[row] = rank % 3
			}
			for _, fold := range holdout.Deal(holdout.Members(holdout.Numbered(lists.Pick(groups, order))), ranks, strata, 3, 1) {
				text += fmt.Sprint(slices.Sorted(slices.Values(lists.Pick(ranks, fold.Out))))
			}
			return text
		}
		if got, want := contents(rapid.Permutation(lists.Positions(n)).Draw(t, "order")), contents(lists.Positions(n)); got != want {
			t.Fatalf("the folds hold %s, and before the shuffle %s", got, want)
		}
	})
}
