// Package finite tells numbers from NaN and the infinities.
package finite

import "math"

// Is reports whether a value is finite.
func Is(value float64) bool { return math.Abs(value) <= math.MaxFloat64 }

// Not is the opposite of [Is], to search a list with.
func Not(value float64) bool { return !Is(value) }
