// Package lists holds what package slices lacks.
package lists

import "slices"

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

// Generate returns value(0), value(1), … value(count − 1).
func Generate[T any](count int, value func(k int) T) []T {
	values := make([]T, count)
	for k := range values {
		values[k] = value(k)
	}
	return values
}

// Range returns the integers of [first, end).
func Range(first, end int) []int { return Generate(end-first, func(k int) int { return first + k }) }

// Positions returns 0, 1, … count − 1.
func Positions(count int) []int { return Range(0, count) }

// Map returns what each value converts to, or nil if values is nil.
func Map[T, U any](values []T, convert func(T) U) []U {
	if values == nil {
		return nil
	}
	return Generate(len(values), func(k int) U { return convert(values[k]) })
}

// Converted returns named values as numbers of the other type, or nil if there are none.
func Converted[To, From ~float64](values map[string]From) map[string]To {
	if len(values) == 0 {
		return nil
	}
	converted := map[string]To{}
	for name, value := range values {
		converted[name] = To(value)
	}
	return converted
}

// Filter returns the values that pass a test, or nil if none does.
func Filter[T any](values []T, passes func(T) bool) (kept []T) {
	for _, value := range values {
		if passes(value) {
			kept = append(kept, value)
		}
	}
	return kept
}

// All reports whether every value passes a test.
func All[T any](values []T, passes func(T) bool) bool {
	return !slices.ContainsFunc(values, func(value T) bool { return !passes(value) })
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

// Spread undoes [Pick]: it returns n values, with those given at the positions. It is nil if values is nil.
func Spread[T any](values []T, positions []int, n int, elsewhere T) []T {
	if values == nil {
		return nil
	}
	all := slices.Repeat([]T{elsewhere}, n)
	for k, position := range positions {
		all[position] = values[k]
	}
	return all
}
