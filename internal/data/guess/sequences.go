package guess

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/internal/util/finite"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// manyValues in order are no accident.
const manyValues = 8

// looksLikeNames tells many wavelengths, years or identifiers from the values beside them.
func looksLikeNames(values, beside []float64) bool {
	if len(beside) == 0 {
		return false
	}
	rises, falls := steps(values)
	isNearlySorted := 4*max(rises, falls) >= 3*(len(values)-1)              // as the wavelengths of two detectors that overlap are
	isAbove := slices.Sorted(slices.Values(values))[1] > slices.Max(beside) // but for one, which may head the target
	switch {
	case isNearlySorted && isAbove:
		return true
	case monotone(values):
		return !monotone(beside)
	}
	return AreWhole(values) && !AreWhole(beside) && lists.AllDifferent(values)
}

// monotone reports whether values only rise or only fall. Some may repeat, as rounded wavelengths do.
func monotone(values []float64) bool {
	rises, falls := steps(values)
	return min(rises, falls) == 0 && 2*max(rises, falls) >= len(values)-1
}

func steps(values []float64) (rises, falls int) {
	for i := 1; i < len(values); i++ {
		switch {
		case values[i] > values[i-1]:
			rises++
		case values[i] < values[i-1]:
			falls++
		}
	}
	return rises, falls
}

func isFraction(value float64) bool { return finite.Is(value) && value != math.Trunc(value) }

func mostlyFractions(values []float64) bool {
	fractions := floats.Count(isFraction, values)
	return fractions > 1 && 3*fractions > 2*len(values)
}

// AreWhole reports whether no value has a fraction.
func AreWhole(values []float64) bool { return !slices.ContainsFunc(values, isFraction) }

// counts reports whether the values are from, from + 1, and so on.
func counts(values []float64, from int) bool {
	for i, value := range values {
		if value != float64(from+i) {
			return false
		}
	}
	return true
}

// Enumerates reports whether the values count from 0 or from 1.
func Enumerates(values []float64) bool { return counts(values, 0) || counts(values, 1) }

// IsRanking reports whether the values count in any order.
func IsRanking(values []float64) bool { return Enumerates(slices.Sorted(slices.Values(values))) }

// MayNumberRows reports whether a column may only number its rows. It is never sure, since a time or a dose may count too.
func MayNumberRows(values []float64) bool { return len(values) >= manyValues && IsRanking(values) }
