// Package lists holds what package slices lacks.
package lists

// Distinct returns the first of each value, in order.
func Distinct[T comparable](values []T) (first []T) {
	seen := make(map[T]bool, len(values))
	for _, value := range values {
		if !seen[value] {
			seen[value], first = true, append(first, value)
		}
	}
	return first
}

// Pick returns the values at some positions, or nil if values is nil.
func Pick[T any](values []T, positions []int) []T {
	if values == nil {
		return nil
	}
	picked := make([]T, len(positions))
	for k, at := range positions {
		picked[k] = values[at]
	}
	return picked
}

// Range returns the integers of [first, end).
func Range(first, end int) []int {
	all := make([]int, end-first)
	for k := range all {
		all[k] = first + k
	}
	return all
}

// Positions returns 0, 1, … count − 1.
func Positions(count int) []int { return Range(0, count) }

// GroupBy returns the values that share each key, in the order in which the keys first appear.
func GroupBy[T any, K comparable](values []T, key func(T) K) (groups [][]T) {
	places := map[K]int{}
	for _, value := range values {
		k := key(value)
		if _, seen := places[k]; !seen {
			places[k] = len(groups)
			groups = append(groups, nil)
		}
		groups[places[k]] = append(groups[places[k]], value)
	}
	return groups
}
