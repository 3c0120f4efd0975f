package table

import (
	"errors"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

// Whatever scanNumber accepts, it reads to the bit as strconv does.
func FuzzNumber(f *testing.F) {
	for _, seed := range []string{"0", "-0.0", "1.5e-3x", "9007199254740993", "0.1234567890123456789", "1e23", "1e999", "4.9e-324", "+.5", "1.e", "18446744073709551617", "1.7976931348623157e308", "8.41e21"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, length := ScanNumber(text, '.')
		want, err := strconv.ParseFloat(text[:length], 64)
		if length > 0 && (errors.Is(err, strconv.ErrSyntax) || math.Float64bits(got) != math.Float64bits(want)) {
			t.Fatalf("%q: got %g, want %g, %v", text[:length], got, want, err)
		}
	})
}

func TestNumbersAreCorrectlyRounded(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		x := random.NormFloat64() * math.Pow10(random.IntN(30)-15)
		tie := strconv.FormatUint((random.Uint64N(1<<53)|1<<53|1)*125+random.Uint64N(3)-1, 10) + "e-3" // at or beside a midpoint
		for _, text := range []string{strconv.FormatFloat(x, "efg"[random.IntN(3)], random.IntN(25)-1, 64), tie} {
			want, _ := strconv.ParseFloat(text, 64)
			if got := ParseCell(text, '.'); math.Float64bits(got) != math.Float64bits(want) {
				t.Fatalf("%s: got %g, want %g", text, got, want)
			}
		}
	}
}
