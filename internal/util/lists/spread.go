package lists

import "slices"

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
