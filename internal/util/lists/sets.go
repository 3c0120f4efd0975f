package lists

import (
	"cmp"
	"slices"
)

// Without returns the positions that are not among the dropped ones.
func Without(positions, dropped []int) []int {
	if len(dropped) == 0 {
		return positions
	}
	isDropped := make(map[int]bool, len(dropped))
	for _, at := range dropped {
		isDropped[at] = true
	}
	return slices.DeleteFunc(slices.Clone(positions), func(at int) bool { return isDropped[at] })
}

// Intersection returns those of some positions that are among others, which ascend.
func Intersection(positions, ascending []int) []int {
	return slices.DeleteFunc(slices.Clone(positions), func(at int) bool {
		_, found := slices.BinarySearch(ascending, at)
		return !found
	})
}

// Where returns the positions that hold true.
func Where(holds []bool) (positions []int) {
	for k, holds := range holds {
		if holds {
			positions = append(positions, k)
		}
	}
	return positions
}

// AllDifferent reports whether no value comes twice.
func AllDifferent[T cmp.Ordered](values []T) bool { return len(SortedSet(values)) == len(values) }

// SortedSet returns each value once, in ascending order.
func SortedSet[T cmp.Ordered](values []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}

// Repeats reports whether an ascending list has a number twice.
func Repeats(ascending []int) bool {
	for k := 1; k < len(ascending); k++ {
		if ascending[k] == ascending[k-1] {
			return true
		}
	}
	return false
}
