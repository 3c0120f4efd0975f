package table

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// The length reaches both the vectors and the values after them.
const scannedValues = 37

func TestRangeFindsEachPlaceAndPassesOverNaN(t *testing.T) {
	for at := range scannedValues {
		values := slices.Repeat([]float64{math.NaN()}, scannedValues)
		values[at], values[(at+5)%scannedValues] = -3, 7
		if got := rangeOf(values); got != (Range{-3, 7}) {
			t.Errorf("with the least at %d: got %v", at, got)
		}
	}
	if got := rangeOf(slices.Repeat([]float64{2}, scannedValues)); got != (Range{0, 2}) {
		t.Errorf("got %v, want a range that holds zero", got)
	}
}

func TestDistanceIsItsFormula(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var values []float64
	var centers, factors []float32
	want := 0.0
	for range scannedValues {
		value, center, factor := random.NormFloat64(), random.Float32(), random.Float32()
		values, centers, factors = append(values, value), append(centers, center), append(factors, factor)
		want += math.Pow(float64(factor)*(value-float64(center)), 2)
		got, r := squaredDistance(values, centers, factors)
		if math.Abs(got-want) > 1e-14*want || r != (Range{min(slices.Min(values), 0), max(slices.Max(values), 0)}) {
			t.Errorf("%d values: got %g and the range %v, want %g", len(values), got, r, want)
		}
	}
}

func TestAScreenClearsOnlyWhatIsSure(t *testing.T) {
	for _, c := range []struct {
		name                        string
		low, high, factor, oneValue float64
		clears                      bool
	}{
		{"an ordinary value", -1, 1, 1, 1.9, true},
		{"a far one", -1, 1, 1, 3.1, false},
		{"any value of a constant column", 0, 0, 0, 50, true},
		{"NaN there", 0, 0, 0, math.NaN(), false},
		{"infinity there", 0, 0, 0, math.Inf(1), false},
		{"a code there", 0, 0, 0, -999, false},
		{"a code in single precision", 0, 0, 0, float64(float32(-999.99)), false},
		{"a far value where float32 puts the centre", 1<<40 + 9, 1<<40 + 11, 1, 1 << 40, false},
		{"a far value with a factor below float32", -1e60, 1e60, 1e-60, 1e61, false},
	} {
		for at := range scannedValues {
			low, high, factors := make([]float64, scannedValues), make([]float64, scannedValues), make([]float64, scannedValues)
			low[at], high[at], factors[at] = c.low, c.high, c.factor
			values := make([]float64, 2*scannedValues)
			values[at], values[scannedValues+at] = (c.low+c.high)/2, c.oneValue
			x, _ := Borrow(2, scannedValues, true, values).WithCodes(nil, &Layout{Range: Range{-1, 1}})
			if got := NewScreen(low, high, factors).Clears(x, 4); got != c.clears {
				t.Errorf("%s in column %d: got %v", c.name, at, got)
			}
		}
	}
}
