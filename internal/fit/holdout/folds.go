package holdout

import (
	"slices"

	"github.com/ridgeless/ridgeless/internal/fit/glm"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/option"
)

// A Fold is rows that are left out of a fit together.
type Fold = glm.Fold

// Alone returns a fold for each of n rows.
func Alone(n int) []Fold {
	folds := make([]Fold, n)
	for row := range folds {
		rows := []int{row}
		folds[row] = Fold{Out: rows, Scored: rows}
	}
	return folds
}

// Without returns the rows below n that are not among some, which ascend.
func Without(some []int, n int) (rows []int) {
	for row := range n {
		if _, found := slices.BinarySearch(some, row); !found {
			rows = append(rows, row)
		}
	}
	return rows
}

// Consecutive divides n rows into so many runs, and returns the number of each row's run.
func Consecutive(n, count int) (runs []int) {
	for k := range count {
		runs = append(runs, slices.Repeat([]int{k}, (k+1)*n/count-k*n/count)...)
	}
	return runs
}

// Widened returns the folds that score the rows as given, by a number for each row. A fold is left
// out with the rows that would give it away: the copies of its rows, the rest of their
// groups, and those within the reach of a series. groups may be nil.
func Widened(given, groups []int, st Structure) (folds []Fold, err error) {
	n, tied := len(given), Join(groups, st.Repeats)
	for _, rows := range Members(Numbered(given)) {
		near, kin := withinReach(rows, st.Reach, n), sharingGroups(rows, tied)
		out := slices.Compact(slices.Sorted(slices.Values(slices.Concat(near, kin))))
		if left := n - len(out); 4*left < n-len(rows) {
			cause := option.Messagef("the folds cut through the groups: keep each group in one fold")
			switch {
			case len(near) > len(kin):
				cause = option.Messagef("the folds cut through the series: make each fold a stretch of consecutive rows, or leave out %v", option.Series)
			case 2*len(sharingGroups(rows, st.Repeats)) > len(rows)+len(kin):
				cause = option.Messagef("the folds part the copies of repeated rows: keep those in one fold, or take them to be independent with %v", option.Independent)
			}
			return nil, badinput.Errorf("only %d of the %d rows do not give a fold away, since %s", left, n, cause)
		}
		folds = append(folds, Fold{Out: out, Scored: rows})
	}
	return folds, nil
}

// withinReach returns those of n rows that lie at most so far from some rows, which ascend.
func withinReach(rows []int, reach, n int) (near []int) {
	next := 0
	for _, row := range rows {
		for next = max(next, row-reach); next <= min(row+reach, n-1); next++ {
			near = append(near, next)
		}
	}
	return near
}

// sharingGroups returns all the rows of the groups that some rows are in. groups may be nil.
func sharingGroups(rows, groups []int) []int {
	if groups == nil {
		return rows
	}
	touched := map[int]bool{}
	for _, row := range rows {
		touched[groups[row]] = true
	}
	return slices.DeleteFunc(lists.Positions(len(groups)), func(row int) bool { return !touched[groups[row]] })
}

// Members returns the rows of each group, for groups that are [Numbered].
func Members(groups []int) [][]int {
	members := make([][]int, distinct(groups))
	for row, group := range groups {
		members[group] = append(members[group], row)
	}
	return members
}

// Units returns the sets of rows that are held out together: those of each group, or else
// each of n rows alone.
func Units(groups []int, n int) [][]int {
	if groups == nil {
		return Members(lists.Positions(n))
	}
	return Members(Numbered(groups))
}

// Numbered returns a number for each label, from 0 in the order in which they first appear.
func Numbered[T comparable](labels []T) (numbers []int) {
	seen := map[T]int{}
	for _, label := range labels {
		if _, known := seen[label]; !known {
			seen[label] = len(seen)
		}
		numbers = append(numbers, seen[label])
	}
	return numbers
}

// distinct counts the groups of a [Numbered] list.
func distinct(groups []int) int { return slices.Max(groups) + 1 }

// Join returns the [Numbered] groups that keep together what either list does. Either may be nil.
func Join(a, b []int) []int {
	if a == nil || b == nil {
		return Numbered(slices.Concat(a, b))
	}
	a = Numbered(a)
	parent := lists.Positions(distinct(a))
	root := func(group int) int {
		for parent[group] != group {
			parent[group] = parent[parent[group]]
			group = parent[group]
		}
		return group
	}
	for _, rows := range Members(Numbered(b)) {
		for _, row := range rows {
			parent[root(a[row])] = root(a[rows[0]])
		}
	}
	for row, group := range a {
		a[row] = root(group)
	}
	return Numbered(a)
}
